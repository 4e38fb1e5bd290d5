"""blerig and a Bumble script, in turns, through the same tap."""

import hmac
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict

from harness import BLERIG, HERE, Row, command_rig, percentile, run, run_command
from tap import DONGLE, PORT, SET_ADDRESS, SET_DATA, tap

PERIOD = 100_000_000
KEY = bytes(range(16))
REGION = "39AC7C57-2CF2-4B58-B555-758F21079AE8"
BEACON = {"advertise": {"ibeacon": {"uuid": REGION, "major": 1}}}
ROUNDS, ROTATIONS, LAUNCHES = 3, 100, 11


def bumble(roles, rotations):
    return [sys.executable, HERE / "bumble_beacons.py", PORT, roles, rotations]


def against(what, ours, theirs, unit, aim=None):
    figure = f"{ours:.2f} {unit}, Bumble {theirs:.2f} {unit}: ratio {ours / theirs:.3f}"
    return Row(what, figure, str(aim), ours / theirs <= aim) if aim else Row(what, figure)


def window_of(data):
    """The window that a payload belongs to, told by its minor, so that no lateness can hide."""
    now = data.received // PERIOD
    for window in range(now, now - 100, -1):
        if hmac.digest(KEY, window.to_bytes(8, "big"), "sha256")[:2] == data.parameters[28:30]:
            return window
    sys.exit(f"a payload has the wrong minor: {data}")


def lateness(commands, roles):
    """For each rotation, the milliseconds from its deadline to its first command, and to its last."""
    by_dongle, delays = defaultdict(list), []
    for command in commands:
        by_dongle[command.dongle].append(command)
    for sent in by_dongle.values():
        start = data = address = None
        for command in sent:
            if command.disables:
                start, data, address = command, None, None
            elif command.opcode == SET_DATA:
                data = command
            elif command.opcode == SET_ADDRESS:
                address = command
            elif command.enables and start and data and address:
                deadline = window_of(data) * PERIOD
                delays.append([(edge.received - deadline) / 1e6 for edge in (start, command)])
    if len(delays) < 0.95 * roles * ROTATIONS:
        sys.exit(f"only {len(delays)} of {roles * ROTATIONS} rotations came")
    return delays


def rotation(folder):
    """Keyed roles rotate on the borders of Unix time's windows, so the tap knows each deadline."""
    for count in (8, 32):
        role = {**BEACON, "rotate": {"every": "100ms", "minor": {"key": KEY.hex()}}}
        roles = {f"r{number}": role for number in range(count)}
        steps = [{"start": list(roles)}, {"wait": f"{ROTATIONS * 100}ms"}]
        ours = run_command(folder, command_rig([DONGLE] * count), roles, {"trials": 1, "steps": steps})
        delays = ([], [])
        for _ in range(ROUNDS):
            for side, command in enumerate([ours, bumble(count, ROTATIONS)]):
                with tap(folder) as commands:
                    run(command, folder)
                delays[side].extend(lateness(commands, count))
        for column, edge in enumerate(["first command", "back on the air"]):
            figures = [percentile([delay[column] for delay in side], 0.5) for side in delays]
            yield against(f"Rotation, {count} roles, {edge}, median", *figures, "ms")


def time_to_advertise(command, folder):
    with tap(folder) as commands:
        start = time.time_ns()
        subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, check=True)
    return (next(command for command in commands if command.enables).received - start) / 1e6


def launch(folder):
    """The phone has no log, so that what is timed is blerig, not a phone's tools."""
    steps = [{"start": "beacon"}]
    plan = run_command(folder, command_rig([DONGLE]), {"beacon": BEACON}, {"trials": 1, "steps": steps})
    commands = {
        "advertise": [BLERIG, "advertise", "--dongle", DONGLE, "--ibeacon", REGION, "--for", "1ms"],
        "run, with no results yet": plan,
        "run": plan,
        "bumble": bumble(1, 0),
    }
    times = defaultdict(list)
    for _ in range(LAUNCHES):
        shutil.rmtree(folder / "results", ignore_errors=True)
        for name, command in commands.items():
            times[name].append(time_to_advertise(command, folder))
    theirs = statistics.median(times.pop("bumble"))
    for name, ours in times.items():
        yield against(f"Launch to first advertisement, {name}", statistics.median(ours), theirs, "ms", 0.1)
