"""A room with other people's devices in it: none of them can pass or fail the app."""

import pytest
from lab import SMOKE
from shipped import EVERYTHING, PLANS, rig, verdicts

EVERYBODY = ["advertiser", "iphone", "beacon", "central"]


def run(blerig, phone, *options, dongles=("legacy", "extended")):
    bench = blerig.write("rig.yaml", rig(dongles, {"phone": phone}))
    blerig("run", *PLANS, "--with", EVERYTHING, "--rig", bench, "--seed", 1, *options, status=None)
    return blerig.report()


def rows(report, *wanted):
    return [row for (row, _), verdict in verdicts(report).items() if verdict in wanted]


@pytest.mark.parametrize("platform", ["ios", "android"])
def test_an_app_that_only_sees_neighbours_passes_no_row(blerig, platform):
    report = run(blerig, {"platform": platform, "out-of-range": True, "neighbours": EVERYBODY}, "--trials", 1)
    assert rows(report, "pass") == [] and len(rows(report, "error")) > 20


@pytest.mark.parametrize("neighbour", EVERYBODY)
def test_a_neighbour_never_fails_a_correct_app(blerig, neighbour):
    report = run(blerig, {"neighbours": [neighbour]}, "--skip-tag", "slow", "--trials", 2)
    assert rows(report, "fail") == [] and rows(report, "error")


def test_a_neighbour_that_connects_does_not_pass_an_app_that_does_nothing(blerig):
    report = run(blerig, {"flaws": "does-nothing", "neighbours": ["central"]}, "--only", "first-connect")
    [cell] = report["cells"]
    assert cell["verdict"] == "error" and "neighbour" in cell["reason"]


def test_an_android_apps_own_identities_tell_the_role_from_a_neighbour(blerig):
    report = run(blerig, {"platform": "android", "neighbours": ["advertiser"]}, "--only", "android-scan")
    assert len(rows(report, "pass")) == 3
    assert {cell["measures"]["detect"]["attribution"] for cell in report["cells"]} == {
        "the event names the role's identity"
    }


@pytest.mark.parametrize(
    ("phone", "attribution"),
    [
        ({}, "the app logged the end of the link"),
        ({"habits": ["logs-only-discoveries"]}, "its link ended when"),
        ({"shielded": True}, "the rig says that the phone is shielded"),
    ],
)
def test_a_connection_says_how_it_was_attributed(blerig, phone, attribution):
    [cell] = run(blerig, phone, "--only", "first-connect")["cells"]
    assert cell["verdict"] == "pass" and cell["measures"]["connect"]["attribution"].startswith(attribution)


@pytest.mark.parametrize("quirk", ["mute", "deaf", "no-firmware"])
def test_a_dongle_that_misses_the_air_fails_no_app_even_with_no_witness(blerig, quirk):
    report = run(blerig, {}, "--tag", "quick", dongles=[f"extended {quirk}", "extended"])
    assert rows(report, "fail") == []
    assert any(cell["spoiled-attempts"] for cell in report["cells"])


def test_a_beacon_row_waits_for_the_exit_and_not_for_a_fixed_rest(blerig):
    [cell] = run(blerig, {}, "--only", "locked-region", "--set", "rest=1s")["cells"]
    samples = cell["measures"]["detect"]["samples"]
    assert cell["verdict"] == "pass" and {sample["outcome"] for sample in samples} == {"seen"}


@pytest.mark.parametrize("phone", [{"platform": "android"}, {"platform": "ios"}, {"quirks": ["no-parking"]}])
def test_an_unlisted_companion_does_not_reconnect_for_the_app(blerig, phone):
    phone = {**phone, "flaws": "no-reconnect", "quirks": [*phone.get("quirks", []), "companion-app"]}
    bench = blerig.write("rig.yaml", rig(["legacy", "extended"], {"phone": phone}))
    blerig("run", SMOKE, "--rig", bench, "--only", "reconnect", "--seed", 1, status=3)
    assert [cell["verdict"] for cell in blerig.report()["cells"]] == ["error"]


@pytest.mark.parametrize("spare", ["legacy", "legacy remove=60s", "legacy hardware-error=~3min"])
def test_a_deaf_dongle_does_not_hide_the_beacon_that_keeps_the_phone_in_its_region(blerig, spare):
    phone = {"neighbours": ["beacon"], "quirks": ["silent-first-entry"]}
    bench = blerig.write("rig.yaml", rig(["extended deaf", spare], {"phone": phone}))
    app = blerig.write("app.yaml", "vars: {advertises: false, sends-beacon: true}")
    blerig("run", *PLANS, "--with", app, "--only", "locked-region", "--rig", bench, "--seed", 1, status=3)
    [cell] = blerig.report()["cells"]
    assert cell["verdict"] == "error"


def test_an_app_that_sends_only_a_beacon_is_not_taken_for_the_iphone_next_door(blerig):
    bench = blerig.write("rig.yaml", rig(["extended", "legacy"], {"phone": {"neighbours": ["iphone"]}}))
    events = "app: {events: {detected: 'didDiscover: '}}"
    app = blerig.write("app.yaml", f"vars: {{advertises: false, sends-beacon: true}}\n{events}")
    blerig("run", *PLANS, "--with", app, "--only", "foreground-scan", "--rig", bench, "--seed", 1, status=3)
    assert [cell["verdict"] for cell in blerig.report()["cells"]] == ["error"]


def test_a_beacon_that_goes_on_in_the_background_is_not_the_iphones_own(blerig):
    phone = {"neighbours": ["beacon"], "quirks": ["only-commands", "silent-first-entry"]}
    bench = blerig.write("rig.yaml", rig(["extended", "legacy"], {"phone": phone}))
    app = blerig.write("app.yaml", "vars: {advertises: false, sends-beacon: true}")
    blerig("run", *PLANS, "--with", app, "--only", "background-region", "--rig", bench, "--seed", 1, status=3)
    assert [cell["verdict"] for cell in blerig.report()["cells"]] == ["error"]
