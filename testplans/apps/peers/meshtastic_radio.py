#!/usr/bin/env python3
"""A Meshtastic radio with one neighbour, for ../meshtastic.yaml.

A client writes a request to `to-radio`, then reads `from-radio` until it is empty. A notification on
`from-num` says that there is more to read. The radio emits `configured` when the client has read the end of
its configuration. Told `message`, it passes on a text from its neighbour, and emits `delivered` when the
client has read that. It emits `sent` for a packet that the client gives it.

The field numbers are those of mesh.proto, config.proto and channel.proto in meshtastic/protobufs.
"""

from collections import deque

from peer_program import Answer, Event, emit, notify, serve
from protobuf_wire import Message, fixed32, nested, number

RADIO, NEIGHBOUR, EVERYBODY = 0x0B1E0001, 0x0B1E0002, 0xFFFFFFFF
FIRMWARE = b"2.7.11.blerig"  # the apps refuse a version before 2.5.18
PRIVATE_HARDWARE = 255
TEXT_PORT, ROUTING_PORT = 1, 5
# The apps ask twice, with these two ids. Any other id asks for everything at once.
ONLY_SETTINGS, ONLY_NODES = 69420, 69421


def node_info(node: int, name: str, now: int) -> bytes:
    user = [
        nested(1, f"!{node:08x}".encode()),  # id
        nested(2, f"blerig {name}".encode()),  # long_name
        nested(3, name[:4].encode()),  # short_name
        number(5, PRIVATE_HARDWARE),  # hw_model
    ]
    return nested(4, number(1, node), nested(2, *user), fixed32(5, now))  # num, user, last_heard


def settings() -> list[bytes]:
    """The radio's metadata, its eight channels, and each section of its configuration."""
    # firmware_version, hasBluetooth, hw_model
    metadata = nested(13, nested(1, FIRMWARE), number(5, True), number(9, PRIVATE_HARDWARE))
    primary = nested(10, nested(2, nested(2, b"\x01")), number(3, 1))  # with the default key
    disabled = [nested(10, number(1, index), nested(2)) for index in range(1, 8)]
    sections = {
        6: number(1, True) + number(7, 1) + number(8, 3) + number(9, True),  # LoRa: preset, US, 3 hops, sends
        7: number(1, True) + number(2, 1) + number(3, 123456),  # Bluetooth: on, with this fixed PIN
    }
    config = [nested(5, nested(section, sections.get(section, b""))) for section in range(1, 9)]
    modules = [nested(9, nested(module)) for module in range(1, 14)]
    return [metadata, primary, *disabled, *config, *modules]


def queue_status(packet_id: int) -> bytes:
    return nested(11, number(2, 16), number(3, 16), number(4, packet_id))  # free, maxlen, mesh_packet_id


class Radio:
    def __init__(self) -> None:
        # Each FromRadio message that waits, and what to emit when it is read.
        self.waiting: deque[tuple[bytes, Answer]] = deque()
        self.from_num = 0
        self.packet_id = 0

    def answer(self, event: Event) -> Answer:
        match event["event"], event.get("characteristic"):
            case "written", "to-radio":
                try:
                    return self.take(Message(bytes.fromhex(event["value"])), event["time"])
                except ValueError:
                    return {}  # nonsense from the app is no fault of the rig's
            case "read", "from-radio":
                message, emitted = self.waiting.popleft() if self.waiting else (b"", {})
                return {"value": message.hex()} | emitted
            case "told", _ if event["name"] == "message":
                text = self.packet(NEIGHBOUR, EVERYBODY, event["time"], TEXT_PORT, b"Hello from blerig")
                self.waiting.append((text, emit("delivered")))
                return self.announce()
            case "disconnected", _:
                self.waiting.clear()
        return {}

    def take(self, request: Message, now: float) -> Answer:
        """Acts on a ToRadio message."""
        if (config_id := request.numbers.get(3)) is not None:  # want_config_id
            self.configure(config_id, int(now))
            return self.announce()
        if 7 in request.nested:  # heartbeat
            self.waiting.append((queue_status(0), {}))
            return self.announce()
        if 1 in request.nested:  # packet
            return self.send(Message(request.nested[1]), now) | self.announce()
        return {}

    def configure(self, config_id: int, now: int) -> None:
        messages = [node_info(RADIO, "radio", now)]
        if config_id != ONLY_NODES:
            # my_node_num, min_app_version, nodedb_count
            my_info = nested(3, number(1, RADIO), number(11, 30200), number(15, 2))
            messages = [my_info, *messages, *settings()]
        if config_id != ONLY_SETTINGS:
            messages.append(node_info(NEIGHBOUR, "neighbour", now))
        self.waiting = deque((message, {}) for message in messages)
        emitted = {} if config_id == ONLY_SETTINGS else emit("configured", id=config_id)
        self.waiting.append((number(7, config_id), emitted))  # config_complete_id

    def send(self, packet: Message, now: float) -> Answer:
        """Takes a packet for the mesh, and acknowledges it if the client asks for that."""
        data = Message(packet.nested.get(4, b""))  # decoded
        packet_id = packet.numbers.get(6, 0) % 2**32
        self.waiting.append((queue_status(packet_id), {}))
        if packet.numbers.get(10):  # want_ack
            no_error, request_id = number(3, 0), fixed32(6, packet_id)
            self.waiting.append((self.packet(RADIO, RADIO, now, ROUTING_PORT, no_error, request_id), {}))
        return emit("sent", port=data.numbers.get(1, 0), value=data.nested.get(2, b"").hex())

    def packet(self, sender: int, to: int, now: float, port: int, payload: bytes, *more: bytes) -> bytes:
        # The apps drop a packet whose id they have stored, even in an earlier run, so ids follow the clock.
        self.packet_id = max(self.packet_id + 1, int(now * 1000))
        data = nested(4, number(1, port), nested(2, payload), *more)
        dated = fixed32(6, self.packet_id % 2**32) + fixed32(7, int(now))  # id, rx_time
        return nested(2, fixed32(1, sender), fixed32(2, to), data, dated)

    def announce(self) -> Answer:
        """Says that there is something to read."""
        self.from_num += 1
        return notify("from-num", self.from_num.to_bytes(4, "little"))


if __name__ == "__main__":
    serve(Radio().answer)
