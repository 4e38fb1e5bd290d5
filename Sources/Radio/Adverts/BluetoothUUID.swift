import Basics

/// A UUID of 16, 32 or 128 bits. Two are equal when they stand for the same 128 bits.
package struct BluetoothUUID: Hashable, Sendable, CustomStringConvertible {
  /// 2, 4 or 16 bytes in written order, the reverse of their order on the air.
  package let written: Bytes
  /// All 16 bytes, in written order.
  package let full: Bytes

  private static let baseTail: Bytes = [0, 0, 0x10, 0, 0x80, 0, 0, 0x80, 0x5F, 0x9B, 0x34, 0xFB]

  package init?(written: Bytes) {
    guard [2, 4, 16].contains(written.count) else { return nil }
    self.written = written
    full =
      written.count == 16 ? written : Bytes(repeating: 0, count: 4 - written.count) + written + Self.baseTail
  }

  package init?(wire: Bytes) { self.init(written: wire.reversed()) }

  package init(_ short: UInt16) {
    written = short.bigEndianBytes
    full = [0, 0] + written + Self.baseTail
  }

  /// In any case, with or without dashes or braces, or as `0x180D`.
  package init(parsing text: String) throws(InputError) {
    let bytes = try? Bytes(hex: text.filter { $0 != "{" && $0 != "}" })
    guard let uuid = bytes.flatMap(BluetoothUUID.init(written:)) else {
      throw InputError("\(text.quoted) is not a UUID, which has 4, 8 or 32 hex digits")
    }
    self = uuid
  }

  /// As written, least significant byte first.
  package var wire: Bytes { written.reversed() }

  /// The 16-bit form, if it has one.
  package var short: UInt16? {
    full.starts(with: [0, 0]) && full[4...].elementsEqual(Self.baseTail)
      ? UInt16(full[2]) << 8 | UInt16(full[3]) : nil
  }

  package var description: String {
    written.hex(ten: "A", separator: "-") { (4...10).contains($0) && $0.isMultiple(of: 2) }
  }

  package static func == (left: Self, right: Self) -> Bool { left.full == right.full }
  package func hash(into hasher: inout Hasher) { hasher.combine(full) }
}
