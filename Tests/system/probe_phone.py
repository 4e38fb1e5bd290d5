"""A `command` phone whose apps are copies of the iOS probe, built for Linux as `probe-phone`.

`log PROGRAM DONGLE` is the phone, and prints its apps' lines. `restart` and `quit` have it launch or end the
app that BLERIG_APP names. Like iOS, it gives a relaunched app none of its old environment: with
FORGETS_ENVIRONMENT set, only an app's first launch gets the PROBE_ variables.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import emulated_air

SOCKET = "phone.socket"


def pass_on(app, is_ready):
    for line in app.stdout:
        print(line, end="", flush=True)
        if line.startswith("bluetooth: scanning"):
            is_ready.set()
    is_ready.set()


def launch(command, name, settings):
    home = Path(name).resolve()
    if home.exists() and "FORGETS_ENVIRONMENT" in os.environ:
        settings = {}
    home.mkdir(exist_ok=True)
    environment = {**settings, "PATH": os.environ["PATH"], "CFFIXED_USER_HOME": str(home)}
    app = subprocess.Popen(
        [*emulated_air.DIE_WITH_PARENT, *command], env=environment, stdout=subprocess.PIPE, text=True
    )
    is_ready = threading.Event()
    threading.Thread(target=pass_on, args=(app, is_ready), daemon=True).start()
    is_ready.wait(60)
    return app


def serve(command):
    running = {}
    Path(SOCKET).unlink(missing_ok=True)
    with socket.create_server(SOCKET, family=socket.AF_UNIX) as server:
        while True:
            with server.accept()[0] as client:
                action, name, settings = json.loads(client.makefile().readline())
                if old := running.pop(name, None):
                    old.kill()
                    old.wait()
                if action == "restart":
                    running[name] = launch(command, name, settings)
                with open("running.jsonl", "a") as record:
                    print(json.dumps(sorted(running)), file=record)


def ask(action):
    settings = {name: value for name, value in os.environ.items() if name.startswith(("PROBE_", "MISSPELT"))}
    with socket.socket(socket.AF_UNIX) as phone:
        # blerig may ask before the phone has begun to listen, and ends this if it never does.
        while phone.connect_ex(SOCKET):
            threading.Event().wait(0.05)
        phone.sendall(json.dumps([action, os.environ["BLERIG_APP"], settings]).encode() + b"\n")
        phone.recv(1)


if __name__ == "__main__":
    serve(sys.argv[2:]) if sys.argv[1] == "log" else ask(sys.argv[1])
