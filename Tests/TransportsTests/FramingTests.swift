import Basics
import HCI
import Testing

@testable import Transports

private let resetDone = Packet(.event, [0x0E, 4, 1, 0x03, 0x0C, 0])

extension SeededRandom {
  fileprivate mutating func packet(_ kind: Packet.Kind) -> Packet {
    let size = [0, 1, 14, 30, 60, 255, Int(next() % 256)][Int(next() % 7)]
    let codes: Bytes = [0x05, 0x0E, 0x13, 0x3E, 0x57, 0xFF]
    return kind == .event
      ? Packet(.event, [codes[Int(next() % 6)], UInt8(size)] + bytes(size))
      : Packet(.acl, bytes(2) + UInt16(size * 3).littleEndianBytes + bytes(size * 3))
  }

  /// In pieces of any size up to `longest`, empty ones too.
  fileprivate mutating func cut(_ bytes: Bytes, longest: UInt64) -> [Bytes] {
    var rest = bytes[...]
    var pieces: [Bytes] = []
    while !rest.isEmpty {
      let size = Int(next() % (longest + 1))
      pieces.append(Bytes(rest.prefix(size)))
      rest = rest.dropFirst(size)
    }
    return pieces
  }
}

/// Every way of cutting `bytes` into pieces.
private func allCuts(_ bytes: Bytes) -> [[Bytes]] {
  (0..<1 << (bytes.count - 1)).map { mask in
    var pieces: [Bytes] = [[]]
    for (index, byte) in bytes.enumerated() {
      pieces[pieces.count - 1].append(byte)
      if mask >> index & 1 == 1 { pieces.append([]) }
    }
    return pieces
  }
}

@Suite struct FramingTests {
  @Test func everySplitAndJoinOfUSBEventsGivesTheSamePackets() {
    let sent = [
      resetDone, Packet(.event, [0x10, 1, 0xAA]), Packet(.event, [0xFF, 0]), Packet(.event, [0x1A, 1, 0]),
    ]
    for transfers in allCuts(sent.flatMap(\.bytes)) {
      var streams = USBStreams(eventSize: 16, vendor: 0x0A12)
      let received = transfers.flatMap { streams.packets(inEventTransfer: $0) }
      if received != sent { return #expect(received == sent, "\(transfers)") }
    }
  }

  @Test func everySplitAndJoinOfUSBDataGivesTheSamePackets() {
    let sent = [
      Packet(.acl, [1, 0x20, 2, 0, 7, 8]), Packet(.acl, [1, 0x10, 0, 0]), Packet(.acl, [2, 0x10, 0, 0]),
    ]
    for transfers in allCuts(sent.flatMap(\.bytes)) {
      var streams = USBStreams(eventSize: 16, vendor: 0x0A12)
      _ = streams.packets(inEventTransfer: resetDone.bytes)
      let received = transfers.flatMap { streams.packets(inDataTransfer: $0) }
      if received != sent { return #expect(received == sent, "\(transfers)") }
    }
  }

  @Test(arguments: 0..<40 as Range<UInt64>) func longStreamsSurviveRandomCuts(seed: UInt64) throws {
    var random = SeededRandom(seed: seed)
    let events = [resetDone] + (0..<20).map { _ in random.packet(.event) }
    let data = (0..<10).map { _ in random.packet(.acl) }
    var streams = USBStreams(eventSize: 16, vendor: 0x0A12)
    let eventTransfers = random.cut(events.flatMap(\.bytes), longest: 16)
    #expect(eventTransfers.flatMap { streams.packets(inEventTransfer: $0) } == events)
    #expect(
      random.cut(data.flatMap(\.bytes), longest: 64).flatMap { streams.packets(inDataTransfer: $0) } == data)

    let mixed = (events + data).shuffled(using: &random)
    var framer = Framer()
    var received: [Packet] = []
    for piece in random.cut(mixed.flatMap(\.h4), longest: 300) { try framer.feed(piece, into: &received) }
    #expect(received == mixed)
  }

  @Test func anEarlierHostsLeftoversAreDropped() {
    for transfers in allCuts([0x3E, 0x0E, 4, 0x0E] + resetDone.bytes) {
      var streams = USBStreams(eventSize: 16, vendor: 0x0A12)
      #expect(streams.packets(inDataTransfer: [9, 9, 200]).isEmpty)
      #expect(transfers.flatMap { streams.packets(inEventTransfer: $0) } == [resetDone])
      #expect(streams.packets(inDataTransfer: [1, 0, 0, 0]) == [Packet(.acl, [1, 0, 0, 0])])
    }
  }

  @Test func aResetEndsADataPacketThatItCutShort() {
    var streams = USBStreams(eventSize: 16, vendor: 0x0A12)
    _ = streams.packets(inEventTransfer: resetDone.bytes)
    #expect(streams.packets(inDataTransfer: [1, 0x20, 100, 0, 7]).isEmpty)
    _ = streams.packets(inEventTransfer: resetDone.bytes)
    #expect(streams.packets(inDataTransfer: [2, 0, 0, 0]) == [Packet(.acl, [2, 0, 0, 0])])
  }

  @Test(arguments: [(0x33FA, 0x3E), (0x0A12, 0xC4), (0x0A12, 0)] as [(UInt16, UInt8)])
  func aStrayByteAfterAnEventIsDropped(vendor: UInt16, stray: UInt8) {
    let full = Packet(.event, [0x0E, 14] + Bytes(repeating: 1, count: 14))
    var streams = USBStreams(eventSize: 16, vendor: vendor)
    let transfers = [resetDone.bytes + [stray], full.bytes, [stray], resetDone.bytes]
    #expect(transfers.flatMap { streams.packets(inEventTransfer: $0) } == [resetDone, full, resetDone])
  }

  @Test func aBadTypeByteIsAFaultThatKeepsWhatCameBefore() {
    var framer = Framer()
    var received: [Packet] = []
    #expect(throws: RigFault("the controller sent 0x48 where an H4 packet type belongs")) {
      try framer.feed(resetDone.h4 + Bytes("HTTP".utf8), into: &received)
    }
    #expect(received == [resetDone])
  }

  @Test func noiseNeverPilesUpWhileTheResetIsAwaited() throws {
    var random = SeededRandom(seed: 1)
    var framer = Framer(awaitsReset: true)
    var received: [Packet] = []
    for _ in 0..<200 {
      try framer.feed(random.bytes(100), into: &received)
      #expect(framer.partial.count < 6)
    }
    try framer.feed(resetDone.h4, into: &received)
    #expect(received == [resetDone])
  }
}
