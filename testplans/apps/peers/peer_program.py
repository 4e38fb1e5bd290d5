"""What the peer programs share: reading blerig's events, and writing one answer to each."""

import json
import sys
from collections.abc import Callable
from typing import Any

Event = dict[str, Any]
Answer = dict[str, Any]


def serve(answer: Callable[[Event], Answer]) -> None:
    """Answers events until blerig closes the pipe."""
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)


def emit(name: str, **fields: object) -> Answer:
    """The answer that gives plans the event ROLE.NAME."""
    return {"emit": [{"name": name, "fields": {key: str(value) for key, value in fields.items()}}]}


def notify(characteristic: str, *values: bytes) -> Answer:
    """The answer that sends each value as a notification."""
    return {"notify": [{"characteristic": characteristic, "value": value.hex()} for value in values]}
