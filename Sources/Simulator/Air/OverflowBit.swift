import Adverts
import Basics

/// The bit, 0 to 127, that a backgrounded iPhone sets for a service: the low seven bits of a CRC-8 with
/// polynomial 0x09 over the UUID in written order.
func overflowBit(of uuid: BluetoothUUID) -> Int {
  // iOS pads a 32-bit UUID with zeros, where a 16-bit one gets the Bluetooth base.
  let bytes = uuid.written.count == 4 ? uuid.written + Bytes(repeating: 0, count: 12) : uuid.full
  var register: UInt8 = 0
  for byte in bytes {
    register ^= byte
    for _ in 0..<8 { register = register << 1 ^ (register & 0x80 == 0 ? 0 : 0x09) }
  }
  return Int(register & 0x7F)
}
