"""An app and its device that blerig has never met: bumble_strange_app.py device|phone SEED

The seed draws the UUIDs, the device's name and values, and the wording of every log line. The phone is for
the `command` driver. It chatters, runs timers, and logs late start-up lines and every advertiser. It relaunches
its app when a file `relaunch` appears, and removes the file when it has. While a file `deaf` exists, it goes on
logging but ignores its peers.
"""

import asyncio
import contextlib
import os
import random
import sys
import uuid
from pathlib import Path

from bumble.core import UUID, AdvertisingData
from bumble.device import Peer
from bumble.gatt import Characteristic, Service
from bumble_device import open_device

ADDRESS = "C4:10:22:33:44:55"


class Design:
    def __init__(self, seed):
        draw = random.Random(seed)

        def word():
            return "".join(
                draw.choice("bdfgklmnprstvz") + draw.choice("aeiou") for _ in range(draw.randint(2, 4))
            )

        def line(*fields):
            prefix = draw.choice(["", "[{}] ", "{}: ", "$({}) ", "{}'s "]).format(word())
            parts = [draw.choice([" ", "=", ": ", " #"]).join((word(), f"{{{field}}}")) for field in fields]
            return prefix + draw.choice([" ", ", "]).join([word(), *parts])

        self.service, self.identity, self.inbox, self.outbox = (
            str(uuid.UUID(int=draw.getrandbits(128))).upper() for _ in range(4)
        )
        self.name = f"${word()} it's"
        self.token = draw.randbytes(40)
        self.found, self.heard, self.gone = line("id", "rssi"), line("id"), line("id")
        self.known, self.got, self.linked = line("value"), line("value"), line("id")
        self.peers, self.started, self.warm, self.chatter = line("n"), line("n"), line(), line("id", "n")


async def device_main(design):
    device = await open_device(address=ADDRESS)
    properties = Characteristic.Properties
    readable, writeable = Characteristic.READABLE, Characteristic.WRITEABLE
    table = [
        Characteristic(design.identity, properties.READ, readable, design.token),
        Characteristic(design.inbox, properties.WRITE, writeable, b""),
        Characteristic(design.outbox, properties.NOTIFY, readable, b""),
    ]
    device.add_service(Service("180F", [Characteristic("2A19", properties.READ, readable, b"\x63")]))
    device.add_service(Service(design.service, table))
    await device.power_on()
    listed = (AdvertisingData.INCOMPLETE_LIST_OF_128_BIT_SERVICE_CLASS_UUIDS, bytes(UUID(design.service)))
    await device.start_advertising(
        advertising_data=bytes(AdvertisingData([(AdvertisingData.FLAGS, b"\x06"), listed])),
        scan_response_data=bytes(
            AdvertisingData([(AdvertisingData.COMPLETE_LOCAL_NAME, design.name.encode())])
        ),
        advertising_interval_min=50,
        advertising_interval_max=50,
        auto_restart=True,
    )
    print("ready")
    await asyncio.Event().wait()


def log(form, **fields):
    os.write(1, (form.format(**fields) + "\n").encode())


class App:
    """One launch."""

    def __init__(self, design, device):
        self.design, self.device = design, device
        self.seen, self.peers = set(), 0
        self.tasks = [asyncio.create_task(job()) for job in (self.start_up, self.count_peers, self.chatter)]

    async def start_up(self):
        log(self.design.started, n=os.getpid())
        await asyncio.sleep(3.2)
        log(self.design.warm)

    async def count_peers(self):
        while True:
            log(self.design.peers, n=self.peers)
            await asyncio.sleep(0.4)

    async def chatter(self):
        while True:
            await asyncio.sleep(random.uniform(0.1, 1))
            log(self.design.chatter, id=random.randbytes(6).hex(":").upper(), n=-random.randrange(99))

    def hear(self, advertisement):
        if advertisement.address in self.seen:
            return
        self.seen.add(advertisement.address)
        name = advertisement.address.to_string(False)
        log(self.design.heard, id=name)
        if bytes(UUID(self.design.service)) in bytes(advertisement.data) and not Path("deaf").exists():
            self.peers += 1
            log(self.design.found, id=name, rssi=advertisement.rssi)
            if advertisement.is_connectable:
                self.tasks.append(asyncio.create_task(self.visit(advertisement.address, name)))

    async def visit(self, address, name):
        connection = await self.device.connect(address, timeout=None)
        connection.on("disconnection", lambda _reason: log(self.design.gone, id=name))
        log(self.design.linked, id=name)
        peer = Peer(connection)
        for service in await peer.discover_services():
            await service.discover_characteristics()
        (identity,) = peer.get_characteristics_by_uuid(UUID(self.design.identity))
        (outbox,) = peer.get_characteristics_by_uuid(UUID(self.design.outbox))
        # Like a real app, it goes no further with a device that is not its own.
        if await identity.read_value() == self.design.token:
            log(self.design.known, value=self.design.token.hex())
            await outbox.subscribe(lambda value: log(self.design.got, value=value.hex()))


async def phone_main(design):
    device = await open_device()
    await device.power_on()
    app = App(design, device)
    device.on("advertisement", lambda advertisement: app.hear(advertisement))
    await device.start_scanning(active=False)
    while True:
        await asyncio.sleep(0.05)
        if Path("relaunch").exists():
            for task in app.tasks:
                task.cancel()
            for connection in list(device.connections.values()):
                with contextlib.suppress(Exception):
                    await connection.disconnect()
            app = App(design, device)
            Path("relaunch").unlink()


if __name__ == "__main__":
    asyncio.run({"device": device_main, "phone": phone_main}[sys.argv[1]](Design(int(sys.argv[2]))))
