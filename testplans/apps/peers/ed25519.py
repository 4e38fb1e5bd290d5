"""Ed25519 signatures (RFC 8032), which Python's standard library lacks.

This is for a test peer's throw-away keys. It does not run in constant time, so keep real keys away from it.
"""

import hashlib

PRIME = 2**255 - 19
ORDER = 2**252 + 27742317777372353535851937790883648493
CURVE_D = -121665 * pow(121666, -1, PRIME) % PRIME

# Projective coordinates: (X, Y, Z) stands for the point (X/Z, Y/Z), which saves a division in each sum.
Point = tuple[int, int, int]


def add(first: Point, second: Point) -> Point:
    (x1, y1, z1), (x2, y2, z2) = first, second
    xx, yy, zz = x1 * x2 % PRIME, y1 * y2 % PRIME, z1 * z2 % PRIME
    product = CURVE_D * xx * yy % PRIME
    below_x, below_y = (zz * zz + product) % PRIME, (zz * zz - product) % PRIME
    return (
        zz * (x1 * y2 + x2 * y1) * below_y % PRIME,
        zz * (xx + yy) * below_x % PRIME,
        below_x * below_y % PRIME,
    )


def multiply(point: Point, scalar: int) -> Point:
    total = (0, 1, 1)
    for bit in f"{scalar:b}":
        total = add(total, total)
        if bit == "1":
            total = add(total, point)
    return total


def encode(point: Point) -> bytes:
    inverse = pow(point[2], -1, PRIME)
    x, y = point[0] * inverse % PRIME, point[1] * inverse % PRIME
    return (y | x % 2 << 255).to_bytes(32, "little")


def decode(data: bytes) -> Point:
    """Raises ValueError if the bytes name no point of the curve."""
    is_odd, y = divmod(int.from_bytes(data, "little"), 2**255)
    square = (y * y - 1) * pow(CURVE_D * y * y + 1, -1, PRIME) % PRIME
    root = pow(square, (PRIME + 3) // 8, PRIME)
    other_root = root * pow(2, (PRIME - 1) // 4, PRIME) % PRIME
    for x in (root, -root % PRIME, other_root, -other_root % PRIME):
        if len(data) == 32 and y < PRIME and x * x % PRIME == square and x % 2 == is_odd:
            return x, y, 1
    raise ValueError("not a point of the curve")


BASE = decode((4 * pow(5, -1, PRIME) % PRIME).to_bytes(32, "little"))


def hash_to_scalar(data: bytes) -> int:
    return int.from_bytes(hashlib.sha512(data).digest(), "little") % ORDER


class SigningKey:
    def __init__(self, seed: bytes) -> None:
        digest = hashlib.sha512(seed).digest()
        self.scalar = int.from_bytes(digest[:32], "little") % 2**254 // 8 * 8 + 2**254
        self.nonce_key = digest[32:]
        self.public = encode(multiply(BASE, self.scalar))

    def sign(self, message: bytes) -> bytes:
        nonce = hash_to_scalar(self.nonce_key + message)
        commitment = encode(multiply(BASE, nonce))
        proof = (nonce + hash_to_scalar(commitment + self.public + message) * self.scalar) % ORDER
        return commitment + proof.to_bytes(32, "little")


def is_signed(message: bytes, signature: bytes, public: bytes) -> bool:
    commitment, proof = signature[:32], int.from_bytes(signature[32:], "little")
    if len(signature) != 64 or proof >= ORDER:
        return False
    try:
        expected = add(
            decode(commitment), multiply(decode(public), hash_to_scalar(commitment + public + message))
        )
    except ValueError:
        return False
    return encode(multiply(BASE, proof)) == encode(expected)
