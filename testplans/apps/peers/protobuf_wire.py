"""The little of Protocol Buffers' wire format that a Meshtastic radio needs."""

VARINT, FIXED_64, BYTES, FIXED_32 = 0, 1, 2, 5


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def number(field: int, value: int) -> bytes:
    """An unsigned number, a Boolean or an enumeration."""
    return varint(field << 3 | VARINT) + varint(value)


def fixed32(field: int, value: int) -> bytes:
    return varint(field << 3 | FIXED_32) + value.to_bytes(4, "little")


def nested(field: int, *parts: bytes) -> bytes:
    """A message made of these fields, or plain bytes or text."""
    content = b"".join(parts)
    return varint(field << 3 | BYTES) + varint(len(content)) + content


class Message:
    """The fields of a message, by their numbers. Raises ValueError if the bytes are no message."""

    def __init__(self, data: bytes) -> None:
        self.numbers: dict[int, int] = {}
        self.nested: dict[int, bytes] = {}
        self._rest = data
        while self._rest:
            field, kind = divmod(self._varint(), 8)
            if kind == VARINT:
                self.numbers[field] = self._varint()
            elif kind == BYTES:
                self.nested[field] = self._take(self._varint())
            elif kind in (FIXED_32, FIXED_64):
                self.numbers[field] = int.from_bytes(self._take(4 if kind == FIXED_32 else 8), "little")
            else:
                raise ValueError(f"field {field} has the unknown wire type {kind}")

    def _take(self, count: int) -> bytes:
        if count > len(self._rest):
            raise ValueError("the message is cut short")
        taken, self._rest = self._rest[:count], self._rest[count:]
        return taken

    def _varint(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            (byte,) = self._take(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("a number is longer than 10 bytes")
