"""Faults that the search for wrong verdicts has found, each in the smallest rig that shows it."""

import json

import pytest
from conftest import ROOT

TWO = ["sim:extended", "sim:legacy"]
SERVICE = "D52E695F-F7F4-44AD-8FF7-FCFE2BDA0161"


def run(blerig, plan, row, *options, dongles=TWO, rig=None, **keys):
    named = {f"d{number}": dongle for number, dongle in enumerate(dongles)}
    phones = {"p": {"driver": "simulated", **keys}}
    blerig.write("rig.yaml", json.dumps({"rig": "r", "dongles": named, "phones": phones, **(rig or {})}))
    path = plan if plan.endswith(".yaml") else ROOT / f"testplans/{plan}.yaml"
    blerig("run", path, "--rig", "rig.yaml", "--only", row, "--unattended", *options, status=None)
    return next(cell for cell in blerig.report()["cells"] if cell["scenario"] == row)


def own_plan(blerig, role, steps, expect, events=None):
    app = {"id": "com.example.proximity", "events": events or {"disconnected": "didDisconnect: "}}
    row = {"trials": 2, "steps": steps, "expect": expect}
    plan = {
        "plan": "p",
        "vars": {"service": SERVICE},
        "app": app,
        "roles": {"r": role},
        "scenarios": {"s": row},
    }
    blerig.write("plan.yaml", json.dumps(plan))
    return "plan.yaml"


@pytest.mark.parametrize("seed", range(1, 4))
def test_a_lone_dongle_that_hears_but_cannot_ask_for_scan_responses_fails_no_app(blerig, seed):
    cell = run(
        blerig,
        "ios-background",
        "background-advertises",
        f"--seed={seed}",
        dongles=["sim:extended mute foreign=180D"],
        neighbours=["iphone=bursts"],
    )
    assert cell["verdict"] == "error"


def test_a_beacon_that_returns_before_its_region_is_left_is_no_miss(blerig):
    beacon = {
        "advertise": {"ibeacon": {"uuid": "39AC7C57-2CF2-4B58-B555-758F21079AE8", "major": 0, "minor": 7}}
    }
    again = {"measure": {"name": "again", "until": "app.entered", "timeout": "20s"}}
    events = {"entered": "didEnterRegion", "exited": "didExitRegion"}
    verdicts = []
    for away in ("5s", "3min"):
        steps = [{"start": "r"}, {"wait": "20s"}, {"stop": "r"}, {"wait": away}, {"start": "r"}, again]
        plan = own_plan(blerig, beacon, steps, {"again": {"within": "20s"}}, events)
        verdicts.append(run(blerig, plan, "s", "--seed=1")["verdict"])
    assert verdicts == ["inconclusive", "pass"]


def test_an_attenuator_that_shuts_by_itself_fails_no_app(blerig):
    dongles = ["sim:extended attenuator-resets=25s", "sim:legacy"]
    cell = run(blerig, "reconnect", "link-loss", "--seed=1", dongles=dongles, rig={"attenuator": "sim:"})
    notes = [sample.get("note", "") for m in cell["measures"].values() for sample in m["samples"]]
    assert cell["verdict"] == "pass" and any("should have stayed at 0 dB" in note for note in notes)


def test_a_slow_program_is_taken_off_the_time(blerig):
    token = {
        "name": "token",
        "uuid": "85634E39-D958-4932-B8B0-23D896E34096",
        "properties": ["read", "notify"],
    }
    role = {
        "advertise": {"service": SERVICE},
        "gatt": [{"service": SERVICE, "characteristics": [token]}],
        "program": {"run": ["sed", "-u", "s/.*/{}/"], "timeout": "30s"},
    }
    steps = [{"start": "r"}, {"measure": {"name": "ready", "until": "r.subscribed", "timeout": "5s"}}]
    plan = own_plan(blerig, role, steps, {"ready": {"within": "5s"}})
    cell = run(blerig, plan, "s", "--seed=1", dongles=["sim:extended slow-programs=4s", "sim:legacy"])
    assert cell["verdict"] == "pass"
    assert all(sample["seconds"] < 5 < sample["bound"] for sample in cell["measures"]["ready"]["samples"])


def test_an_app_that_subscribed_once_is_not_said_never_to_have(blerig):
    cell = run(blerig, "reconnect", "clean-disconnect", "--seed=1", flaws=["no-resubscribe"])
    assert "never subscribed again, as it had on the earlier link" in cell["diagnosis"]["text"]


def test_an_iphone_app_that_holds_no_link_is_not_asked_to_keep_sight_of_its_partner(blerig):
    rig = ROOT / "rigs/simulated-pairs.yaml"
    options = ["--only=pair-soak", "--set=holds-links=false", "--set=soak=5min", "--seed=1"]
    blerig("run", ROOT / "testplans/pairs.yaml", "--rig", rig, *options, status=None)
    assert {cell["verdict"] for cell in blerig.report()["cells"] if "iphone" in cell["phone"]} == {"skipped"}


def test_a_later_step_that_opens_a_dead_app_does_not_vouch_for_its_silence(blerig):
    role = {"advertise": {"service": SERVICE, "flags": 6, "raw": "02ff4c"}}
    steps = [
        {"phone": "background"},
        {"start": "r"},
        {"wait": "20s"},
        {"stop": "r"},
        {"measure": {"name": "m", "until": "app.identified", "timeout": "20s"}},
        {"phone": "foreground"},
        {"wait": "2s"},
    ]
    plan = own_plan(blerig, role, steps, {"m": {"never": True}}, {"identified": "identified: "})
    phone = {"platform": "android", "quirks": ["only-commands"]}
    outcomes = {}
    for flaws in ([], ["trusts-advert-length"]):
        cell = run(blerig, plan, "s", "--seed", 1, flaws=flaws, **phone)
        outcomes[bool(flaws)] = {sample["outcome"] for sample in cell["measures"]["m"]["samples"]}
    assert outcomes == {False: {"missed"}, True: {"not-reached"}}


@pytest.mark.parametrize("step", [{"exec": ["true"]}, {"phone": "foreground"}])
def test_a_step_just_before_a_rotation_does_not_hide_the_lines_that_were_coming(blerig, step):
    measure = {"measure": {"name": "m", "until": "app.detected", "timeout": "10s"}}
    steps = [{"start": "r"}, {"wait": "5s"}, step, {"rotate": "r"}, measure]
    role = {"advertise": {"service": SERVICE, "interval": "20ms"}}
    plan = own_plan(blerig, role, steps, {"m": {"within": "200ms"}}, {"detected": "didDiscover: "})
    cell = run(blerig, plan, "s", "--seed", 1, habits=["reports-every-packet"])
    assert {sample["outcome"] for sample in cell["measures"]["m"]["samples"]} == {"invalid"}
