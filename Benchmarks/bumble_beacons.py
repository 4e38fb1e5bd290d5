"""What blerig is measured against: bumble_beacons.py PORT ROLES ROTATIONS

Each role is an iBeacon on a controller of its own, which takes a new address and a keyed minor whenever the
Unix time reaches a multiple of 100 ms. It sends the same commands as blerig, and keeps a capture.

It is written to be quick: Bumble's bare `Host` rather than `Device`, absolute deadlines, real-time priority,
and a heap that the collector need not walk again. It has no plan to read and no results to store.
"""

import asyncio
import gc
import hmac
import os
import sys
import time
from contextlib import ExitStack

from bumble import hci
from bumble.host import Host
from bumble.snoop import BtSnooper
from bumble.transport.tcp_client import open_tcp_client_transport
from priority import raise_priority

PERIOD = 100_000_000
KEY = bytes(range(16))
BEACON = bytes.fromhex("020106 1aff4c000215 39AC7C572CF24B58B555758F21079AE8 0001")


async def open_host(port, capture):
    transport = await open_tcp_client_transport(f"127.0.0.1:{port}")
    host = Host(transport.source, transport.sink)
    host.snooper = BtSnooper(capture)
    await host.reset(driver_factory=None)
    return host


async def advertise(host, window):
    minor = hmac.digest(KEY, window.to_bytes(8, "big"), "sha256")[:2]
    address = hci.Address(os.urandom(5) + b"\xc1", hci.Address.RANDOM_DEVICE_ADDRESS)
    for command in [
        hci.HCI_LE_Set_Random_Address_Command(random_address=address),
        hci.HCI_LE_Set_Advertising_Parameters_Command(
            advertising_interval_min=160,
            advertising_interval_max=160,
            advertising_type=3,
            own_address_type=1,
            peer_address_type=0,
            peer_address=hci.Address.ANY,
            advertising_channel_map=7,
            advertising_filter_policy=0,
        ),
        hci.HCI_LE_Set_Advertising_Data_Command(advertising_data=BEACON + minor + b"\xc5"),
        hci.HCI_LE_Set_Scan_Response_Data_Command(scan_response_data=b""),
        hci.HCI_LE_Set_Advertising_Enable_Command(advertising_enable=1),
    ]:
        await host.send_sync_command(command)


async def play(host, rotations):
    first = time.time_ns() // PERIOD
    await advertise(host, first)
    for window in range(first + 1, first + 1 + rotations):
        await asyncio.sleep((window * PERIOD - time.time_ns()) / 1e9)
        await host.send_sync_command(hci.HCI_LE_Set_Advertising_Enable_Command(advertising_enable=0))
        await advertise(host, window)
    await host.send_sync_command(hci.HCI_Reset_Command())


async def main(port, captures, rotations):
    hosts = [await open_host(port, capture) for capture in captures]
    gc.freeze()
    raise_priority()
    await asyncio.gather(*(play(host, rotations) for host in hosts))


with ExitStack() as files:
    port, roles, rotations = map(int, sys.argv[1:])
    captures = [files.enter_context(open(f"bumble-{role}.btsnoop", "wb")) for role in range(roles)]
    asyncio.run(main(port, captures, rotations))
