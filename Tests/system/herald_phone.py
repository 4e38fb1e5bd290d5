"""A Bumble phone that makes Herald's decisions as a central, and logs its lines. See app_phone.py."""

import base64
import random

from app_phone import App, log, main
from bumble.core import UUID

PAYLOAD = UUID("3E98C0F8-8F05-4829-A121-43E38F8933E7")
IOS_SIGNAL = UUID("0EB0D5F2-EAE4-4A9A-8AF3-A4ADB02D4363")


class Herald(App):
    service = UUID("FCF6")
    mtu = 185

    def __init__(self, phone):
        super().__init__(phone)
        self.payloads = {}  # by address, for every device that it has detected

    async def detect(self):
        heard = await self.hear()
        if heard.address not in self.payloads:
            self.payloads[heard.address] = None
            log(f"BLE,didDetect={heard.address.to_string(False)}")
        log(f"BLE,didMeasure=RSSI:{heard.rssi}.0,fromTarget={heard.address.to_string(False)}")
        return heard

    async def read_payload(self, link):
        """It reads a device's payload only once."""
        address = link.connection.peer_address
        if self.payloads.get(address) is None and self.fault != "never-reads":
            payload = self.payloads[address] = await link.characteristics[PAYLOAD].read_value()
            name = base64.b64encode(payload[3:]).decode()[:6]
            log(f"BLE,didRead={name},fromTarget={address.to_string(False)}")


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
        while True:
            heard = await self.detect()
            if heard.is_connectable and self.payloads[heard.address] is None:
                await self.sleep(5 - self.seconds() % 7)
                await self.visit(heard.address, self.read_payload)
                device = f"BLEDevice[id={heard.address}]"
                log(f"onConnectionStateChange (device={device},status=GATT_SUCCESS,state=STATE_DISCONNECTED)")
                await self.sleep(2)

    def is_scanning(self):
        return self.seconds() % 7 < 4


if __name__ == "__main__":
    main({"ios": OnIOS, "android": OnAndroid}, ["never-reads"])
