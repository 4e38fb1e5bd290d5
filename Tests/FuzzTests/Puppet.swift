import Adverts
import Basics
import EventLoop
import HCI
import Host
import Roles
import YAML

/// A dongle that agrees to every command, and passes on to a real role whatever a target makes up.
@Loop final class Puppet: Transport {
  nonisolated static let connection = "3e13 01 00 010e 01 01 665544332211 1800 0000 4800 00"

  /// What follows the opcode in Command Complete.
  var answers: [Bytes: Bytes] = [
    hex("0110"): hex("00 09 bb22 09 0a00 bb22"), hex("0910"): hex("00 1371da7d1a00"),
    hex("0320"): hex("00 0100000000000000"), hex("0220"): hex("00 1b00 08"), hex("3b20"): hex("00 04"),
    hex("3a20"): hex("00 7206"),
  ]
  /// The newest L2CAP payload from the host, by its first byte.
  private(set) var said: [UInt8: Bytes] = [:]
  private(set) var outcomes: Set<String> = []
  private(set) var faults: [RigFault] = []
  private var deliver: (@Loop (Packet, Instant) -> Void)?
  private var frame = Bytes()

  nonisolated static func role(_ yaml: String) throws -> RoleSpec {
    let problems = Problems()
    let node = Node(parsing: yaml, file: "role", problems: problems)
    guard let spec = RoleSpec(Field(node, name: "role", problems: problems)) else {
      throw Broken(rule: "\(problems.all)")
    }
    return spec
  }

  /// Plays the role around `body`. Unless the dongle itself misbehaves, a rig fault breaks the rules.
  nonisolated static func play(
    _ spec: RoleSpec, answers: [Bytes: Bytes] = [:], mayFault: Bool = false,
    _ body: @escaping @Loop (Puppet, Player) async throws -> Void
  ) throws -> [String] {
    try Loop.run(.virtual) {
      let (puppet, start) = (Puppet(), Loop.now)
      puppet.answers.merge(answers) { $1 }
      do { try await puppet.play(spec, body) } catch let fault as RigFault { puppet.faults.append(fault) }
      try await Loop.sleep(for: .milliseconds(10))
      try require(mayFault || puppet.faults.isEmpty, "a peer caused a rig fault: \(puppet.faults)")
      try require(Loop.now - start < .hours(1), "the role took \(Loop.now - start)")
      return puppet.outcomes.sorted() + puppet.faults.map { gist("\($0)") }
    }
  }

  private func play(_ spec: RoleSpec, _ body: @Loop (Puppet, Player) async throws -> Void) async throws {
    let controller = try await Controller.open(self)
    controller.onFault = { self.faults.append($0) }
    let context = RoleContext(
      payloads: SeededRandom(seed: 1), addresses: SeededRandom(seed: 2), bondFolder: nil,
      emit: { self.outcomes.insert($0.name + gist($0.fields["text"] ?? $0.fields["sink"] ?? "")) },
      fault: { self.faults.append($0) })
    let player = Player(spec, on: controller, context: context)
    let result = await Result(running: {
      guard spec.shortfall(on: controller.capabilities) == nil else { return }
      _ = try await player.start()
      try await body(self, player)
    })
    await player.finish()
    await controller.close()
    try result.get()
  }

  func listen(packet: @escaping @Loop (Packet, Instant) -> Void, lost: @escaping @Loop (RigFault) -> Void) {
    deliver = packet
  }

  func send(_ packet: Packet) {
    let head = Bytes(packet.bytes.prefix(2))
    var events = [[0x0E, 4, 1] + head + answers[head, default: [0]]]
    if packet.kind == .acl {
      events = [[0x13, 5, 1, head[0], head[1] & 0x0F, 1, 0]]
      frame = (head[1] & 0x10 == 0 ? [] : frame) + packet.bytes[4...]
      if frame.count > 4 {
        said[frame[4]] = Bytes(frame[5...])
        let isRefusal = frame[2...4] == [4, 0, 1] || frame[2...4] == [6, 0, 5]
        outcomes.insert((frame[2...4] + (isRefusal ? frame.suffix(1) : [])).hex)
      }
    } else if head == [0x06, 0x04] {
      events.append([0x05, 4, 0] + packet.bytes[3...4] + [0x16])
    } else if head == [0x0E, 0x20] {
      events.append([0x3E, 19, 1, 2])
    }
    Loop.after(.microseconds(100)) { for event in events { self.deliver?(Packet(.event, event), Loop.now) } }
  }

  func close() async { deliver = nil }

  /// Each of these gives the host a moment to answer.
  func give(_ packet: Packet) async throws {
    deliver?(packet, Loop.now)
    try await Loop.sleep(for: .milliseconds(5))
  }

  func give(event: String) async throws { try await give(Packet(.event, hex(event))) }

  func give(fragment: Bytes, isFirst: Bool) async throws {
    let header = [0x01, isFirst ? 0x2E : 0x1E] + UInt16(fragment.count).littleEndianBytes
    try await give(Packet(.acl, header + fragment))
  }

  func give(_ payload: Bytes, channel: UInt8) async throws {
    try await give(fragment: UInt16(payload.count).littleEndianBytes + [channel, 0] + payload, isFirst: true)
  }
}
