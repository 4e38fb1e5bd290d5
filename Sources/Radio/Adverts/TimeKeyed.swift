import Basics

/// Lengths of time laid end to end from an origin, which two devices can agree on by their clocks.
package struct TimeWindows: Equatable, Sendable {
  package let length: TimeSpan
  package let origin: UnixTime

  package init(length: TimeSpan, origin: UnixTime = UnixTime(sinceEpoch: .zero)) {
    self.length = max(length, TimeSpan(nanoseconds: 1))
    self.origin = origin
  }

  package func number(at time: UnixTime) -> Int {
    let (whole, part) = (time - origin).nanoseconds.quotientAndRemainder(dividingBy: length.nanoseconds)
    return Int(part < 0 ? whole - 1 : whole)
  }

  package func end(ofWindowAt time: UnixTime) -> UnixTime { origin + length * (number(at: time) + 1) }
}

/// The first `count` bytes, up to 32, of HMAC-SHA256 over the window's number as 64 bits, big-endian.
package func keyedBytes(key: Bytes, window: Int, count: Int) -> Bytes {
  Bytes(Crypto.hmacSHA256(key: key, Int64(window).bigEndianBytes).prefix(count))
}

/// Apple and Google's Exposure Notification.
package enum Exposure {
  package static let service = BluetoothUUID(0xFD6F)
  package static let windows = TimeWindows(length: .minutes(10))

  /// The rolling proximity identifier, then the encrypted metadata. `key` is the temporary exposure key.
  package static func serviceData(key: Bytes, metadata: Bytes, at time: UnixTime) -> Bytes {
    let number = UInt32(truncatingIfNeeded: windows.number(at: time))
    let block = Bytes("EN-RPI".utf8) + Bytes(repeating: 0, count: 6) + number.littleEndianBytes
    let identifier = Crypto.aes(key: Crypto.derivedKey(from: key, info: "EN-RPIK"), block: block)
    // AES-CTR of less than a block, with the identifier as the counter.
    let stream = Crypto.aes(key: Crypto.derivedKey(from: key, info: "EN-AEMK"), block: identifier)
    return identifier + zip(metadata, stream).map { $0 ^ $1 }
  }
}
