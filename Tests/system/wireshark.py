"""tshark, as a judge of our captures that we did not write."""

import shutil
import subprocess

from conftest import cannot_run


def fields(capture, condition, *names):
    """For each frame that meets the condition, the values of the named fields."""
    if not shutil.which("tshark"):
        cannot_run("tshark is not installed")
    command = ["tshark", "-r", capture, "-Y", condition, "-T", "fields", *(f"-e{name}" for name in names)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    return [line.split("\t") for line in done.stdout.splitlines()]


def assert_well_formed(capture):
    """Gives the protocols that were found, and there must be some."""
    frames = fields(capture, "frame", "frame.number", "frame.protocols", "_ws.malformed")
    assert len(frames) > 10
    assert [number for number, _, malformed in frames if malformed] == []
    return {protocol for _, protocols, _ in frames for protocol in protocols.split(":")}
