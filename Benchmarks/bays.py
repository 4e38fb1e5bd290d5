"""Several bays at once, in real time."""

import re
import shutil
import subprocess
import sys
from contextlib import ExitStack

import emulated_air
from harness import CONTACT, HERE, SYSTEM_TESTS, Row, percentile, report, run, run_command
from tap import PORT, tap

PASSES = 64
DETECT = {"measure": {"name": "detect", "until": "app.detected", "timeout": "10s"}}


def rig(ports, phone):
    """A bay for each port, with one dongle, and the phone that `phone` gives for that port."""
    usual = {"driver": "command", "platform": "android", "states": {"foreground": ["true"]}}
    return {
        "rig": "bays",
        "dongles": {f"d{port}": f"tcp:127.0.0.1:{port}" for port in ports},
        "phones": {f"p{port}": usual | phone(port) for port in ports},
        "bays": {f"b{port}": {"dongles": [f"d{port}"], "phones": [f"p{port}"]} for port in ports},
        "recovery": {"drain": "200ms", "log-start": "3s"},
    }


def times(folder):
    """By phone. A benchmark of trials that went wrong would mean nothing."""
    found = {cell["phone"]: cell["measures"]["detect"]["samples"] for cell in report(folder)["cells"]}
    if {sample["outcome"] for samples in found.values() for sample in samples} != {"seen"}:
        sys.exit("not every sample was seen")
    return {phone: [sample["seconds"] for sample in samples] for phone, samples in found.items()}


def tapped(folder, count):
    """Gives the errors in milliseconds, and the peak memory. Each bay has a tap and a phone of its own."""
    shutil.rmtree(folder / "results", ignore_errors=True)
    ports = range(PORT, PORT + count)
    one_pass = [{"wait": "500ms..1500ms"}, {"start": "contact"}, DETECT, {"stop": "contact"}]
    scenario = {"trials": 2, "steps": [{"repeat": {"times": PASSES // 2, "steps": one_pass}}]}
    bench = rig(
        ports, lambda port: {"log": [sys.executable, "-S", str(HERE / "stamped_phone.py"), str(port), "0"]}
    )
    command = run_command(folder, bench, {"contact": CONTACT}, scenario, {"detected": r"detected \d+"})
    with ExitStack() as stack:
        commands = {port: stack.enter_context(tap(folder, port)) for port in ports}
        cost = run(command, folder)
    measured, errors = times(folder), []
    for port in ports:
        starts = [command.answered for command in commands[port] if command.enables]
        ends = re.findall(r"detected (\d+)", next(folder.glob(f"results/**/p{port}.log")).read_text())
        for seconds, start, end in zip(measured[f"p{port}"], starts, ends, strict=True):
            errors.append(abs(seconds * 1e3 - (int(end) - start) / 1e6))
    return errors, cost.megabytes


def sixteen(folder):
    (_, one), (errors, many) = (tapped(folder, count) for count in (1, 16))
    high = percentile(errors, 0.99)
    figure = f"{high:.3f} ms (p50 {percentile(errors, 0.5):.3f}, of {len(errors):,})"
    yield Row("Error of a time with 16 bays, p99", figure, "1 ms", high <= 1)
    figure = f"{one:.0f} and {many:.0f} MB"
    yield Row("Peak memory with 1 and 16 bays", figure, "no faster than the bays", many <= 16 * one)


def over_rootcanal(folder, count):
    """Gives the seconds that a run takes. The benchmark has a network of its own, which the Rootcanals share."""
    shutil.rmtree(folder / "results", ignore_errors=True)
    ports, trials = range(6502, 6502 + 10 * count, 10), 15
    detects, never = (",".join([seconds] * trials) for seconds in ("1", "9999"))

    def phone(port):
        (folder / str(port)).mkdir(exist_ok=True)
        (folder / f"{port}/ready").unlink(missing_ok=True)
        script = f'cd {port} && ROOTCANAL_PORT={port} exec "$@"'
        log = ["sh", "-c", script, "-", sys.executable, str(SYSTEM_TESTS / "bumble_phone.py"), detects, never]
        return {
            "log": log,
            "states": {"foreground": ["sh", "-c", f"until [ -e {port}/ready ]; do sleep 0.05; done"]},
        }

    steps = [{"start": "contact"}, DETECT, {"await": {"until": "contact.subscribed", "timeout": "10s"}}]
    scenario = {
        "trials": trials,
        "rest": "1s",
        "steps": [*steps, {"stop": "contact"}, {"disconnect": "contact"}],
    }
    command = run_command(
        folder, rig(ports, phone), {"contact": CONTACT}, scenario, {"detected": "detected "}
    )
    with ExitStack() as stack:
        for port in ports:
            names = {"test": port - 1, "hci": port, "link": port + 1, "link_ble": port + 2}
            options = [f"--{name}_port={number}" for name, number in names.items()]
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            stack.callback(
                stack.enter_context(
                    subprocess.Popen([emulated_air.rootcanal_binary(), *options], **quiet)
                ).kill
            )
        subprocess.run(["sleep", "2"], check=True)
        seconds = run(command, folder).seconds
    times(folder)
    return seconds


def bays(folder):
    yield from sixteen(folder)
    one, four = (over_rootcanal(folder, count) for count in (1, 4))
    figure = f"{four:.1f} s, one bay {one:.1f} s: {four / one:.2f} times"
    yield Row("Four bays over Rootcanal", figure, "1.1", four <= 1.1 * one)
