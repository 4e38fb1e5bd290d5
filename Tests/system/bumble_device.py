"""For scripts that `Air` runs: a Bumble device on a Rootcanal controller of its own."""

import asyncio
import socket

from bumble.device import Device
from bumble.hci import Address
from bumble.transport.common import StreamPacketSink, StreamPacketSource
from emulated_air import EXTENDED_PORT


class PromptSource(StreamPacketSource):
    """Rootcanal holds back the rest of a packet until its first byte is acknowledged: 40 ms, unhurried."""

    def connection_made(self, transport):
        self.socket = transport.get_extra_info("socket")

    def data_received(self, data):
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        super().data_received(data)

    def eof_received(self):
        return False

    def connection_lost(self, _error):
        self.on_transport_lost()


async def open_device(port=EXTENDED_PORT, name="Bumble", address="F0:F1:F2:F3:F4:F5"):
    """Not yet powered on, so that the caller can add services or a key store first."""
    stream, source = await asyncio.get_running_loop().create_connection(PromptSource, "127.0.0.1", port)
    return Device.with_hci(name, Address(address), source, StreamPacketSink(stream))
