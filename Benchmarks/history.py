#!/usr/bin/env python3
"""Times the commands that read results, with a million samples stored.

Usage: Benchmarks/history.py, from the top of the project, after `make build`.
It needs about 10 GB in the temporary folder.
"""

import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import BLERIG

SAMPLES = 1_000_000
NIGHTS = 365
DAY = 86_400 * 10**9
PLANS = [f"testplans/{name}.yaml" for name in ["ios-background", "rotation", "reconnect", "android"]]
PLANS += ["--with", "testplans/examples/everything.yaml"]


def copy_run(database, night, cells):
    """Copies run 1, with its timelines, to an earlier night."""

    def copy(table, where, **changes):
        columns = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
        values = ", ".join(str(changes.get(column, column)) for column in columns)
        database.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {where}")

    run, shift = night + 1, night * cells
    copy(
        "raw_run",
        "id = 1",
        id=run,
        uuid=f"'copy-{run}'",
        started_ns=f"started_ns + {night * DAY}",
        ended_ns=f"ended_ns + {night * DAY}",
    )
    for table in ["raw_file", "raw_device", "raw_judgement", "raw_attempt"]:
        copy(table, "run = 1", run=run)
    copy("raw_cell", "run = 1", run=run, id=f"id + {shift}")
    for table in ["raw_measure", "raw_sample"]:
        copy(table, f"cell <= {cells}", cell=f"cell + {shift}")


def fill(folder):
    """A year of copies of one real run, and then a second real run. Gives the last run's id."""
    run = [BLERIG, "run", *PLANS, "--rig", "rigs/simulated.yaml", "--results", folder, "--seed"]
    subprocess.run([*run, "1"], capture_output=True, check=False)
    with closing(sqlite3.connect(f"{folder}/blerig.sqlite", isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        [(cells, samples)] = database.execute(
            "SELECT (SELECT max(id) FROM raw_cell), count(*) FROM raw_sample"
        )
        nights = max(NIGHTS, -(-SAMPLES // samples))
        database.execute(
            f"UPDATE raw_run SET started_ns = started_ns - {nights * DAY}, ended_ns = ended_ns - {nights * DAY}"
        )
        for night in range(1, nights):
            copy_run(database, night, cells)
    subprocess.run([*run, "2"], capture_output=True, check=False)
    size = Path(folder, "blerig.sqlite").stat().st_size
    print(f"{nights + 1} runs of {cells} cells; {samples * (nights + 1):,} samples; {size / 1e9:.1f} GB")
    return nights + 1


def measure(folder, command):
    """Prints the median wall and processor times, and the most memory, of five tries."""
    seconds, busy, peaks = [], [], []
    for _ in range(5):
        with tempfile.TemporaryFile() as output:
            start = time.monotonic()
            process = subprocess.Popen(
                [BLERIG, *command.split(), "--results", folder], stdout=output, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds.append(time.monotonic() - start)
            busy.append(usage.ru_utime + usage.ru_stime)
            peaks.append(usage.ru_maxrss / 1024)
            size = output.tell()
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"blerig {command} failed")
    times = f"{statistics.median(seconds):5.2f} s wall {statistics.median(busy):5.2f} s CPU"
    print(f"{command:26} {times} {max(peaks):5.0f} MB   writes {size / 1e6:.2f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as results:
        last = fill(results)
        formats = [f"report --format {name}" for name in ["text", "markdown", "html", "json", "csv", "junit"]]
        for words in [
            "runs",
            "runs --last 1000",
            *formats,
            f"compare {last - 1}",
            "trends",
            "report --since 7d",
        ]:
            measure(results, words)
