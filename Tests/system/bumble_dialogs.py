"""Run inside the emulated air as `bumble_dialogs.py FOLDER PLATFORM [careless]`.

Bumble is the radio of the stand-in phone `P`. It pairs only as far as the dialogs on that phone's screen are answered.
"""

import asyncio
import contextlib
import sys
from pathlib import Path

from bumble.core import ProtocolError
from bumble.hci import Address
from bumble.pairing import PairingConfig, PairingDelegate
from bumble_device import open_device

sys.path.append(str(Path(__file__).parent / "stand_ins"))

from android_screen import FIELD
from device import Device

FOLDER, PLATFORM, *OPTIONS = sys.argv[1:]


class Screen(PairingDelegate):
    def __init__(self):
        super().__init__(PairingDelegate.DISPLAY_OUTPUT_AND_KEYBOARD_INPUT)

    async def ask(self, number="", has_field=False):
        if PLATFORM == "ios":
            dialog = {"text": f"Bluetooth Pairing Request\n{number}", "buttons": ["Cancel", "Pair"]}
            dialog |= {"typed": ""} if has_field else {}
        else:
            views = [[FIELD, ""]] if has_field else [["com.android.settings:id/pairing_subhead", number]]
            views += [["android:id/button2", "Cancel"], ["android:id/button1", "Pair"]]
            dialog = {"views": views, "in_shade": True}
        with Device("P", FOLDER) as phone:
            phone["dialogs"], phone["answers"] = [dialog], []
        while True:
            await asyncio.sleep(0.05)
            with Device("P", FOLDER) as phone:
                if phone["answers"]:
                    assert phone["answers"][0]["pressed"] in ("Pair", "android:id/button1")
                    return phone["answers"][0]

    async def confirm(self, auto=False):
        return bool(await self.ask())

    async def get_number(self):
        return int((await self.ask(has_field=True))["typed"])

    async def compare_numbers(self, number, digits):
        return bool(await self.ask(f"{(number + len(OPTIONS)) % 10**digits:0{digits}}"))


async def main():
    device = await open_device()
    device.pairing_config_factory = lambda _: PairingConfig(delegate=Screen(), bonding=False)
    await device.power_on()
    while True:
        connection = await device.connect(Address("C0:00:00:00:00:01"), timeout=None)
        with contextlib.suppress(ProtocolError):
            await connection.pair()
        while connection in device.connections.values():
            await asyncio.sleep(0.05)


asyncio.run(main())
