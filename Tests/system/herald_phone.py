"""A Bumble phone that makes Herald's decisions as a central, and logs its lines. See app_phone.py."""

import asyncio
import base64
import random

from app_phone import App, log, main
from bumble.core import UUID
from bumble.hci import Address

PAYLOAD = UUID("3E98C0F8-8F05-4829-A121-43E38F8933E7")
IOS_SIGNAL = UUID("0EB0D5F2-EAE4-4A9A-8AF3-A4ADB02D4363")

APPLE_ADVERTISEMENT = bytes.fromhex("02011a0aff4c001005031c2a7be1")


def scan_result(address, data, rssi):
    """Android's line for an advertisement. Its record is padded to 62 bytes."""
    result = f"ScanResult{{device={address}, rssi={rssi}}}"
    return f"onScanResult (result={result}, data={data.ljust(62, bytes(1)).hex().upper()})"


def short_name(payload):
    return base64.b64encode(payload[3:]).decode()[:6]


class Herald(App):
    service = UUID("FCF6")
    mtu = 185

    def __init__(self, phone):
        super().__init__(phone)
        self.payloads = {}  # by address, for every device that it has detected

    async def detect(self):
        heard = await self.hear()
        self.report(heard.address, heard.data_bytes, heard.rssi)
        return heard

    def report(self, address, _data, rssi):
        target = address.to_string(False)
        if address not in self.payloads:
            self.payloads[address] = None
            log(f"BLE,didDetect={target}")
        measure = f"BLE,didMeasure=RSSI:{rssi}.0,fromTarget={target}"
        log(measure)
        if payload := self.payloads[address]:
            log(f"{measure},withPayload={short_name(payload)}")

    async def read_payload(self, link):
        """It reads a device's payload only once."""
        address = link.connection.peer_address
        if self.payloads.get(address) is None and self.fault != "never-reads":
            payload = self.payloads[address] = await link.characteristics[PAYLOAD].read_value()
            log(f"BLE,didRead={short_name(payload)},fromTarget={address.to_string(False)}")


class OnIOS(Herald):
    """It acts on a timer of 2 s. It keeps a link to an iPhone, and hangs up on any other peer."""

    async def run(self):
        log("application:didFinishLaunchingWithOptions")
        self.not_before = {}
        while True:
            heard = await self.detect()
            await self.sleep(2)
            if heard.is_connectable and self.seconds() >= self.not_before.get(heard.address, 0):
                await self.visit(heard.address, self.use)
                log(f"didDisconnectPeripheral (device=BLEDevice[id={heard.address}],error=nil)")

    async def use(self, link):
        address = link.connection.peer_address
        signal = link.characteristics.get(IOS_SIGNAL)
        if not signal:
            return await self.read_payload(link)
        line = f"didUpdateValueFor (device=BLEDevice[id={address}],characteristic=iosSignalCharacteristic,"
        await signal.subscribe(lambda _value: log(f"{line}error=nil)"))
        while True:
            await self.sleep(2)
            self.not_before[address] = self.seconds() + random.randint(10, 15)
            await self.read_payload(link)
            await signal.write_value(b"", with_response=True)


class OnAndroid(Herald):
    """It scans for 4 s, rests for 1 s, reads what it found, and waits for 2 s. It never subscribes."""

    async def run(self):
        log("AppDelegate.onCreate() called.")
        await asyncio.gather(self.meet_peers(), self.hear_apple_devices())

    def report(self, address, data, rssi):
        log(scan_result(address.to_string(False), data, rssi))
        super().report(address, data, rssi)

    async def hear_apple_devices(self):
        """Its scan filter lets every Apple device through, and a new one passes by each second."""
        while True:
            self.report(Address.generate_static_address(), APPLE_ADVERTISEMENT, -80)
            await asyncio.sleep(1)

    async def meet_peers(self):
        while True:
            heard = await self.detect()
            if heard.is_connectable and self.payloads[heard.address] is None:
                await self.sleep(5 - self.seconds() % 7)
                await self.visit(heard.address, self.read_payload)
                device = f"BLEDevice[id={heard.address}]"
                log(f"onConnectionStateChange (device={device},status=GATT_SUCCESS,state=STATE_DISCONNECTED)")
                await self.sleep(2)

    def is_scanning(self):
        is_deaf = self.fault == "hears-only-apple-when-locked" and self.phone.state == "locked"
        return self.seconds() % 7 < 4 and not is_deaf


if __name__ == "__main__":
    main({"ios": OnIOS, "android": OnAndroid}, ["never-reads", "hears-only-apple-when-locked"])
