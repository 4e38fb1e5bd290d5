import Adverts
import Basics
import EventLoop
import HCI
import Host
import Simulator
import Testing

/// Each fault of a simulated dongle, as the real host meets it.
@Suite struct DongleFaultTests {
  @Loop private static func inWorld(_ body: @Loop (World) async throws -> Void) async throws {
    let world = World(seed: 1)
    defer { world.close() }
    try await body(world)
    #expect(world.violations == [])
  }

  @Test(arguments: [
    ("hang=1s", "Read Local Version"), ("hardware-error=1s", "hardware error"), ("unplug=1s", "left the bus"),
  ])
  func aPassingFaultEndsWithReopening(option: String, cause: String) throws {
    try Loop.run(.virtual) {
      try await Self.inWorld { world in
        let port = try world.port("legacy \(option)")
        let controller = try await Controller.open(port.open())
        try await controller.advertise()
        try await Loop.sleep(for: .seconds(1))
        await #expect(throws: RigFault.self) { try await controller.ping() }
        #expect(controller.fault?.description.contains(cause) == true)
        #expect(world.advertisers == [])
        await controller.close()
        try await Loop.sleep(for: .seconds(2))
        try await Controller.open(port.open()).close()
      }
    }
  }

  @Test func anUnpluggedDongleIsAwayForAWhileOrForGood() throws {
    try Loop.run(.virtual) {
      try await Self.inWorld { world in
        let ports = try [world.port("legacy unplug=0s replug=5s"), world.port("legacy remove=0s")]
        var opened: [Bool] = []
        for _ in 0..<2 {
          try await Loop.sleep(for: .seconds(4))
          for port in ports { opened.append((try? await port.open()) != nil) }
        }
        #expect(opened == [false, false, true, false])
      }
    }
  }

  @Test func aWedgedDongleNeedsAUSBReset() throws {
    try Loop.run(.virtual) {
      try await Self.inWorld { world in
        let port = try world.port("extended wedge=0s")
        for _ in 0..<2 { await #expect(throws: RigFault.self) { try await Controller.open(port.open()) } }
        _ = try await port.resetDevice()
        try await Controller.open(port.open()).close()
      }
    }
  }

  @Test func aCloneAnswersOnEverySecondOpen() throws {
    try Loop.run(.virtual) {
      try await Self.inWorld { world in
        let port = try world.port("legacy csr-clone")
        var named: [Bool?] = []
        for _ in 0..<4 {
          let controller = try? await Controller.open(port.open())
          named.append(controller?.concerns.contains { $0.problem.contains("clone") })
          await controller?.close()
        }
        #expect(named == [nil, true, nil, true])
      }
    }
  }

  @Test(arguments: [
    ("", "", true), ("mute", "", false), ("", "deaf", false), ("", "no-firmware", false),
    ("no-firmware", "", true),
    ("shared-address", "shared-address", true), ("stale-complete", "stale-complete", true),
  ])
  func whoHearsWhom(sender: String, listener: String, hears: Bool) throws {
    try Loop.run(.virtual) {
      try await Self.inWorld { world in
        let (first, second) = (
          try await world.open("legacy \(sender)"), try await world.open("extended \(listener)")
        )
        try await first.advertise()
        let heard = try await second.listen(for: .seconds(1))
        #expect(heard.map(\.report.address).contains(Controller.address) == hears)
        #expect(second.concerns.contains { $0.problem.contains("firmware") } == (listener == "no-firmware"))
        #expect((first.facts["address"] == second.facts["address"]) == (sender == "shared-address"))
      }
    }
  }

  @Test func aForeignerComesAndGoes() throws {
    try Loop.run(.virtual) {
      try await Self.inWorld { world in
        let witness = try await world.open(
          "legacy foreign=180D foreign-beacon=\(PhoneBench.service) foreign-comes=10s")
        let heard = try await witness.listen(for: .seconds(60))
        let payloads = heard.map { AdvertisingData($0.report.data) }
        #expect(payloads.contains { $0.serviceUUIDs == [BluetoothUUID(0x180D)] })
        #expect(payloads.contains { $0.iBeacon?.uuid.description == PhoneBench.service })
        #expect(heard.allSatisfy { (10...30).contains($0.at.sinceOrigin.seconds) })
      }
    }
  }

  @Test func aRandomFaultKeepsItsRate() throws {
    try Loop.run(.virtual) {
      try await Self.inWorld { world in
        let host = try await RawHost(world, "legacy hardware-error=~1min")
        try await Loop.sleep(for: .minutes(400))
        #expect((340...460).contains(host.packets.count))
      }
    }
  }

  /// A value of 512 bytes crosses at the largest MTU, with the central's first request sent at once.
  @Test(arguments: [
    "legacy", "legacy shared-buffers", "legacy early-acl", "legacy one-link", "extended early-acl",
  ])
  func aLongValueCrosses(spelling: String) throws {
    try Loop.run(.virtual) {
      try await Self.inWorld { world in
        let (server, central) = (try await world.open(spelling), try await world.open("extended"))
        let (uuid, value) = (BluetoothUUID(0xFFF0), (0..<512).map { UInt8($0 % 251) })
        let long = GATTCharacteristic(
          name: "long", uuid: BluetoothUUID(0xFFF1), properties: [.read], value: value)
        let table = GATTTable(deviceName: "Tag", services: [GATTService(uuid: uuid, characteristics: [long])])
        server.onLink = { link, _ in _ = Peer(link, table: table, mtu: 517, pairing: nil) }
        try await server.advertise()
        let report = try #require(await central.listen(for: .seconds(1)).first).report
        _ = try await central.stopScanning()
        let timing = LinkParameters(
          shortest: .milliseconds(15), longest: .milliseconds(15), latency: 0, timeout: .seconds(1))
        let link = try #require(await central.connect(to: report, timing, timeout: .seconds(1)))
        let client = Peer(link, table: table, mtu: 517, pairing: nil).client
        try await client.exchangeMTU()
        let found = try #require(await client.characteristics(of: uuid)?.first)
        let read = try await client.read(found).value
        #expect(read == value)
        let advertisesAgain = (try? await server.advertise()) != nil
        #expect(advertisesAgain == (spelling != "legacy one-link"))
      }
    }
  }
}

extension World {
  fileprivate func port(_ spelling: String) throws -> any DonglePort {
    port(spelling, try SimulatedDongle(parsing: spelling))
  }

  fileprivate func open(_ spelling: String) async throws -> Controller {
    try await Controller.open(port(spelling).open())
  }
}

extension Controller {
  fileprivate static let address = Address(value: 0xC000_0000_0001, isRandom: true)

  fileprivate func advertise() async throws {
    var advert = Advertisement()
    (advert.address, advert.data, advert.isConnectable) = (Self.address, [2, 1, 6], true)
    try await load(advert, into: 0)
    _ = try await enable(0)
  }

  fileprivate func listen(for span: TimeSpan) async throws -> [(report: HCI.AdvertisingReport, at: Instant)] {
    var heard: [(report: HCI.AdvertisingReport, at: Instant)] = []
    try await scan(active: false) { heard.append(($0, $1)) }
    try await Loop.sleep(for: span)
    return heard
  }
}
