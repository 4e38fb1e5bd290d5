"""Small simulated runs for the tests of reports and history."""

import json

NASTY = "=1+1 <script>window.hit=1</script> a|b \"c\" 'd' & \x1b[31m \x07 🙂"
SERVICE = "D52E695F-F7F4-44AD-8FF7-FCFE2BDA0161"


def scenario(expect=None, timeout="30s", **keys):
    measure = {"name": "detect", "until": "app.detected", "timeout": timeout}
    rules = {"expect": {"detect": expect}} if expect else {}
    return {"rest": "7s..9s", "trials": 5, "steps": [{"start": "tag"}, {"measure": measure}], **rules, **keys}


def phone(os="17.6", **keys):
    return {"driver": "simulated", "platform": "ios", "os": os, "model": "iPhone 15", **keys}


def write(blerig, scenarios, phones, dongle="sim:legacy"):
    plan = {
        "plan": "sample",
        "vars": {"service": SERVICE},
        "app": {"id": "com.example.proximity", "events": {"detected": r"didDiscover: (?<id>\S+)"}},
        "roles": {"tag": {"advertise": {"service": "$service", "interval": "100ms"}}},
        "scenarios": scenarios,
    }
    rig = {"rig": "bench", "dongles": {"left": dongle}, "phones": phones}
    for name, content in [("plan.yaml", plan), ("rig.yaml", rig)]:
        blerig.write(name, json.dumps(content, ensure_ascii=False, indent=1))


def run(blerig, *arguments, status=0):
    return blerig("run", "plan.yaml", "--rig", "rig.yaml", *arguments, status=status)


def run_mixed(blerig):
    """Two runs, with every verdict but `error`. In the second, `regresses` fails on `upgraded`."""
    scenarios = {
        "passes": scenario({"within": "20s"}, title=NASTY, claim="It finds a tag. " + NASTY),
        "regresses": scenario({"within": "10s"}, state="background", timeout="20s", trials=12),
        "has-issue": scenario({"within": "1ms", "known": "Too slow " + NASTY}, state="background"),
        "undecided": scenario({"when": {"os": "9"}, "within": "20s"}),
        "watched": scenario(matrix={"note": ["a", "b"]}),
        "elsewhere": scenario(only={"platform": "android"}),
    }
    for os, status in [("17.6", 3), ("18.0", 1)]:
        write(blerig, scenarios, {"steady": phone(model=NASTY), "upgraded": phone(os)})
        run(blerig, "--seed", os[:2], status=status)
