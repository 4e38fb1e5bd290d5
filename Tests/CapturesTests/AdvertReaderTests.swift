import Adverts
import Basics
import Testing

@testable import Captures

/// The files that each format makes of some packets, a tenth of a second apart.
enum Container: CaseIterable {
  case btsnoop, btsnoopBare, btmon, packetLoggerBig, packetLoggerLittle, pcapH4, pcapDirection, pcapMonitor

  func file(_ events: [Bytes]) -> Bytes {
    switch self {
    case .btsnoop: Self.snoop(1002, flags: 3, events.map { [4] + $0 })
    case .btsnoopBare: Self.snoop(1001, flags: 3, events)
    case .btmon: Self.snoop(2001, flags: 0x0001_0003, events)
    case .packetLoggerBig: Self.packetLogger(events, \.bigEndianBytes)
    case .packetLoggerLittle: Self.packetLogger(events, \.littleEndianBytes)
    case .pcapH4: Self.pcap(187, events.map { [4] + $0 })
    case .pcapDirection: Self.pcap(201, events.map { [0, 0, 0, 1, 4] + $0 })
    case .pcapMonitor: Self.pcap(254, events.map { [0, 0, 0, 3] + $0 })
    }
  }

  static func snoop(_ link: UInt32, flags: UInt32, _ packets: [Bytes], stamps: [Int]? = nil) -> Bytes {
    var file = Bytes("btsnoop\0".utf8) + [1, link].flatMap(\.bigEndianBytes)
    for (index, packet) in packets.enumerated() {
      file += [UInt32(packet.count), UInt32(packet.count), flags, 0].flatMap(\.bigEndianBytes)
      file += (0x00E2_97F0_0000_0000 + (stamps?[index] ?? index * 100) * 1000).bigEndianBytes + packet
    }
    return file
  }

  static func packetLogger(_ events: [Bytes], _ order: (UInt32) -> Bytes) -> Bytes {
    events.enumerated().flatMap { index, event in
      [UInt32(event.count + 9), 1_700_000_000, UInt32(index * 100_000)].flatMap(order) + [1] + event
    }
  }

  static func pcap(_ link: UInt32, _ packets: [Bytes]) -> Bytes {
    var file = [0xA1B2_C3D4, 0x0004_0002, 0, 0, 65535, link].flatMap(\.littleEndianBytes)
    for (index, packet) in packets.enumerated() {
      let size = UInt32(packet.count)
      file += [1_700_000_000, UInt32(index * 100_000), size, size].flatMap(\.littleEndianBytes) + packet
    }
    return file
  }
}

func read(_ file: Bytes) throws -> (adverts: [RecordedAdvert], warnings: [String]) {
  try withScratchFile(file) { path in
    let reader = try AdvertReader(path: path)
    var adverts: [RecordedAdvert] = []
    while let advert = try reader.next() { adverts.append(advert) }
    return (adverts, reader.warnings.map { String($0.dropFirst(path.count + 2)) })
  }
}

private let tag = Address(value: 0xC605_0403_0201, isRandom: true)
private let resetDone = hex("0e04 01 030c 00")
private let pair = hex("3e1b 02 02  00 01 0102030405c6 03 020106 c8  04 01 0102030405c6 02 0109 c7")
private let single = hex("3e0d 02 01  03 00 0102030405c6 01 00 7f")

private func extendedReport(type: String, data: String) -> Bytes {
  let body =
    hex("0d 01 \(type) 01 0102030405c6 03 03 05 7f ba 0000 00 000000000000") + [UInt8(data.count / 2)]
  return [0x3E, UInt8(body.count + data.count / 2)] + body + hex(data)
}

private let onAir = [
  "40 09 0102030405c6 020106", "c3 0c 111111111111 0102030405c6", "44 08 0102030405c6 0109",
].map { hex("d6be898e \($0) 000000") }

@Suite struct AdvertReaderTests {
  private let expected = [
    RecordedAdvert(address: tag, data: [2, 1, 6], isConnectable: true, isScannable: true, rssi: -56),
    RecordedAdvert(address: tag, data: [1, 9], isScanResponse: true, isScannable: true, rssi: -57),
    RecordedAdvert(at: .milliseconds(200), address: Address(value: tag.value, isRandom: false), data: [0]),
  ]

  @Test(arguments: Container.allCases) func readsEveryHCILog(container: Container) throws {
    let (adverts, warnings) = try read(container.file([resetDone, pair, resetDone, single]))
    #expect(adverts == expected)
    #expect(warnings == [])
  }

  @Test(arguments: Container.allCases) func aCutFileGivesWhatItHasWithAWarning(container: Container) throws {
    let whole = container.file([pair, single])
    for size in container.file([pair]).count + 1..<whole.count {
      let (adverts, warnings) = try read(Bytes(whole.prefix(size)))
      #expect(adverts == Array(expected.prefix(2)))
      #expect(warnings == ["only its first 1 frame can be read: it is cut short"])
    }
  }

  @Test func joinsThePartsOfAnExtendedReport() throws {
    let parts = [("2100", "0516"), ("2100", "aabb"), ("0100", "ccdd"), ("2100", "01")]
    let (adverts, warnings) = try read(Container.btsnoop.file(parts.map(extendedReport)))
    let joined = RecordedAdvert(
      address: tag, data: hex("0516aabbccdd"), isConnectable: true, isExtended: true, isCoded: true, rssi: -70
    )
    #expect(adverts == [joined])
    #expect(warnings == ["left out 1 advertisement: extended, and not heard to the end"])
  }

  @Test(
    arguments: [
      (192, "0000 1800 93000000 3675 0c00 00 6209 00 00000000 e8dcee3c", nil),
      (192, "0000 0800 fb000000", nil),
      (251, "", nil), (256, "00 c4 80 00 d6be898e 130c", -60),
      (272, "00 2000 03 0100 02 0a 01 25 3c 0000 00000000", -60),
      (272, "00 0620 01 0100 06 0a 01 25 3c 0000 00000000", -60),
    ] as [(UInt32, String, Int?)])
  func readsEverySniffer(link: UInt32, header: String, rssi: Int?) throws {
    let inConnection = hex("11223344 02 07 03000400 0a0100 000000")
    let (adverts, warnings) = try read(
      Container.pcap(link, (onAir + [inConnection]).map { hex(header) + $0 }))
    var wanted = Array(expected.prefix(2))
    (wanted[0].rssi, wanted[1].rssi, wanted[1].at) = (rssi, rssi, .milliseconds(200))
    #expect(adverts == wanted)
    #expect(warnings == [])
  }

  @Test func followsAChainOnTheCodedPHYAndLeavesOutABadCRC() throws {
    let packets = [
      "138c d6be898e 00 47 0d 0c 19 0102030405c6 3412 010203",
      "938c d6be898e 00 07 09 06 18 3412 010203 0516",
      "939c d6be898e 00 07 08 03 08 3412 aabbccdd",
      "1304 d6be898e 40 09 0102030405c6 020107",
      "938c d6be898e 00 07 05 03 08 9999 00",
      "93bc d6be898e 00 47 0a 07 01 0102030405c6 0109",
    ]
    let (adverts, warnings) = try read(
      Container.pcap(256, packets.map { hex("05c48000d6be898e \($0) 000000") }))
    #expect(adverts.map(\.data.hex) == ["0516aabbccdd", "0109"])
    #expect(adverts.map(\.isScanResponse) == [false, true])
    #expect(adverts.allSatisfy { $0.address == tag && $0.isExtended && $0.isCoded })
    #expect(
      warnings == [
        "left out 1 advertisement: received with a bad CRC",
        "left out 1 advertisement: extended, with no address heard",
      ])
  }

  /// tshark accepts this CRC, and no other.
  @Test(
    arguments: [(192, "0000 0800 93000000"), (251, ""), (256, "00 c4 80 00 d6be898e 3700")]
      as [(UInt32, String)])
  func checksTheCRCWhereTheSnifferDidNot(link: UInt32, header: String) throws {
    let pdu = hex("40 09 0102030405c6 020106 7c97eb")
    let flipped = (16..<pdu.count * 8).map { bit in
      var copy = pdu
      copy[bit / 8] ^= 1 << (bit % 8)
      return copy
    }
    let (adverts, warnings) = try read(
      Container.pcap(link, ([pdu] + flipped).map { hex("\(header) d6be898e") + $0 }))
    #expect(adverts.map(\.address) == [tag])
    #expect(warnings == ["left out 96 advertisements: received with a bad CRC"])
  }

  @Test func readsABigEndianPcapngWithItsOwnClockUnits() throws {
    func block(_ type: UInt32, _ body: Bytes) -> Bytes {
      let padded = body + Bytes(repeating: 0, count: -body.count & 3)
      let size = UInt32(padded.count + 12).bigEndianBytes
      return type.bigEndianBytes + size + padded + size
    }
    func packet(on interface: UInt32, ticks: UInt32, _ bytes: Bytes) -> Bytes {
      block(
        6, [interface, 0, ticks, UInt32(bytes.count), UInt32(bytes.count)].flatMap(\.bigEndianBytes) + bytes)
    }
    // Ethernet; a sniffer that counts in 1/1024 s; and one that counts milliseconds, from 2 s later.
    let interfaces =
      ["0001 0000 00000000", "00fb 0000 00000000 0009 0001 8a000000"]
      + ["00fb 0000 00000000 0009 0001 03000000 000e 0008 0000000000000002 0000 0000"]
    let blocks: [Bytes] =
      [block(0x0A0D_0D0A, hex("1a2b3c4d 0001 0000 ffffffffffffffff"))] + interfaces.map { block(1, hex($0)) }
      + [
        packet(on: 0, ticks: 0, Bytes(repeating: 0, count: 200_000)), packet(on: 1, ticks: 512, onAir[0]),
        packet(on: 2, ticks: 250, onAir[0]), block(3, hex("00000001 00")),
      ]
    let (adverts, warnings) = try read(Bytes(blocks.joined()))
    #expect(adverts.map(\.at) == [.zero, .milliseconds(1750)])
    #expect(warnings == [])
    #expect(
      try read(Bytes(blocks.joined().dropLast(25))).warnings.first?.hasSuffix("it is cut short") == true)
  }

  @Test func timeNeverGoesBack() throws {
    let stamps = [9000, 9100, 9090, 9200, 50, 150]
    let (adverts, warnings) = try read(
      Container.snoop(1001, flags: 3, stamps.map { _ in single }, stamps: stamps))
    #expect(adverts.map(\.at) == [0, 100, 100, 200, 200, 300].map(TimeSpan.milliseconds))
    #expect(warnings == ["its clock goes back 1 time; the order is kept"])
  }

  @Test(
    arguments: [
      ([], "is empty"), (Bytes("plan: smoke\nroles: {}\n".utf8), "is not a capture"),
      (hex("1f8b0800"), "compressed"),
      (Container.pcap(1, []), "has link type 1;"), (Container.snoop(1004, flags: 0, []), "type 1004"),
      (Container.btmon.file([resetDone]), "has no advertisements in its 1 frame"),
      (Bytes("btsnoop\0".utf8), "cut short"), (hex("0a0d0d0a00"), "cannot read"),
    ] as [(Bytes, String)])
  func saysWhatIsWrongWithAFile(file: Bytes, cause: String) {
    let error = #expect(throws: InputError.self) { try read(file) }
    #expect(error?.description.contains(cause) == true)
    #expect(error?.description.contains("capture-") == true)
  }
}
