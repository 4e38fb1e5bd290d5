"""Rootcanal, Google's virtual controller, in a network namespace that holds nothing else.

Rootcanal listens on every interface and cannot be told not to, so it never runs outside one. Whatever
talks to it joins it there through `Air.inside`. Each TCP connection is a new controller.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

EXTENDED_PORT = 6402  # 16 advertising sets
LEGACY_PORT = 6412  # Bluetooth 4.2, with shared ACL buffers
CONFIGURATION = f"""
tcp_server {{ tcp_port: {EXTENDED_PORT} configuration {{ strict: false }} }}
tcp_server {{ tcp_port: {LEGACY_PORT} configuration {{ preset: CSR_RCK_PTS_DONGLE }} }}
"""
SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
DIE_WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"]
ISOLATE = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])


def rootcanal_binary():
    package = importlib.util.find_spec("rootcanal")
    return package and Path(package.origin).parent / "bin/linux-x86_64/rootcanal"


def why_not_here():
    """What keeps Rootcanal from running on this machine, or None."""
    if os.uname().machine != "x86_64" or not rootcanal_binary():
        return "Rootcanal needs x86-64 and the packages of Tests/system/requirements.txt"
    for tool in ("unshare", "nsenter", "setpriv", "ip"):
        if not shutil.which(tool, path=SEARCH_PATH):
            return f"{tool} is not installed"
    if subprocess.run([*ISOLATE, "true"], check=False, capture_output=True).returncode:
        return "this user may not make a network namespace"
    return None


class Air:
    """One shared air. `legacy` and `extended` are dongle addresses; each use is another controller."""

    legacy = f"tcp:127.0.0.1:{LEGACY_PORT}"
    extended = f"tcp:127.0.0.1:{EXTENDED_PORT}"

    def __init__(self, folder):
        self.folder = folder
        self.children = []
        self.log = folder / "rootcanal.log"
        configuration = folder / "rootcanal.textproto"
        configuration.write_text(CONFIGURATION)
        command = [*ISOLATE, *DIE_WITH_PARENT, "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
        with self.log.open("wb") as log:
            self.rootcanal = subprocess.Popen(
                [*command, rootcanal_binary(), f"--configuration_file={configuration}"],
                env={**os.environ, "PATH": SEARCH_PATH},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        self.inside = ["nsenter", f"--target={self.rootcanal.pid}", "--net", *user, *DIE_WITH_PARENT]

    def wait_until_ready(self):
        deadline = time.monotonic() + 60
        while not self._is_listening():
            assert time.monotonic() < deadline, "Rootcanal did not start: " + self.log.read_text()
            time.sleep(0.02)

    def _is_listening(self):
        # Not by connecting, which would make a controller.
        assert self.rootcanal.poll() is None, "Rootcanal ended: " + self.log.read_text()
        process = Path(f"/proc/{self.rootcanal.pid}")
        if (process / "ns/net").readlink() == Path("/proc/self/ns/net").readlink():
            return False
        sockets = (process / "net/tcp").read_text()
        return all(f":{port:04X} " in sockets for port in (EXTENDED_PORT, LEGACY_PORT))

    def start(self, *command, **options):
        """A `subprocess.Popen` in the namespace, which ends with the test at the latest."""
        options = {"cwd": self.folder, "text": True, "env": self.environment(), **options}
        self.children.append(subprocess.Popen([*self.inside, *map(str, command)], **options))
        return self.children[-1]

    def python(self, *arguments, **options):
        """Starts a Python script in the namespace, with its output on a pipe."""
        return self.start(sys.executable, "-u", *arguments, **{"stdout": subprocess.PIPE, **options})

    @staticmethod
    def environment():
        """Lets a script anywhere import the modules of this folder."""
        return {**os.environ, "PYTHONPATH": str(Path(__file__).parent)}

    def close(self):
        """Ends everything. One malformed command aborts Rootcanal, so its early end fails the test."""
        status = self.rootcanal.poll()
        for process in [*self.children, self.rootcanal]:
            with process:
                process.kill()
        assert status is None, "Rootcanal ended: " + self.log.read_text(errors="replace")[-2000:]
