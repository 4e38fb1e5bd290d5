"""bitchat's packets as the apps make and check them, with OpenSSL's Ed25519.

It shares no code with the shipped peer. Like the apps, it checks a signature against the packet as it would
itself encode it, and not against the bytes that arrived.
"""

import dataclasses
import hashlib
import io
import zlib

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

ANNOUNCE, MESSAGE, REQUEST_SYNC = 0x01, 0x02, 0x21


@dataclasses.dataclass
class Packet:
    kind: int
    ttl: int
    milliseconds: int
    sender: bytes
    payload: bytes
    recipient: bytes = b""
    signature: bytes = b""

    def encode(self, padded=False):
        payload, flags = self.payload, bool(self.recipient) + 2 * bool(self.signature)
        if len(payload) >= 100 and len(set(payload)) / min(len(payload), 256) < 0.9:
            packed = zlib.compress(payload, wbits=-15)
            if len(packed) < len(payload):
                payload, flags = len(payload).to_bytes(2) + packed, flags + 4
        data = bytes([1, self.kind, self.ttl]) + self.milliseconds.to_bytes(8) + bytes([flags])
        data += len(payload).to_bytes(2) + self.sender + self.recipient + payload + self.signature
        missing = min(size for size in (256, 512, 1024, 2048) if size >= len(data) + 16) - len(data)
        return data + bytes([missing]) * missing if padded and missing <= 255 else data

    def for_signing(self, padded=True):
        return dataclasses.replace(self, ttl=0, signature=b"").encode(padded)

    def is_signed_by(self, key, padded=True):
        try:
            Ed25519PublicKey.from_public_bytes(key).verify(self.signature, self.for_signing(padded))
        except (InvalidSignature, ValueError):
            return False
        return True

    def tags(self):
        stream, tags = io.BytesIO(self.payload), {}
        while len(head := stream.read(2)) == 2:
            tags[head[0]] = stream.read(head[1])
        return tags


def decode(data):
    """The first packet and the bytes after it, or None and all the bytes if it is not whole yet."""
    stream = io.BytesIO(data)
    if len(head := stream.read(22)) < 22:
        return None, data
    flags, size = head[11], int.from_bytes(head[12:14])
    assert head[0] == 1 and flags < 4, "the peer has no use for other versions, or for compression"
    sizes = [8 if flags & 1 else 0, size, 64 if flags & 2 else 0]
    if len(data) < 22 + sum(sizes):
        return None, data
    recipient, payload, signature = map(stream.read, sizes)
    packet = Packet(head[1], head[2], int.from_bytes(head[3:11]), head[14:], payload, recipient, signature)
    return packet, stream.read()


class User:
    """An app's keys, and the peers whose announcements it has accepted."""

    def __init__(self, nickname="anon1234", skew=120, pads=True):
        self.nickname, self.skew, self.pads = nickname, skew, pads
        self.key = Ed25519PrivateKey.generate()
        self.noise_key = X25519PrivateKey.generate().public_key().public_bytes_raw()
        self.id = hashlib.sha256(self.noise_key).digest()[:8]
        self.peers = {}  # by id: the nickname and the signing key

    def sign(self, kind, ttl, payload, now, recipient=b""):
        packet = Packet(kind, ttl, int(now * 1000), self.id, payload, recipient)
        return dataclasses.replace(packet, signature=self.key.sign(packet.for_signing()))

    def announcement(self, now):
        values = [self.nickname.encode(), self.noise_key, self.key.public_key().public_bytes_raw()]
        payload = b"".join(bytes([tag, len(value)]) + value for tag, value in enumerate(values, 1))
        return self.sign(ANNOUNCE, 7, payload, now)

    def sync_request(self, peer, now):
        return self.sign(REQUEST_SYNC, 0, bytes.fromhex("010001 07 020004 00000001 030000"), now, peer)

    def accept(self, packet, now):
        """The sender's nickname, or None if the apps would drop the packet."""
        if abs(packet.milliseconds / 1000 - now) > self.skew:
            return None
        known = self.peers.get(packet.sender)
        if packet.kind == ANNOUNCE:
            tags = packet.tags()
            if not tags.keys() >= {1, 2, 3} or hashlib.sha256(tags[2]).digest()[:8] != packet.sender:
                return None
            if known and known[1] != tags[3]:  # the first signing key is pinned
                return None
            known = tags[1].decode(), tags[3]
        if not known or not packet.is_signed_by(known[1], self.pads):
            return None
        self.peers[packet.sender] = known
        return known[0]
