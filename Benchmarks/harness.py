"""What the benchmarks share: running a program under measurement, and printing a figure beside its aim."""

import json
import math
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BLERIG = Path(os.environ.get("BLERIG", ROOT / ".build/release/blerig")).resolve()
SYSTEM_TESTS = ROOT / "Tests/system"

SERVICE = "D52E695F-F7F4-44AD-8FF7-FCFE2BDA0161"
TOKEN = "85634E39-D958-4932-B8B0-23D896E34096"
CONTACT = {
    "advertise": {"service": SERVICE, "interval": "100ms"},
    "gatt": [
        {
            "service": SERVICE,
            "characteristics": [{"name": "token", "uuid": TOKEN, "properties": ["read", "notify"]}],
        }
    ],
}
SIMULATED_RIG = {
    "rig": "simulated",
    "dongles": {"a": "sim:legacy"},
    "phones": {"phone": {"driver": "simulated", "platform": "android", "os": "14", "model": "Pixel 8"}},
}


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


@dataclass
class Row:
    """One line of the results. `holds` is None for a figure that has no aim."""

    what: str
    figure: str
    aim: str = ""
    holds: bool | None = None

    def __str__(self):
        verdict = {True: "holds ", False: "MISSED", None: ""}[self.holds]
        return f"{verdict:6}  {self.what:52} {self.figure}" + (f"; aim {self.aim}" if self.aim else "")


def run(command, folder):
    """Runs a program to its end. GNU time starts it, since a child of Python inherits Python's peak memory."""
    usage = folder / "usage"
    done = subprocess.run(
        ["time", "--output", usage, "--format", "%e %U %S %M", *map(str, command)],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(f"{command[0]} ended with status {done.returncode}:\n{done.stderr[-2000:]}")
    seconds, user, system, kibibytes = map(float, usage.read_text().split())
    return Cost(seconds, user + system, kibibytes * 1024 / 1e6)


def run_command(folder, rig, roles, scenario, events=None):
    """Writes a rig and a plan of one scenario, and gives the command that runs them."""
    plan = {"plan": "bench", "app": {"id": "com.example.bench", "events": events or {}}, "roles": roles}
    (folder / "plan.json").write_text(json.dumps({**plan, "scenarios": {"bench": scenario}}))
    (folder / "rig.json").write_text(json.dumps(rig))
    return [BLERIG, "run", "plan.json", "--rig", "rig.json", "--seed", "1", "--unattended"]


def command_rig(dongles, **phone):
    """A rig of these dongle addresses and one phone on the `command` driver."""
    phone = {"driver": "command", "platform": "android", "states": {"foreground": ["true"]}, **phone}
    return {
        "rig": "bench",
        "dongles": {f"d{number}": dongle for number, dongle in enumerate(dongles)},
        "phones": {"phone": phone},
        "recovery": {"drain": "200ms"},
    }


def report(folder):
    """The last run's JSON report."""
    return json.loads(subprocess.check_output([BLERIG, "report", "--format", "json"], cwd=folder))


def seen(folder, measure):
    """The times of the last run's only cell. A benchmark of trials that went wrong would mean nothing."""
    [cell] = report(folder)["cells"]
    samples = cell["measures"][measure]["samples"]
    if {sample["outcome"] for sample in samples} != {"seen"}:
        sys.exit(f"not every sample of {measure} was seen: {cell['reason']}")
    return [sample["seconds"] for sample in samples]


def percentile(values, share):
    """By nearest rank."""
    return sorted(values)[math.ceil(len(values) * share) - 1]
