import Basics
import EventLoop
import HCI
import Roles
import Testing

@testable import Host

extension Bench {
  /// Connects to the first advertiser as a phone does whose user has walked away: it ignores all pairing.
  fileprivate func connectSilently() async throws {
    let controller = try await open("legacy")
    var found: AdvertisingReport?
    try await controller.scan(active: false) { report, _ in found = report }
    try await Loop.sleep(for: .seconds(1))
    _ = try await controller.stopScanning()
    let timing = LinkParameters(
      shortest: .milliseconds(30), longest: .milliseconds(30), latency: 0, timeout: .seconds(4))
    let link = try await controller.connect(to: try #require(found), timing, timeout: .seconds(1))
    link?.send([1], on: Link.Channel(id: 0x3A))
  }
}

/// Two roles pair on simulated dongles, which end a link whose two keys differ.
struct PairingRoleTests {
  private static let tag = """
    advertise: {service: \(service)}
    address: "C0:00:00:00:00:01"
    gatt: [{service: \(service), characteristics: [{name: a, uuid: FFF1, properties: [read], value: "2a", encrypted: true}]}]
    """
  private static let client = "scan: {service: \(service)}\nconnect: {steps: [{read: FFF1, name: a}]}"

  @Test(arguments: bothKinds, ["true", "{compare: true}"])
  func aCentralPairsAndThenUsesItsBond(dongle: String, pairing: String) throws {
    try Bench.run { bench in
      let tag = try await bench.start("\(Self.tag)\npairing: \(pairing)", on: dongle)
      let client = try await bench.start("\(Self.client)\npairing: \(pairing)", on: dongle)
      try await Loop.sleep(for: .seconds(5))
      _ = try await client.player.disconnect()
      try await Loop.sleep(for: .seconds(5))
      for side in [tag, client] {
        #expect(
          side.values("encrypted", "key") == ["new", "stored"]
            && side.values("read", "value") == ["2a", "2a"])
        #expect(side.events("pairing").count == 1 && side.values("paired", "bonded") == ["true"])
      }
      let numbers = tag.values("pairing-number", "number")
      #expect(
        numbers == client.values("pairing-number", "number") && numbers.count == (pairing == "true" ? 0 : 1))
    }
  }

  @Test func aCentralPairsAgainWithAPeerThatHasForgottenIt() throws {
    try Bench.run { bench in
      let first = try await bench.start("\(Self.tag)\npairing: true")
      let client = try await bench.start("\(Self.client)\npairing: true")
      try await Loop.sleep(for: .seconds(5))
      await first.player.finish()
      _ = try await bench.start("\(Self.tag)\npairing: true")
      try await Loop.sleep(for: .seconds(5))
      #expect(client.values("encrypted", "key") == ["new", "new"] && client.events("read").count == 2)
    }
  }

  @Test func promptsTheOperatorUntilThePairingTimesOut() throws {
    try Bench.run { bench in
      var prompts: [(text: String, isOver: Bool)] = []
      let help = PairingHelp()
      help.phones = ["pixel"]
      help.askOperator = { text in
        prompts.append((text, false))
        defer { prompts[0].isOver = true }
        try await Loop.sleep(for: .minutes(10))
      }
      var events: [RoleEvent] = []
      var context = RoleContext(
        payloads: SeededRandom(seed: 1), addresses: SeededRandom(seed: 1), bondFolder: nil,
        emit: { events.append($0) }, fault: { Issue.record($0) })
      context.pairingHelp = help
      let spec = try #require(read("\(Self.tag)\npairing: {passkey: '004711', request: true}").spec)
      let tag = Player(spec, on: try await bench.open("legacy"), context: context)
      _ = try await tag.start()
      try await bench.connectSilently()
      try await Loop.sleep(for: .seconds(25))
      #expect(prompts.map(\.text) == ["pixel: accept the request to pair, and type the passkey 004711."])
      #expect(prompts.map(\.isOver) == [false])
      try await Loop.sleep(for: .seconds(10))
      #expect(prompts.map(\.isOver) == [true])
      #expect(events.first { $0.kind == .pairingFailed }?.fields["reason"]?.contains("30 s") == true)
      await tag.finish()
    }
  }

  @Test func aCentralCanWaitToBeAsked() throws {
    try Bench.run { bench in
      _ = try await bench.start("\(Self.tag)\npairing: true")
      let client = try await bench.start("\(Self.client)\npairing: {request: false}")
      try await Loop.sleep(for: .seconds(5))
      #expect(client.values("paired", "method") == ["just-works"] && client.values("read", "value") == ["2a"])
    }
  }

  @Test func aCentralDoesNotPairWithADeviceThatLacksItsService() throws {
    try Bench.run { bench in
      let stranger = try await bench.start(
        "advertise: {service: \(service), connectable: true}\npairing: true")
      _ = try await bench.start("scan: {service: \(service)}\nconnect: true\npairing: true")
      try await Loop.sleep(for: .seconds(5))
      #expect(stranger.events("connected").count == 1 && stranger.events("pairing").isEmpty)
    }
  }

  @Test(arguments: [
    ("pairing: {passkey: 12345}", "six digits"), ("pairing: {passkey: '+12345'}", "six digits"),
    ("pairing: {passkey: '123456', compare: true}", "not both"),
    ("pairing: {dialog: ./tap}", "written as a list"),
    ("channel: {psm: 0x100}", "from 1 to 255"), ("channel: {}", "needs 'psm'"),
    ("channel: {psm: 0x80, mtu: 22}", "from 23 to 65535"),
    ("channel: {psm: 0x80, encrypted: true}", "needs 'pairing"),
  ])
  func refusesABadKey(line: String, message: String) {
    let problems = read("advertise: {name: A, connectable: true}\n\(line)").problems
    #expect(problems.count == 1 && problems.first?.contains(message) == true, "\(problems)")
  }

  @Test func refusesAChannelThatNobodyCouldReach() {
    #expect(
      read("scan: {name: A}\nchannel: 0x80").problems.first?.contains("needs a role that connects") == true)
  }
}
