import Basics
import EventLoop
import Glibc
import HCI
import Testing

@testable import Transports

/// A transport on one end of a socket pair, and what it has delivered.
@Loop private final class Wire {
  let transport: DescriptorTransport
  let far: Int32
  var packets: [Packet] = []
  var faults: [String] = []
  private let changed = Condition()

  init(_ medium: DescriptorTransport.Medium) throws {
    var ends: [Int32] = [0, 0]
    let type = (medium == .userChannel ? SOCK_SEQPACKET : SOCK_STREAM).rawValue | SOCK_NONBLOCK.rawValue
    try systemCall("pair") { socketpair(AF_UNIX, Int32(type), 0, &ends) }
    transport = DescriptorTransport(ends[0], medium: medium)
    far = ends[1]
    transport.listen { packet, _ in
      self.packets.append(packet)
      self.changed.signal()
    } lost: {
      self.faults.append($0.description)
      self.changed.signal()
    }
  }

  func put(_ bytes: Bytes) throws { try Files.writeAll(bytes, to: far, action: "write") }

  func wait(for isMet: () -> Bool) async throws { try await changed.wait(upTo: .seconds(20), for: isMet) }
}

@Suite struct DescriptorTransportTests {
  @Test func packetsBeforeAHangUpArriveAndThenTheLossOnce() throws {
    try Loop.run(.real) {
      let wire = try Wire(.tcp)
      try wire.put([4, 0x10, 1, 7, 4, 0x10])
      close(wire.far)
      try await wire.wait { !wire.faults.isEmpty }
      wire.transport.send(Packet(.command, [3, 0x0C, 0]))
      await wire.transport.close()
      await wire.transport.close()
      #expect(wire.packets == [Packet(.event, [0x10, 1, 7])])
      #expect(wire.faults == ["the other end closed the connection"])
    }
  }

  @Test func aFailedSendIsReportedLaterAndNotFromInside() throws {
    try Loop.run(.real) {
      let wire = try Wire(.userChannel)
      close(wire.far)
      wire.transport.send(Packet(.command, [3, 0x0C, 0]))
      #expect(wire.faults.isEmpty)
      try await wire.wait { !wire.faults.isEmpty }
      #expect(wire.faults == ["the dongle was unplugged"])
      await wire.transport.close()
    }
  }

  @Test func whatDoesNotFitWaitsForRoomInOrder() throws {
    try Loop.run(.real) {
      let wire = try Wire(.tcp)
      let sent = (0..<40).map { Packet(.acl, [$0, 0, 0x00, 0x80] + Bytes(repeating: $0, count: 0x8000)) }
      for packet in sent { wire.transport.send(packet) }
      let echo = DescriptorTransport(wire.far, medium: .tcp)
      echo.listen(packet: { packet, _ in echo.send(packet) }, lost: { _ in })
      try await wire.wait { wire.packets.count == sent.count }
      let isIntact = wire.packets == sent
      #expect(isIntact)
      await wire.transport.close()
      await echo.close()
    }
  }

  @Test func theUserChannelPassesOverDiagnosticsAndShortPackets() throws {
    try Loop.run(.real) {
      let wire = try Wire(.userChannel)
      for message: Bytes in [[0xF0, 1, 2], [4, 0x10, 9, 1], [4, 0x10, 1, 7]] { try wire.put(message) }
      try await wire.wait { !wire.packets.isEmpty || !wire.faults.isEmpty }
      #expect(wire.packets == [Packet(.event, [0x10, 1, 7])])
      await wire.transport.close()
      close(wire.far)
    }
  }

  @Test(arguments: [
    ("serial:/nowhere/tty", "check that the board is plugged in"), ("usb:250-250", "nothing is plugged into"),
    ("hci:250-250", "nothing is plugged into"), ("hci:hci6000", "there is no adapter hci6000"),
  ])
  func aMissingDongleIsARigFaultThatSaysSo(address: String, cause: String) throws {
    try Loop.run(.real) {
      let port = makePort(try PortAddress(parsing: address))
      do {
        _ = try await port.open()
        Issue.record("it opened")
      } catch let fault as RigFault {
        #expect(fault.description.contains(cause))
      }
    }
  }
}
