"""Runs each command line of a JSON list, and prints what each said. Run it only in sealed namespaces."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor


def output(call):
    waits_for_a_phone = "logcat" in call or call[0] == "idevicesyslog"
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(call, text=True, **pipes) as process:
        said = process.stdout.readline() if waits_for_a_phone else process.stdout.read()
        process.kill()
    return said


calls = json.load(sys.stdin)
if any(call[0] == "adb" for call in calls):
    subprocess.run(["adb", "start-server"], check=True, capture_output=True)
with ThreadPoolExecutor(2) as pool:
    print(json.dumps(list(pool.map(output, calls))))
