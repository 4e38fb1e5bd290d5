"""What the Bumble phones that stand in for real apps share. See bitchat_phone.py and herald_phone.py.

Each is the `log` command of a `command` phone, and prints the lines that its app would. The rig's other
commands write a state's name, or `restart`, to the FIFO `control`, and wait for a line on the FIFO `done`.
"""

import argparse
import asyncio
import contextlib
import os
import time
import traceback

from bumble.core import AdvertisingData, BaseBumbleError
from bumble.device import Peer
from bumble_device import open_device

SERVICE_LISTS = [
    AdvertisingData.COMPLETE_LIST_OF_16_BIT_SERVICE_CLASS_UUIDS,
    AdvertisingData.COMPLETE_LIST_OF_128_BIT_SERVICE_CLASS_UUIDS,
]


def log(message):
    os.write(1, f"{message}\n".encode())


class Link:
    """A connection, with the characteristics of the app's service by their UUIDs."""

    def __init__(self, connection):
        self.connection = connection
        self.characteristics = {}
        self.ended = asyncio.Event()
        connection.on("disconnection", lambda _reason: self.ended.set())

    async def close(self):
        if not self.ended.is_set():
            with contextlib.suppress(BaseBumbleError):
                await self.connection.disconnect()


class App:
    """One launch of an app. A subclass gives `service`, `mtu` and `run`. It deals with one peer at a time."""

    def __init__(self, phone):
        self.phone = phone
        self.fault = phone.fault
        self.launched = time.monotonic()

    def seconds(self):
        """Since the launch, on the clock of the app's own timers."""
        return (time.monotonic() - self.launched) / self.phone.pace

    async def sleep(self, seconds):
        await asyncio.sleep(max(0, seconds) * self.phone.pace)

    def is_scanning(self):
        return True

    async def hear(self):
        """The next advertisement of the service that comes while the app scans."""
        while True:
            self.phone.heard = asyncio.get_running_loop().create_future()
            advertisement = await self.phone.heard
            services = [uuid for kind in SERVICE_LISTS for uuid in advertisement.data.get(kind) or []]
            is_deaf = self.fault == "deaf-in-background" and self.phone.state != "foreground"
            if self.service in services and self.is_scanning() and not is_deaf:
                return advertisement

    async def visit(self, address, use):
        """Connects, discovers, and runs `use(link)` until it returns or the link ends."""
        link = await asyncio.shield(self.phone.connect(address))
        if not link:
            return

        async def discover_and_use():
            peer = Peer(link.connection)
            await peer.request_mtu(self.mtu)
            for service in await peer.discover_service(self.service):
                link.characteristics = {
                    found.uuid: found for found in await service.discover_characteristics()
                }
                await use(link)

        tasks = [asyncio.create_task(work) for work in (discover_and_use(), link.ended.wait())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if not link.ended.is_set() and not tasks[0].cancelled():
                with contextlib.suppress(BaseBumbleError, TimeoutError):
                    tasks[0].result()
        finally:
            for task in tasks:
                task.cancel()
        await link.close()


class Phone:
    def __init__(self, device, options):
        self.device = device
        self.fault, self.pace = options.fault, options.pace
        self.state = "foreground"
        self.heard = self.connecting = self.running = None
        device.on("advertisement", self.hear)

    def hear(self, advertisement):
        if self.heard and not self.heard.done():
            self.heard.set_result(advertisement)

    def connect(self, address):
        async def attempt():
            with contextlib.suppress(BaseBumbleError, TimeoutError):
                return Link(await self.device.connect(address, timeout=5))

        self.connecting = asyncio.create_task(attempt())
        return self.connecting

    async def restart(self, kind):
        if self.running:
            self.running.cancel()
        if self.connecting and (link := await self.connecting):
            await link.close()
        self.state = "foreground"
        self.running = asyncio.create_task(kind(self).run())
        self.running.add_done_callback(die_of_a_bug)


def die_of_a_bug(task):
    """A bug in a phone must end its log, so that it cannot pass for a fault that was put there on purpose."""
    if not task.cancelled():
        traceback.print_exception(task.exception())
        os._exit(1)


async def serve(kind, options):
    device = await open_device()
    await device.power_on()
    phone = Phone(device, options)
    await device.start_scanning(active=False)
    control, done = (os.open(name, os.O_RDWR) for name in ("control", "done"))
    while command := (await asyncio.to_thread(os.read, control, 100)).decode().strip():
        if command == "restart":
            await phone.restart(kind)
        else:
            phone.state = command
        os.write(done, b"\n")


def main(apps, faults):
    parser = argparse.ArgumentParser()
    parser.add_argument("platform", choices=apps)
    parser.add_argument("--fault", choices=["deaf-in-background", *faults])
    parser.add_argument(
        "--pace", type=float, default=1, help="0.1 runs the app's own timers ten times faster"
    )
    options = parser.parse_args()
    asyncio.run(serve(apps[options.platform], options))
