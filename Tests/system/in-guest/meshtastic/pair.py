"""Pairs BlueZ with the radio, as a user does once before running the client: pair.py ADDRESS PIN"""

import asyncio
import sys

from dbus_fast import BusType, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

ADAPTER = "/org/bluez/hci1"


async def main(address, pin):
    bus = await MessageBus(bus_type=BusType.SYSTEM).connect()

    def type_pin(request):
        if request.interface == "org.bluez.Agent1" and request.member == "RequestPasskey":
            print("typed the PIN", flush=True)
            return Message.new_method_return(request, "u", [int(pin)])
        return None

    async def call(path, method, signature="", *body, tries=1):
        """An adapter or a device that BlueZ does not know yet takes several tries."""
        for _ in range(tries):
            request = Message("org.bluez", path, *method.rsplit(".", 1), signature=signature, body=list(body))
            reply = await bus.call(request)
            if reply.message_type == MessageType.METHOD_RETURN:
                return
            await asyncio.sleep(0.5)
        sys.exit(f"{method}: {reply.error_name} {reply.body}")

    bus.add_message_handler(type_pin)
    device = f"{ADAPTER}/dev_{address.replace(':', '_')}"
    powered = ["org.bluez.Adapter1", "Powered", Variant("b", True)]
    await call(ADAPTER, "org.freedesktop.DBus.Properties.Set", "ssv", *powered, tries=120)
    await call("/org/bluez", "org.bluez.AgentManager1.RegisterAgent", "os", "/agent", "KeyboardOnly")
    await call(ADAPTER, "org.bluez.Adapter1.StartDiscovery")
    await call(device, "org.freedesktop.DBus.Properties.GetAll", "s", "org.bluez.Device1", tries=120)
    await call(ADAPTER, "org.bluez.Adapter1.StopDiscovery")
    await call(device, "org.bluez.Device1.Pair")


asyncio.run(main(*sys.argv[1:]))
