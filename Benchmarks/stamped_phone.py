"""A phone for the `command` driver: stamped_phone.py PORT LINES_A_SECOND

A few milliseconds after the tap announces an enable, it logs `detected` with the Unix time at which it does
so. In between it logs noise, a batch every millisecond.
"""

import os
import random
import select
import socket
import sys
import time

from priority import raise_priority

NOISE = (
    b"BluetoothLeScanner: onScanResult() - device=C0:11:22:33:44:55 rssi=-71 advertiseFlags=6 txPower=-8\n"
)
MILLISECOND = 1_000_000

port, rate = map(int, sys.argv[1:])
tap = socket.socket(type=socket.SOCK_DGRAM)
tap.bind(("127.0.0.1", port))
raise_priority()
chance = random.Random(1)
next_batch, detection = time.time_ns(), None
while True:
    wake = min(next_batch, detection or next_batch)
    if select.select([tap], [], [], max(0, wake - time.time_ns()) / 1e9)[0]:
        tap.recv(1)
        detection = time.time_ns() + chance.randrange(2 * MILLISECOND, 12 * MILLISECOND)
    if time.time_ns() >= next_batch:
        os.write(1, NOISE * (rate // 1000))
        next_batch += MILLISECOND if rate else 1000 * MILLISECOND
    if detection and time.time_ns() >= detection:
        os.write(1, b"detected %d\n" % time.time_ns())
        detection = None
