"""Checks how a phone's own beacon changed, from the timeline on standard input. The row phone-as-beacon runs it.

beacon_rotation.py minor ROLE     the scanner ROLE heard the minor change
beacon_rotation.py address ROLE   it heard no address with two minors
"""

import json
import sys


def main(check: str, role: str) -> str | None:
    """What is wrong, if anything is."""
    heard = {
        (event["fields"]["address"], event["fields"]["minor"])
        for event in json.load(sys.stdin)["events"]
        if (event.get("source"), event.get("name")) == (role, "heard") and "minor" in event["fields"]
    }
    if check == "minor":
        return None if len({minor for _, minor in heard}) > 1 else "the minor did not change"
    return None if len({address for address, _ in heard}) == len(heard) else "one address sent two minors"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
