import Basics

/// The bit, 0 to 127, that a backgrounded iPhone sets for a service: the low seven bits of a CRC-8 with
/// polynomial 0x09 over the UUID in written order.
package func overflowBit(of uuid: BluetoothUUID) -> Int {
  // iOS pads a 32-bit UUID with zeros, where a 16-bit one gets the Bluetooth base.
  let bytes = uuid.written.count == 4 ? uuid.written + Bytes(repeating: 0, count: 12) : uuid.full
  var register: UInt8 = 0
  for byte in bytes {
    register ^= byte
    for _ in 0..<8 { register = register << 1 ^ (register & 0x80 == 0 ? 0 : 0x09) }
  }
  return Int(register & 0x7F)
}

/// The 128-bit mask that stands in for a backgrounded iPhone's service UUIDs.
package enum Overflow {
  /// It belongs to Apple Watch set-up, and can raise a dialog on an iPhone close by.
  package static let watchSetupBit = 66

  package static func mask(of bits: [Int]) -> Bytes {
    var mask = Bytes(repeating: 0, count: 16)
    for bit in bits where (0..<128).contains(bit) { mask[bit / 8] |= 1 << (bit % 8) }
    return mask
  }

  package static func bits(in mask: Bytes) -> [Int] {
    (0..<mask.count * 8).filter { mask[$0 / 8] >> ($0 % 8) & 1 == 1 }
  }

  /// Another 128-bit UUID with the same bit; always the same one.
  package static func colliding(with uuid: BluetoothUUID) -> BluetoothUUID {
    // The last byte alone takes the CRC through all its values.
    let head = [~uuid.full[0]] + uuid.full[1..<15]
    let candidates = (0...UInt8.max).lazy.compactMap { BluetoothUUID(written: head + [$0]) }
    return candidates.first { overflowBit(of: $0) == overflowBit(of: uuid) } ?? uuid
  }
}
