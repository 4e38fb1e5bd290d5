import Adverts
import Basics

/// A link-layer packet that a sniffer heard, with what the sniffer knew about it.
struct AirPacket {
  /// From the access address on.
  var bytes: Bytes
  var rssi: Int?
  var isCoded = false
  /// What the sniffer says of the CRC. Nil if it did not check.
  var passedCRC: Bool?
  /// `AUX_SCAN_RSP`, which nothing in the packet itself tells from an advertisement.
  var isAuxiliaryResponse = false
}

extension AirPacket {
  /// LINKTYPE_BLUETOOTH_LE_LL_WITH_PHDR.
  init(radioHeader reader: inout ByteReader) throws(ByteReader.Truncated) {
    try reader.skip(1)
    let signal = try reader.big(Int8.self)
    try reader.skip(6)
    let flags = try reader.little(UInt16.self)
    self.init(
      bytes: reader.rest(), rssi: flags & 2 == 0 ? nil : Int(signal), isCoded: flags >> 14 == 2,
      passedCRC: flags & 0x0400 == 0 ? nil : flags & 0x0800 != 0,
      isAuxiliaryResponse: flags >> 7 & 7 == 1 && flags >> 12 & 3 == 3)
  }

  /// LINKTYPE_NORDIC_BLE, from the nRF Sniffer. Nil for its messages about itself.
  init?(nordicHeader reader: inout ByteReader) throws(ByteReader.Truncated) {
    try reader.skip(3)
    let version = try reader.byte()
    try reader.skip(2)
    guard try reader.byte() == (version < 3 ? 6 : 2) else { return nil }
    let (size, flags, channel) = (Int(try reader.byte()), try reader.byte(), try reader.byte())
    let loss = try reader.byte()
    try reader.skip(size - 4)
    self.init(
      bytes: reader.rest(), rssi: -Int(loss), isCoded: flags >> 4 & 7 == 2, passedCRC: flags & 1 == 1,
      isAuxiliaryResponse: version >= 3 && channel < 37 && flags >> 1 & 3 == 3)
  }
}

/// An advertising-channel PDU (Core, Vol 6, Part B, 2.3).
enum AdvertisingPDU {
  struct Extended {
    var address: Address?
    /// `ADI`, which ties the PDUs of one advertisement together.
    var dataID: UInt16?
    var continues = false
    var isConnectable = false
    var isScannable = false
    var data = Bytes()
  }

  case legacy(RecordedAdvert)
  case extended(Extended)
  case failedCRC
  /// A request, or a packet of a connection.
  case other

  private static let accessAddress: UInt32 = 0x8E89_BED6

  /// The three bytes that follow a PDU on an advertising channel (Core, Vol 6, Part B, 3.1.1). Bits go on the air
  /// lowest first, so the polynomial 0x00065B and the starting value 0x555555 are mirrored here.
  static func crc(of pdu: Bytes) -> Bytes {
    var state: UInt32 = 0xAA_AAAA
    for byte in pdu {
      state ^= UInt32(byte)
      for _ in 0..<8 { state = state >> 1 ^ (state & 1 == 1 ? 0xDA_6000 : 0) }
    }
    return Bytes(state.littleEndianBytes.prefix(3))
  }

  init(_ packet: AirPacket) throws(ByteReader.Truncated) {
    var reader = ByteReader(packet.bytes)
    self = .other
    guard try reader.little() == Self.accessAddress else { return }
    // The coding indicator.
    if packet.isCoded { try reader.skip(1) }
    let header = try reader.byte()
    let (type, isRandom) = (header & 15, header & 0x40 != 0)
    guard [0, 1, 2, 4, 6, 7].contains(type) else { return }
    self = .failedCRC
    if packet.passedCRC == false { return }
    let body = try reader.bytes(Int(try reader.byte()))
    // Some sniffers keep no CRC, or write zeros in its place.
    if packet.passedCRC == nil, let crc = try? reader.bytes(3), crc != [0, 0, 0] {
      guard crc == Self.crc(of: [header, UInt8(body.count)] + body) else { return }
    }
    var payload = ByteReader(body)
    if type == 7 {
      self = .extended(try Extended(from: &payload, isRandom: isRandom))
      return
    }
    let address = Address(wire: try payload.bytes(6), isRandom: isRandom)
    // What follows in a directed one is its target.
    self = .legacy(
      RecordedAdvert(
        address: address, data: type == 1 ? [] : payload.rest(), isScanResponse: type == 4,
        isConnectable: type <= 1, isScannable: [0, 4, 6].contains(type), rssi: packet.rssi))
  }
}

extension AdvertisingPDU.Extended {
  fileprivate init(from payload: inout ByteReader, isRandom: Bool) throws(ByteReader.Truncated) {
    let first = try payload.byte()
    var header = ByteReader(try payload.bytes(Int(first & 0x3F)))
    let present = header.isEmpty ? 0 : try header.byte()
    if present & 1 != 0 { address = Address(wire: try header.bytes(6), isRandom: isRandom) }
    try header.skip((present & 2 == 0 ? 0 : 6) + (present & 4 == 0 ? 0 : 1))
    if present & 8 != 0 { dataID = try header.little(UInt16.self) }
    (continues, isConnectable, isScannable) = (present & 0x10 != 0, first >> 6 == 1, first >> 6 == 2)
    data = payload.rest()
  }
}
