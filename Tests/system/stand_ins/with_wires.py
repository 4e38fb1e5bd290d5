"""Runs a command while the stand-in phones listen as real ones do. Run it only in sealed namespaces."""

import os
import subprocess
import sys
import threading

import adbd
import usbmuxd
from device import attached

USBMUXD_PORT = 27015

os.environ["USBMUXD_SOCKET_ADDRESS"] = f"127.0.0.1:{USBMUXD_PORT}"
for phone in attached("ios"):
    threading.Thread(target=usbmuxd.server(phone.name, USBMUXD_PORT).serve_forever, daemon=True).start()
for phone in attached("android"):
    threading.Thread(target=adbd.server(phone.name).serve_forever, daemon=True).start()
    subprocess.run(["adb", "connect", phone.name], check=True, capture_output=True, timeout=30)
sys.exit(subprocess.run(sys.argv[1:], check=False).returncode)
