#!/usr/bin/env python3
"""Herald on another iPhone, for ../herald.yaml.

The role's table holds the payload. This program looks after the signal characteristic. Two iPhones keep
each other awake through it: one writes nothing, and 2 s later the other notifies nothing. Android phones
write signals that start with an action byte, and the program emits `payload`, `rssi`, `shared` or
`immediate` for each. It refuses a signal that is cut short, as the app does.
"""

from peer_program import Answer, Event, emit, notify, serve

PAYLOAD, RSSI, SHARED, IMMEDIATE = 1, 2, 3, 4
INVALID_LENGTH = 0x0D  # the ATT error
NOTIFY_SECONDS = 2


def take_signal(signal: bytes) -> Answer:
    """After its action byte, a signal has 16-bit little-endian numbers: an RSSI, a count of bytes, or both."""

    def number(offset: int, signed: bool = False) -> int:
        return int.from_bytes(signal[offset : offset + 2], "little", signed=signed)

    if not signal:
        return {}
    action = signal[0]
    if action == RSSI and len(signal) >= 3:
        return emit("rssi", rssi=number(1, signed=True))
    if action in (PAYLOAD, IMMEDIATE) and len(signal) == 3 + number(1):
        return emit("payload" if action == PAYLOAD else "immediate", value=signal[3:].hex())
    if action == SHARED and len(signal) == 5 + number(3):
        return emit("shared", rssi=number(1, signed=True), value=signal[5:].hex())
    return {"error": INVALID_LENGTH}


class Peer:
    def __init__(self) -> None:
        self.notify_at: float | None = None

    def answer(self, event: Event) -> Answer:
        match event["event"]:
            case "written":
                return take_signal(bytes.fromhex(event["value"])) | self.restart_timer(event["time"])
            case "read" | "subscribed":
                return self.restart_timer(event["time"])
            case "told" if event["name"] == "message":
                return notify("signal", b"")
            case "woken" if self.notify_at is not None:
                if (left := self.notify_at - event["time"]) > 0.001:
                    return {"wake": left}
                self.notify_at = None
                return notify("signal", b"")
        return {}

    def restart_timer(self, now: float) -> Answer:
        """The notification comes 2 s after the last request, so a busy phone gets none."""
        is_waiting = self.notify_at is not None
        self.notify_at = now + NOTIFY_SECONDS
        return {} if is_waiting else {"wake": NOTIFY_SECONDS}


if __name__ == "__main__":
    serve(Peer().answer)
