"""Prints, with the kernel's stamps, when advertising is confirmed and when an advertiser gets a link.

It reads the loopback interface of Rootcanal's namespace, so it is a clock that blerig has no part in.
"""

import socket
import struct
from collections import defaultdict

from emulated_air import EXTENDED_PORT, LEGACY_PORT

SO_TIMESTAMPNS = 35
HEADERS = {1: "<3xB", 2: "<3xH", 4: "<2xB"}  # by H4 type; each ends with the length
ENABLES = (b"\x0a\x20", b"\x39\x20")


def packets(stream):
    while stream and len(stream) >= (header := struct.calcsize(HEADERS[stream[0]])):
        size = header + struct.unpack_from(HEADERS[stream[0]], stream)[0]
        if len(stream) < size:
            return
        yield bytes(stream[:size])
        del stream[:size]


def main():
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(0x0800))
    tap.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
    tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8 << 20)
    tap.settimeout(60)  # so that a test that waits for a line ends when blerig has
    streams, positions, is_enabling = defaultdict(bytearray), {}, {}
    print("watching")
    while True:
        datagram, ((_, _, stamp),), _, _ = tap.recvmsg(70_000, 64)
        seconds, nanoseconds = struct.unpack("qq", stamp)
        segment = datagram[(datagram[0] & 15) * 4 :]
        source, target, position = struct.unpack_from(">HHI", segment)
        payload = segment[(segment[12] >> 4) * 4 :]
        if not payload or position != positions.setdefault((source, target), position):
            continue  # an acknowledgement, or a segment sent again
        positions[source, target] = (position + len(payload)) % 2**32
        streams[source, target] += payload
        host = target if source in (EXTENDED_PORT, LEGACY_PORT) else source
        for packet in packets(streams[source, target]):
            if packet[0] == 1:
                is_enabling[host] = packet[1:3] in ENABLES and packet[4] == 1
            elif packet[:2] == b"\x04\x0e" and packet[4:6] in ENABLES and is_enabling[host]:
                print(f"enabled {seconds}.{nanoseconds:09}")
            elif packet[:2] == b"\x04\x3e" and packet[3] in (0x01, 0x0A) and packet[7] == 1:
                print(f"connected {seconds}.{nanoseconds:09}")


main()
