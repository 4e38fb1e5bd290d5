"""Roles that answer: the manual's examples against Bumble over Rootcanal, and programs in whole runs."""

import json
import re
import sys
from pathlib import Path

import pytest
import yaml
from conftest import BINARY, ROOT

SCRIPT = Path(__file__).with_name("bumble_peers.py")
MANUAL = (ROOT / "docs/peers.md").read_text()


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("mailbox", "legacy"),
        ("lock", "legacy"),
        ("lock", "extended"),
        ("slow", "extended"),
        ("central", "legacy"),
        ("strangers", "legacy"),
        ("strangers", "extended"),
    ],
)
def test_bumble_meets_a_peer(blerig, air, name, kind):
    blerig.write("lock.py", re.search(r"(?s)```python\n(.*?)```", MANUAL)[1])
    for plan in map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", MANUAL)):
        blerig.write(f"{plan['plan']}.json", json.dumps(*plan["roles"].values()))
    script = air.python(SCRIPT, name, BINARY, kind)
    output, _ = script.communicate(timeout=240)
    assert script.returncode == 0, output


def test_advertise_shows_a_programs_errors_and_ends_with_its_fault(blerig):
    program = [sys.executable, "-c", "input(); import sys; print('warming up', file=sys.stderr); 1 / 0"]
    blerig.write("role.yaml", json.dumps({"advertise": {"name": "Tag"}, "program": program}))
    done = blerig("advertise", "--dongle", "sim:legacy", "--role", "role.yaml", "--for", "60s", status=3)
    assert done.stdout == "" and "program: warming up\n" in done.stderr
    assert re.search("exited with status 1; its last words: .*ZeroDivisionError", done.stderr)
