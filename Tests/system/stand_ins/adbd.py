"""The phone's end of adb's wire, with no authentication, so that the real `adb` can drive a stand-in phone.

It follows AOSP's packages/modules/adb: protocol.txt and shell_protocol.h.
"""

import contextlib
import os
import queue
import socketserver
import struct
import subprocess
import threading

from device import HOME, Device

BANNER = b"device::ro.product.name=x;ro.product.model=x;ro.product.device=x;features=shell_v2,cmd"
STDOUT, STDERR, EXIT = 1, 2, 3


class Stream:
    """One `shell` or `exec` service: a real `sh`, whose PATH has only the stand-in's programs."""

    def __init__(self, link, number, service):
        kind, _, command = service.partition(":")
        self.link, self.number, self.is_shell = link, number, kind.startswith("shell,v2")
        self.acknowledged, self.writing = queue.Queue(), threading.Lock()
        with Device(link.server.serial) as phone:
            variables = {"SERIAL": phone.name, "EPOCHREALTIME": f"{phone.clock():.6f}"}
        variables |= {"PATH": f"{HOME}/../system", "STAND_INS": HOME}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(["/bin/sh", "-c", command], env=variables, **pipes)

    def serve(self):
        errors = threading.Thread(target=self.pass_on, args=(self.process.stderr, STDERR), daemon=True)
        errors.start()
        self.pass_on(self.process.stdout, STDOUT)
        errors.join()
        status = self.process.wait()
        if self.is_shell:
            self.write(EXIT, bytes([status & 0xFF]))
        self.link.send(b"CLSE", self.number, self.number)

    def pass_on(self, pipe, kind):
        while data := os.read(pipe.fileno(), 4096):
            self.write(kind, data)

    def write(self, kind, data):
        with self.writing, contextlib.suppress(queue.Empty):
            head = struct.pack("<BI", kind, len(data)) if self.is_shell else b""
            self.link.send(b"WRTE", self.number, self.number, head + data)
            self.acknowledged.get(timeout=10)

    def take(self, data):
        if not self.is_shell:
            self.process.stdin.write(data)
            self.process.stdin.flush()


class Link(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def send(self, command, first, second, data=b""):
        word = int.from_bytes(command, "little")
        self.request.sendall(
            struct.pack("<6I", word, first, second, len(data), sum(data), word ^ 0xFFFFFFFF) + data
        )

    def handle(self):
        streams = {}
        while head := self.rfile.read(24):
            command, number, _, length = struct.unpack_from("<4sIII", head)
            data = self.rfile.read(length)
            if command == b"CNXN":
                self.send(b"CNXN", 0x01000001, 256 << 10, BANNER)
            elif command == b"OPEN":
                streams[number] = Stream(self, number, data.rstrip(b"\0").decode())
                self.send(b"OKAY", number, number)
                threading.Thread(target=streams[number].serve, daemon=True).start()
            elif number not in streams:
                continue
            elif command == b"OKAY":
                streams[number].acknowledged.put(True)
            elif command == b"WRTE":
                streams[number].take(data)
                self.send(b"OKAY", number, number)
            elif command == b"CLSE":
                streams.pop(number).process.kill()


def server(serial):
    """`serial` is the address to listen on, as in 127.0.0.1:6000."""
    host, port = serial.split(":")
    listener = socketserver.ThreadingTCPServer((host, int(port)), Link)
    listener.daemon_threads, listener.serial = True, serial
    return listener
