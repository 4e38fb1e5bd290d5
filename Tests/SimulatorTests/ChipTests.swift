import Basics
import EventLoop
import HCI
import Simulator
import Testing

@Suite struct ChipTests {
  static let setParameters = "1300 a00000 a00000 07 01 00 000000000000 00 7f 01 00 01 00 00"

  struct Mistake: Sendable {
    var dongle: String
    var before: [(UInt16, String)] = []
    var command: (UInt16, String)
    var status: UInt8
  }

  @Test(arguments: [
    Mistake(dongle: "legacy", command: (0x2001, "ff00000000000000"), status: 0x12),
    Mistake(dongle: "legacy", command: (0x203B, ""), status: 0x01),
    Mistake(dongle: "legacy", command: (0x2008, "03 020106"), status: 0x12),
    Mistake(dongle: "legacy", command: (0x2006, "2000 2000 03 00 00 000000000000 07 00"), status: 0x12),
    Mistake(dongle: "legacy", before: [(0x200A, "01")], command: (0x2005, "0100000000c0"), status: 0x0C),
    Mistake(dongle: "legacy", before: [(0x200C, "0100")], command: (0x2005, "0100000000c0"), status: 0x0C),
    Mistake(
      dongle: "legacy", before: [(0x200A, "01")], command: (0x2006, "a000 a000 00 00 00 000000000000 07 00"),
      status: 0x0C),
    Mistake(
      dongle: "legacy", before: [(0x2006, "a000 a000 00 01 00 000000000000 07 00")], command: (0x200A, "01"),
      status: 0x12),
    Mistake(dongle: "legacy", command: (0x0406, "0100 13"), status: 0x02),
    Mistake(dongle: "extended", before: [(0x203B, "")], command: (0x200A, "00"), status: 0x0C),
    Mistake(dongle: "extended", before: [(0x200A, "00")], command: (0x203B, ""), status: 0x0C),
    Mistake(dongle: "extended", command: (0x2035, "00 0100000000c0"), status: 0x42),
    Mistake(
      dongle: "extended sets=1", before: [(0x2036, "00" + setParameters)],
      command: (0x2036, "01" + setParameters), status: 0x07),
    Mistake(
      dongle: "extended",
      before: [(0x2036, "00" + setParameters), (0x2035, "00 0100000000c0"), (0x2039, "01 01 00 0000 00")],
      command: (0x2035, "00 0200000000c0"), status: 0x0C),
  ])
  func refusesAndReports(_ mistake: Mistake) throws {
    try Loop.run(.virtual) {
      let world = World(seed: 1)
      let host = try await RawHost(world, mistake.dongle)
      for (opcode, hex) in mistake.before { try await host.command(opcode, hex) }
      #expect(world.violations == [])
      let status = try await host.command(mistake.command.0, mistake.command.1)
      #expect(status == mistake.status)
      #expect(world.violations.count == 1)
    }
  }

  @Test func wantsACreditForEachCommand() throws {
    try Loop.run(.virtual) {
      let world = World(seed: 1)
      let host = try await RawHost(world, "legacy")
      try host.send(0x1001)
      try host.send(0x1009)
      #expect(world.violations == ["dongle: command 0x1009 was sent without a credit"])
    }
  }

  @Test func advertisesAtItsIntervalPlusADelay() throws {
    try Loop.run(.virtual) {
      let world = World(seed: 1)
      try await RawHost(world, "legacy", name: "a").advertise()
      let scanner = try await RawHost(world, "legacy", name: "b")
      try await scanner.unmask()
      try await scanner.command(0x200C, "0100")
      var times: [Instant] = []
      for _ in 0..<100 {
        times.append(try await scanner.next(.event, "3e0f 02 01 00 01 0100000000c0 03 020106").at)
      }
      let gaps = zip(times.dropFirst(), times).map { $0 - $1 }
      #expect(gaps.allSatisfy { (TimeSpan.milliseconds(100)...(.milliseconds(110))).contains($0) })
      #expect(Set(gaps).count > 50)
    }
  }

  @Loop private static func pair(_ world: World) async throws -> (central: RawHost, peripheral: RawHost) {
    let peripheral = try await RawHost(world, "legacy", name: "a")
    let central = try await RawHost(world, "legacy", name: "b")
    try await peripheral.advertise()
    try await central.connect()
    _ = try await peripheral.next(.event, "3e13 01 00 010e 01")
    return (central, peripheral)
  }

  @Test func carriesDataAndSaysGoodbye() throws {
    try Loop.run(.virtual) {
      let world = World(seed: 1)
      let (central, peripheral) = try await Self.pair(world)
      #expect(world.advertisers == [])
      central.transport.send(Packet(.acl, [1, 0x0E, 2, 0, 7, 8]))
      _ = try await peripheral.next(.acl, "012e 0200 0708")
      _ = try await central.next(.event, "1305 01 010e 0100")
      try await peripheral.command(0x0406, "010e 13")
      _ = try await central.next(.event, "0504 00 010e 13")
      _ = try await peripheral.next(.event, "0504 00 010e 16")
      #expect(world.violations == [])
    }
  }

  @Test func resetLeavesThePeerToTimeOut() throws {
    try Loop.run(.virtual) {
      let (central, peripheral) = try await Self.pair(World(seed: 1))
      try await Loop.sleep(for: .seconds(5))
      try await peripheral.command(0x0C03)
      let silent = Loop.now
      let wait = try await central.next(.event, "0504 00 010e 08").at - silent
      #expect(wait > .milliseconds(690) && wait <= .milliseconds(720))
      #expect(peripheral.packets.isEmpty)
    }
  }

  @Test(arguments: [
    (5, 27, 0x0E, "without a credit"), (1, 28, 0x0E, "buffers of 27"), (1, 4, 0x2E, "flags 2"),
  ])
  func reportsBadData(count: Int, size: Int, flags: Int, rule: String) throws {
    try Loop.run(.virtual) {
      let world = World(seed: 1)
      let central = try await Self.pair(world).central
      for _ in 0..<count {
        central.transport.send(
          Packet(.acl, [1, UInt8(flags), UInt8(size), 0] + Bytes(repeating: 0, count: size)))
      }
      #expect(world.violations.count == 1 && world.violations.allSatisfy { $0.contains(rule) })
    }
  }

  @Test(arguments: ["legacy", "extended"]) func survivesAnyCommand(kind: String) throws {
    try Loop.run(.virtual) {
      let world = World(seed: 1)
      let host = try await RawHost(world, kind)
      var random = SeededRandom(seed: 7)
      var statuses: Set<UInt8> = []
      for _ in 0..<5000 {
        let size = [0, 1, 2, 6, 7, 8, 15, 25, 26, 32][Int(random.next() % 10)]
        let parameters = random.bytes(size).map { $0 < 200 ? $0 % 3 : $0 }
        if random.next() % 50 == 0 { try await host.command(0x0C03) }
        statuses.insert(try await host.command(0x2000 + UInt16(random.next() % 0x44), parameters.hex))
      }
      #expect(statuses.isSuperset(of: [0, 0x01, 0x0C, 0x12]))
    }
  }

  @Test(arguments: [
    ("legacyy", "did you mean 'legacy'"), ("", "unknown simulated dongle"),
    ("legacy hnag=1s", "did you mean 'hang'"),
    ("legacy hang", "needs a value"), ("legacy hang=5", "no unit"), ("legacy deaf=1", "takes no value"),
    ("legacy sets=2", "sim:extended"), ("legacy hang=~0s", "more often"),
    ("legacy foreign=xyz", "not a UUID"),
    ("legacy foreign-comes=1s", "beside it"),
  ])
  func explainsABadSpelling(text: String, hint: String) {
    let error = #expect(throws: InputError.self) { try SimulatedDongle(parsing: text) }
    #expect(error?.description.contains(hint) == true)
  }
}
