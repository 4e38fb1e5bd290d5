"""A Bumble phone that makes bitchat's decisions as a central, and logs its lines. See app_phone.py."""

import asyncio
import time
import uuid

import bitchat_packets
from app_phone import App, log, main
from bumble.core import UUID

MESH = UUID("A1B2C3D4-E5F6-4A5B-8C9D-0E1F2A3B4C5D")


class Bitchat(App):
    """What both apps do on a link."""

    def __init__(self, phone):
        super().__init__(phone)
        self.user = bitchat_packets.User(skew=self.skew, pads=self.fault != "verifies-unpadded")

    def now(self):
        return time.time() + (self.skew + 60 if self.fault == "wrong-clock" else 0)

    async def chat(self, link):
        mesh = link.characteristics[MESH]
        notifications = asyncio.Queue()
        await mesh.subscribe(notifications.put_nowait)
        await mesh.write_value(self.user.announcement(self.now()).encode())
        rest, is_first = b"", True
        while True:
            packet, rest = bitchat_packets.decode(rest * self.joins_notifications + await notifications.get())
            is_new = packet and packet.sender not in self.user.peers
            if not packet or not (nickname := self.user.accept(packet, self.now())):
                continue
            if packet.kind == bitchat_packets.MESSAGE:
                self.log_message(nickname, packet)
            elif packet.ttl == 7 and self.greet(nickname, packet, is_new, is_first):
                is_first = False
                await self.sleep(1)
                await mesh.write_value(self.user.sync_request(packet.sender, self.now()).encode())


class OnIOS(Bitchat):
    service = UUID("F47B5E2D-4A9E-4C5A-9B3F-8E1D2C3A4B5A")  # a debug build's
    mtu, skew, joins_notifications = 185, 120, True

    async def run(self):
        lost = {}
        while True:
            heard = await self.hear()
            if not heard.is_connectable or self.seconds() < lost.get(heard.address, -3) + 3:
                continue
            identifier = str(uuid.uuid5(uuid.NAMESPACE_OID, str(heard.address))).upper()
            self.debug(f"📱 Connect: {identifier[:6]}… [RSSI:{heard.rssi}]")
            await self.visit(heard.address, self.chat)
            self.debug(f"📱 Disconnect: {identifier} (The specified device has disconnected from us.)")
            lost[heard.address] = self.seconds()
            if self.fault == "slow-when-locked" and self.phone.state == "locked":
                await asyncio.sleep(9)

    def debug(self, message):
        log(f"[BLEService.swift:1 handle()] {message}")

    def greet(self, nickname, _packet, is_new, is_first):
        if is_first:
            self.debug(f"🆕 New peer: {nickname}" if is_new else f"🔄 Peer {nickname} reconnected")
        return is_first

    def log_message(self, nickname, packet):
        size = len(packet.payload)
        path = "mesh" if self.phone.state == "locked" else "direct"  # the app logs either, so try both
        self.debug(f"💬 [{nickname}] TTL:{packet.ttl} ({path}) chars={size} bytes={size}")


class OnAndroid(Bitchat):
    service = UUID("F47B5E2D-4A9E-4C5A-9B3F-8E1D2C3A4B5C")
    mtu, skew, joins_notifications = 517, 600, False

    def is_scanning(self):
        on, period = (8, 10) if self.phone.state == "foreground" else (1, 60)
        # At a faster pace, a window must still be long enough to hold an advertisement.
        return self.seconds() % period < max(on, 0.5 / self.phone.pace)

    async def run(self):
        log(f"Initializing BluetoothMeshService for peer={self.user.id.hex()}")
        while True:
            heard = await self.hear()
            address = heard.address.to_string(False)
            log(f"Connecting to bitchat device: {address} (peerID: null)")
            await self.visit(heard.address, self.chat)
            log(f"Disconnected from {address} with error status 19 (client)")

    def greet(self, nickname, packet, _is_new, _is_first):
        log(f"Verified announce from {packet.sender.hex()} ({nickname})")
        return True

    def log_message(self, nickname, _packet):
        log(f"Received message from {nickname}")


if __name__ == "__main__":
    main({"ios": OnIOS, "android": OnAndroid}, ["verifies-unpadded", "wrong-clock", "slow-when-locked"])
