"""Memory and descriptors through long runs with link churn."""

import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

import emulated_air
from harness import CONTACT, SIMULATED_RIG, SYSTEM_TESTS, Row, command_rig, report, run_command, seen

SOAK_SECONDS = 20 * 60
# A run keeps its samples in memory. This covers each, and the room that a growing array takes.
BYTES_A_SAMPLE = 400
# The allocator takes memory from the system in steps of 128 KiB.
SLACK_BYTES = 128 << 10


def churn(*rest):
    subscribed = {"await": {"until": "contact.subscribed", "timeout": "60s"}}
    reconnect = {"measure": {"name": "reconnect", "until": "contact.connected", "timeout": "60s"}}
    return [{"start": "contact"}, subscribed, {"disconnect": "contact"}, reconnect, subscribed, *rest]


def watch(process, every, upto=float("inf")):
    """Gives the process's own resident bytes (not those of mapped files) and its descriptors, over time."""
    readings, deadline = [], time.monotonic() + upto
    entry = Path(f"/proc/{process.pid}")
    while process.poll() is None and time.monotonic() < deadline:
        try:
            status = dict(line.split(":", 1) for line in (entry / "status").read_text().splitlines())
            readings.append((int(status["RssAnon"].split()[0]) * 1024, len(list((entry / "fd").iterdir()))))
        except (KeyError, OSError):
            break  # It is ending.
        time.sleep(every)
    return readings


def growth(what, readings, samples):
    """Holds the last fifth of the run against the second; the first is for warming up."""
    size = len(readings) // 5
    fifths = [readings[part * size : (part + 1) * size] for part in range(5)]
    memory, descriptors = (
        [statistics.median_low(reading[column] for reading in fifth) for fifth in fifths] for column in (0, 1)
    )
    allowed = SLACK_BYTES + samples * 3 / 5 * BYTES_A_SAMPLE
    yield Row(
        f"{what}: heap, by fifths",
        " ".join(f"{value / 1e6:.2f}" for value in memory) + f" MB over {samples:,} trials",
        f"+{allowed / 1e6:.2f} MB at most from the second, for the results",
        memory[4] - memory[1] <= allowed,
    )
    yield Row(
        f"{what}: descriptors, by fifths",
        " ".join(map(str, descriptors)),
        "no growth",
        descriptors[4] <= descriptors[1],
    )


def week(folder):
    """A trial every five minutes, with a beacon that rotates every ten seconds."""
    roles = {
        "contact": CONTACT,
        "beacon": {
            "advertise": {"ibeacon": "39AC7C57-2CF2-4B58-B555-758F21079AE8"},
            "rotate": {"every": "10s", "minor": "random"},
        },
    }
    rig = {**SIMULATED_RIG, "dongles": {"a": "sim:legacy", "b": "sim:extended"}}
    scenario = {"trials": 7 * 24 * 12, "steps": churn({"start": "beacon"}, {"wait": "5min"})}
    command = run_command(folder, rig, roles, scenario)
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        readings = watch(run, every=0.02)
    if run.returncode:
        sys.exit(f"the simulated week ended with status {run.returncode}")
    yield from growth("Seven simulated days", readings, len(seen(folder, "reconnect")))


def soak(folder):
    """Bumble's central connects, reads and subscribes twice in each trial, over Rootcanal."""
    if reason := emulated_air.why_not_here():
        sys.exit(reason)
    trials = 10 * SOAK_SECONDS
    no_delays = ",".join(["0"] * trials)
    air = emulated_air.Air(folder)
    try:
        air.wait_until_ready()
        rig = command_rig(
            [air.extended],
            log=[sys.executable, str(SYSTEM_TESTS / "bumble_phone.py"), no_delays, no_delays],
            states={"foreground": ["sh", "-c", "until [ -e ready ]; do sleep 0.05; done"]},
        )
        command = run_command(folder, rig, {"contact": CONTACT}, {"trials": trials, "steps": churn()})
        run = air.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        readings = watch(run, every=1, upto=SOAK_SECONDS)
        run.send_signal(signal.SIGTERM)
        if run.wait(timeout=60) != 128 + signal.SIGTERM:
            sys.exit(f"the soak ended early: {report(folder)['cells'][0]['reason']}")
    finally:
        air.close()
    yield from growth("20 minutes over Rootcanal", readings, len(seen(folder, "reconnect")))
