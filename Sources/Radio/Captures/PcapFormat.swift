import Basics
import CPcap

/// pcap and pcapng, through libpcap.
final class PcapFormat: CaptureFormat {
  private enum Link: Int32, CaseIterable {
    case h4 = 187
    case h4WithDirection = 201
    case air = 251
    case monitor = 254
    case airWithRadioHeader = 256
    case nordic = 272
  }

  private let handle: OpaquePointer
  private let link: Link

  static func recognises(_ start: Bytes) -> Bool {
    [0xA1B2_C3D4, 0xA1B2_3C4D, 0x0A0D_0D0A].contains { (magic: UInt32) in
      start.starts(with: magic.bigEndianBytes) || start.starts(with: magic.littleEndianBytes)
    }
  }

  init(path: String) throws(InputError) {
    var message = [CChar](repeating: 0, count: Int(PCAP_ERRBUF_SIZE))
    // The full path, since libpcap takes "-" for standard input.
    guard let handle = pcap_open_offline(Files.absolute(path), &message) else {
      let cause = String(
        decoding: message.prefix { $0 != 0 }.map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
      throw InputError("cannot read \(path.printable): \(cause.printable)")
    }
    let number = pcap_datalink(handle)
    guard let link = Link(rawValue: number) else {
      pcap_close(handle)
      let known = Link.allCases.map { "\($0.rawValue)" }.joined(separator: ", ")
      throw InputError(
        "\(path.printable) has link type \(number); blerig reads the Bluetooth LE types \(known)")
    }
    self.handle = handle
    self.link = link
  }

  deinit { pcap_close(handle) }

  var name: String { "pcap (link type \(link.rawValue))" }

  func next() throws(Damage) -> Frame? {
    var header: UnsafeMutablePointer<pcap_pkthdr>?
    var start: UnsafePointer<UInt8>?
    let code = pcap_next_ex(handle, &header, &start)
    if code == PCAP_ERROR_BREAK { return nil }
    guard code == 1, let header = header?.pointee else {
      let cause = String(cString: pcap_geterr(handle))
      throw cause.hasPrefix("truncated") ? .cutShort : Damage(cause: cause.printable)
    }
    let bytes = Bytes(UnsafeBufferPointer(start: start, count: Int(header.caplen)))
    return Frame(
      stamp: .seconds(header.ts.tv_sec) + .microseconds(header.ts.tv_usec),
      content: (try? content(of: bytes)) ?? .other,
      adapter: link == .monitor ? bytes.prefix(2).reduce(0) { $0 << 8 | UInt16($1) } : 0)
  }

  private func content(of bytes: Bytes) throws(ByteReader.Truncated) -> Frame.Content {
    var reader = ByteReader(bytes)
    switch link {
    case .h4: return .init(h4: bytes, isReceived: nil)
    case .h4WithDirection:
      let direction = try reader.big(UInt32.self)
      return .init(h4: reader.rest(), isReceived: direction & 1 == 1)
    case .monitor:
      try reader.skip(2)
      return .init(monitorOpcode: try reader.big(), reader.rest())
    case .air: return .air(AirPacket(bytes: bytes))
    case .airWithRadioHeader: return .air(try AirPacket(radioHeader: &reader))
    case .nordic: return try AirPacket(nordicHeader: &reader).map(Frame.Content.air) ?? .other
    }
  }
}
