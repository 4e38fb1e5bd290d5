import Adverts
import Basics

/// One advertising packet that a controller heard.
package struct AdvertisingReport: Equatable, Sendable {
  package var address: Address
  package var data: Bytes
  package var isScanResponse: Bool
  package var isConnectable: Bool
  package var isScannable: Bool
  package var rssi: Int?
  /// It came in extended PDUs.
  package var isExtended = false
  package var isCoded = false
  /// The rest of its data follows in another report with the same address and `set`.
  package var continues = false
  package var set: UInt8 = 0xFF

  /// Core, Vol 4, Part E, 7.7.65.2 and 7.7.65.13.
  init(from reader: inout ByteReader, extended: Bool) throws(ByteReader.Truncated) {
    let type = extended ? try reader.little(UInt16.self) : UInt16(try reader.byte())
    address = try reader.address()
    let signal: Int8
    if extended {
      (isConnectable, isScannable, isScanResponse) = (type & 1 != 0, type & 2 != 0, type & 8 != 0)
      (isExtended, continues) = (type & 0x10 == 0, type >> 5 & 3 == 1)
      isCoded = try reader.byte() >= 3
      try reader.skip(1)
      set = try reader.byte()
      try reader.skip(1)
      signal = try reader.big()
      try reader.skip(9)
      data = try reader.bytes(Int(try reader.byte()))
    } else {
      (isConnectable, isScannable, isScanResponse) = (type <= 1, [0, 2, 4].contains(type), type == 4)
      data = try reader.bytes(Int(try reader.byte()))
      signal = try reader.big()
    }
    rssi = signal == 127 ? nil : Int(signal)
  }
}
