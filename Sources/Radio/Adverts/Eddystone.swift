import Basics

/// One Eddystone frame. `power` is the signal at 0 m.
package enum Eddystone: Equatable, Sendable {
  case uid(namespace: Bytes, instance: Bytes, power: Int8)
  /// The scheme byte and the rest, from `compress`.
  case url(Bytes, power: Int8)
  /// `temperature` is in 256ths of a degree Celsius, `uptime` in tenths of a second.
  case tlm(millivolts: UInt16, temperature: Int16, count: UInt32, uptime: UInt32)
  /// The beacon's counter was zero at `epoch`, and the identifier changes every 2^`exponent` seconds.
  case eid(key: Bytes, exponent: UInt8, epoch: UnixTime, power: Int8)

  package static let service = BluetoothUUID(0xFEAA)
  private static let schemes = ["http://www.", "https://www.", "http://", "https://"]
  private static let domains = [".com", ".org", ".edu", ".net", ".info", ".biz", ".gov"]
  private static let expansions = domains.map { $0 + "/" } + domains

  package func frame(at time: UnixTime) -> Bytes {
    switch self {
    case .uid(let namespace, let instance, let power):
      return [0x00, UInt8(bitPattern: power)] + namespace + instance + [0, 0]
    case .url(let url, let power):
      return [0x10, UInt8(bitPattern: power)] + url
    case .tlm(let millivolts, let temperature, let count, let uptime):
      let numbers = [
        millivolts.bigEndianBytes, temperature.bigEndianBytes, count.bigEndianBytes, uptime.bigEndianBytes,
      ]
      return [0x20, 0] + numbers.joined()
    case .eid(let key, let exponent, let epoch, let power):
      let counter = UInt32(truncatingIfNeeded: (time - epoch).nanoseconds / 1_000_000_000)
      let padding = Bytes(repeating: 0, count: 11)
      let temporary = Crypto.aes(key: key, block: padding + [0xFF, 0, 0] + counter.bigEndianBytes[..<2])
      let window = ((counter >> exponent) << exponent).bigEndianBytes
      return [0x30, UInt8(bitPattern: power)]
        + Crypto.aes(key: temporary, block: padding + [exponent] + window)[..<8]
    }
  }

  package static func compress(_ url: String) throws(InputError) -> Bytes {
    guard let scheme = schemes.firstIndex(where: { url.utf8.starts(with: $0.utf8) }) else {
      throw InputError("\(url.quoted) must begin with http:// or https://")
    }
    var rest = Bytes(url.utf8).dropFirst(schemes[scheme].count)
    var body = Bytes()
    while let byte = rest.first {
      guard (0x21...0x7E).contains(byte) else {
        throw InputError("\(url.quoted) may hold only ASCII, with no spaces")
      }
      let code = expansions.firstIndex { rest.starts(with: $0.utf8) }
      body.append(code.map(UInt8.init) ?? byte)
      rest = rest.dropFirst(code.map { expansions[$0].count } ?? 1)
    }
    guard (1...17).contains(body.count) else {
      throw InputError("\(url.quoted) takes \(body.count) bytes after its scheme; Eddystone holds 1 to 17")
    }
    return [UInt8(scheme)] + body
  }

  /// The kind of a frame and what it says; nil for one that is not known.
  static func decode(_ frame: Bytes) throws(ByteReader.Truncated) -> (kind: String, facts: Facts)? {
    var reader = ByteReader(frame)
    let type = try reader.byte()
    let second = try reader.big(Int8.self)
    switch type {
    case 0x00:
      let (namespace, instance) = (try reader.bytes(10), try reader.bytes(6))
      return ("eddystone-uid", ["namespace": namespace.hex, "instance": instance.hex, "power": "\(second)"])
    case 0x10:
      guard let scheme = schemes.dropFirst(Int(try reader.byte())).first else { return nil }
      let parts = reader.rest().map { expansions.dropFirst(Int($0)).first ?? String(Unicode.Scalar($0)) }
      return ("eddystone-url", ["url": scheme + parts.joined(), "power": "\(second)"])
    case 0x20 where second == 0:
      let (millivolts, temperature) = (try reader.big(UInt16.self), try reader.big(Int16.self))
      let (count, uptime) = (try reader.big(UInt32.self), try reader.big(UInt32.self))
      let facts: Facts = [
        "millivolts": "\(millivolts)", "count": "\(count)",
        "uptime": (Double(uptime) / 10).trimmed(places: 1),
        "celsius": temperature == .min ? nil : (Double(temperature) / 256).trimmed(places: 2),
      ]
      return ("eddystone-tlm", facts)
    case 0x30:
      return ("eddystone-eid", ["eid": try reader.bytes(8).hex, "power": "\(second)"])
    default:
      return nil
    }
  }
}
