import Basics
import EventLoop
import HCI
import Simulator

/// Talks to a simulated dongle in hex, with none of a real host's care.
@Loop final class RawHost {
  let transport: any Transport
  var packets: [(packet: Packet, at: Instant)] = []
  private let changed = Condition()

  init(_ world: World, _ spelling: String, name: String = "dongle") async throws {
    transport = try await world.port(name, SimulatedDongle(parsing: spelling)).open()
    transport.listen { [self] packet, at in
      packets.append((packet, at))
      changed.signal()
    } lost: { _ in
    }
  }

  func send(_ opcode: UInt16, _ hex: String = "") throws {
    let parameters = try Bytes(hex: hex)
    transport.send(Packet(.command, opcode.littleEndianBytes + [UInt8(parameters.count)] + parameters))
  }

  /// Gives the status.
  @discardableResult
  func command(_ opcode: UInt16, _ hex: String = "") async throws -> UInt8 {
    try send(opcode, hex)
    let answer = try await take { $0.kind == .event && [0x0E, 0x0F].contains($0.bytes[0]) }.packet.bytes
    return answer[answer[0] == 0x0E ? 5 : 2]
  }

  /// The first packet that starts so.
  func next(_ kind: Packet.Kind, _ hex: String) async throws -> (packet: Packet, at: Instant) {
    let start = try Bytes(hex: hex)
    return try await take { $0.kind == kind && $0.bytes.starts(with: start) }
  }

  private func take(_ isIt: (Packet) -> Bool) async throws -> (packet: Packet, at: Instant) {
    try await changed.wait(upTo: .seconds(10)) { packets.contains { isIt($0.packet) } }
    guard let index = packets.firstIndex(where: { isIt($0.packet) }) else { throw RigFault("nothing came") }
    return packets.remove(at: index)
  }

  func unmask() async throws { try await command(0x0C01, "ffffffffffffff3f") }

  /// Connectable, every 100 ms, from C0:00:00:00:00:01.
  func advertise() async throws {
    try await unmask()
    try await command(0x2005, "0100000000c0")
    try await command(0x2006, "a000 a000 00 01 00 000000000000 07 00")
    try await command(0x2008, "03 020106" + String(repeating: "00", count: 28))
    try await command(0x200A, "01")
  }

  /// To that advertiser, or another, at 30 ms with a timeout of 720 ms.
  func connect(to address: String = "0100000000c0") async throws {
    try await unmask()
    try await command(0x200D, "1000 1000 00 01 \(address) 00 1800 1800 0000 4800 0000 0000")
    _ = try await next(.event, "3e13 01 00")
  }
}
