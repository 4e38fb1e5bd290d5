"""What a role's program costs: in the time of one answer, and in the speed of a simulated run."""

import json
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from harness import BLERIG, CONTACT, SIMULATED_RIG, Row, percentile, report, run, run_command, seen

READS, TRIALS = 2_000, 100
# It answers a read with the nanoseconds between having the event and being ready to write the answer.
PROGRAM = """
import json, sys, time
for line in sys.stdin:
    start = time.monotonic_ns()
    if json.loads(line)["event"] == "read":
        print('{"value": "%016x"}' % (time.monotonic_ns() - start), flush=True)
    else:
        print("{}", flush=True)
"""
ROLE = {**CONTACT, "program": [sys.executable, "-c", PROGRAM]}
# By opcode: the version, the address, the LE features and the buffers of a Bluetooth 4 controller.
RETURNS = {
    0x1001: "06 bb22 06 0a00 bb22",
    0x1009: "1371da7d1a00",
    0x2003: "0100000000000000",
    0x2002: "1b00 08",
}
CONNECTION = bytes.fromhex("04 3e13 01 00 0100 01 01 665544332211 1800 0000 4800 00")
READ_TOKEN = bytes.fromhex("02 0120 0700 0300 0400 0a 0c00")
PACKET_SENT = bytes.fromhex("04 1305 01 0100 0100")
SET_ENABLE, READ_RESPONSE = 0x200A, 0x0B


class Dongle:
    """A controller and a phone in one, with no radio between them to add time."""

    def __init__(self, link: socket.socket) -> None:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.settimeout(30)
        self.link, self.input = link, link.makefile("rb")
        self.is_advertising = False

    def next_packet(self) -> bytes | None:
        """Agrees to a command, or gives the ATT message in a packet of data."""
        if self.input.read(1) == b"\x02":
            _, size = struct.unpack("<HH", self.input.read(4))
            return self.input.read(size)[4:]
        opcode, size = struct.unpack("<HB", self.input.read(3))
        parameters = self.input.read(size)
        self.is_advertising |= (opcode, parameters) == (SET_ENABLE, b"\x01")
        body = struct.pack("<BHB", 1, opcode, 0) + bytes.fromhex(RETURNS.get(opcode, ""))
        self.link.sendall(bytes([0x04, 0x0E, len(body)]) + body)
        return None

    def read_token(self) -> float:
        """The milliseconds from request to response, less what the response says that the program took."""
        start = time.monotonic_ns()
        self.link.sendall(READ_TOKEN)
        while (response := self.next_packet()) is None:
            pass
        end = time.monotonic_ns()
        self.link.sendall(PACKET_SENT)
        if response[0] != READ_RESPONSE or len(response) != 9:
            sys.exit(f"the program's answer did not come: {response.hex()}")
        return (end - start - int.from_bytes(response[1:], "big")) / 1e6


def answer_time(folder: Path) -> Row:
    (folder / "role.json").write_text(json.dumps(ROLE))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        address = f"tcp:127.0.0.1:{server.getsockname()[1]}"
        command = [BLERIG, "advertise", "--dongle", address, "--role", "role.json"]
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as blerig:
            try:
                dongle = Dongle(server.accept()[0])
                while not dongle.is_advertising:
                    dongle.next_packet()
                dongle.link.sendall(CONNECTION)
                added = []
                for _ in range(READS):
                    # As between connection events, blerig and the program fall asleep.
                    time.sleep(0.0075)
                    added.append(dongle.read_token())
            finally:
                blerig.kill()
    median = percentile(added, 0.5)
    figure = f"{median:.3f} ms (p99 {percentile(added, 0.99):.3f}, of {READS:,})"
    return Row("A read, beyond its program's own time, p50", figure, "1 ms", median < 1)


def simulated_speed(folder: Path) -> Row:
    """Each trial starts Python afresh, so the figure depends on a trial's length. These last about a minute."""
    reconnect = {"measure": {"name": "read", "until": "contact.read", "timeout": "60s"}}
    steps = [{"start": "contact"}, reconnect, {"wait": "30s"}, {"disconnect": "contact"}, reconnect]
    scenario = {"trials": TRIALS, "rest": "30s", "steps": steps}
    cost = run(run_command(folder, SIMULATED_RIG, {"contact": ROLE}, scenario), folder)
    seen(folder, "read")
    simulated = report(folder)["run"]["duration"]
    speed = simulated / cost.seconds
    figure = f"{simulated / 60:.0f} min in {cost.seconds:.1f} s: {speed:,.0f} times real time"
    return Row(f"{TRIALS} simulated trials with a program in Python", figure, "1,000", speed > 1_000)


def programs(folder: Path) -> Iterator[Row]:
    yield answer_time(folder)
    yield simulated_speed(folder)
