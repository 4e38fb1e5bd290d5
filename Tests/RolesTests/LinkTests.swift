import Adverts
import Basics
import EventLoop
import Roles
import Testing

/// A central role stands in for the phone.
struct LinkTests {
  private func peer(_ extra: String = "", token: String = "") -> String {
    """
    advertise: {overflow: \(service), layout: scan-response}
    gatt:
      - service: \(service)
        characteristics: [{name: token, uuid: FFF1, properties: [read, write, notify], value: "0102", \(token)}]
    \(extra)
    """
  }

  private func central(_ steps: String, _ extra: String = "") -> String {
    "{scan: {service: \(service)}, connect: {steps: [\(steps)]}, \(extra)}"
  }

  @Test(arguments: [
    ("legacy", "extended"), ("extended", "legacy"),
    ("legacy shared-buffers early-acl stale-complete one-link", "legacy"),
  ])
  func servesAndIsServed(ours: String, theirs: String) throws {
    try Bench.run { bench in
      let long = Bytes(0..<200).hex
      let role = try await bench.start(peer("link: {mtu: 23, parameters: {interval: 45ms..60ms}}"), on: ours)
      let steps = "{read: FFF1}, {write: FFF1, value: \(long)}, {read: FFF1}, {subscribe: FFF1}"
      let phone = try await bench.start(central(steps), on: theirs)
      let early = try await role.player.notify(characteristic: "token", value: [1, 2])
      try await Loop.sleep(for: .seconds(8))
      let sent = try await role.player.notify(characteristic: "token", value: Bytes(0..<21))
      try await Loop.sleep(for: .seconds(1))
      #expect(!early.hadPeer && sent.hadPeer && bench.world.advertisers == [])
      #expect(phone.values("read", "value") == ["0102", long] && role.values("written", "value") == [long])
      #expect(
        role.values("subscribed", "characteristic") == ["token"]
          && role.values("parameters", "accepted") == ["true"])
      #expect(phone.values("notified", "value") == [Bytes(0..<20).hex])
      #expect(role.values("note", "text").map { $0.contains("cut to the 20") } == [true])
      #expect(phone.values("heard", "overflow") == [phone.player.identity["bit"]])
    }
  }

  @Test(arguments: bothKinds) func comesBackAfterAGoodbyeButNotAfterStopping(dongle: String) throws {
    try Bench.run { bench in
      let role = try await bench.start(peer(), on: dongle)
      let lonely = try await role.player.disconnect()
      let phone = try await bench.start(central(""))
      try await Loop.sleep(for: .seconds(1))
      let goodbye = try await role.player.disconnect()
      #expect(!lonely.hadPeer && goodbye.hadPeer && goodbye.opens < goodbye.interval.start)
      #expect(role.events("on-air").last?.at == goodbye.interval.start)
      try await Loop.sleep(for: .seconds(1))
      _ = try await phone.player.disconnect()
      try await Loop.sleep(for: .seconds(1))
      _ = try await role.player.stop()
      #expect(role.values("connected", "number") == ["1", "2", "3"])
      _ = try await role.player.disconnect()
      try await Loop.sleep(for: .seconds(5))
      #expect(
        role.values("disconnected", "by") == ["role", "peer", "role"] && role.events("connected").count == 3)
    }
  }

  @Test(arguments: bothKinds) func leavesThePhoneToTimeOutWhenItVanishes(dongle: String) throws {
    try Bench.run { bench in
      let role = try await bench.start(peer(), on: dongle)
      let phone = try await bench.start(central("", "link: {parameters: {timeout: 2s}}"), on: dongle)
      try await Loop.sleep(for: .seconds(1))
      let gone = try await role.player.vanish()
      try await Loop.sleep(for: .seconds(5))
      let noticed = try #require(phone.events("disconnected").first)
      #expect(
        noticed.fields["by"] == "timeout"
          && (noticed.at - gone.interval.end - .seconds(2)).magnitude < .milliseconds(50))
      _ = try await role.player.start()
      try await Loop.sleep(for: .seconds(1))
      _ = try await phone.player.vanish()
      try await Loop.sleep(for: .seconds(3))
      #expect(role.values("disconnected", "by") == ["role", "timeout"] && bench.world.advertisers.count == 1)
    }
  }

  @Test(arguments: ["true", "false"]) func dropsSomeConnectionsAndThenHoldsOne(goodbye: String) throws {
    try Bench.run { bench in
      let role = try await bench.start(peer("link: {drop: {on: connected, times: 8, goodbye: \(goodbye)}}"))
      let phone = try await bench.start(central("{read: FFF1}"))
      try await Loop.sleep(for: .seconds(90))
      #expect(role.events("connected").count == 9 && phone.events("read").count == 1)
      #expect(
        phone.values("disconnected", "by")
          == Array(repeating: goodbye == "true" ? "peer" : "timeout", count: 8))
    }
  }

  @Test func dropsBetweenAWriteAndItsResponse() throws {
    try Bench.run { bench in
      let role = try await bench.start(peer("link: {drop: {on: written, times: 1}}"))
      let phone = try await bench.start(central("{write: FFF1, text: a}, {write: FFF1, text: b}"))
      try await Loop.sleep(for: .seconds(5))
      #expect(role.values("written", "repeat") == ["false", "true", "false"])
      #expect(phone.values("written", "value") == ["61", "62"])
    }
  }

  @Test(arguments: ["respond: false", "delay: 2s"]) func holdsBackAnswers(setting: String) throws {
    try Bench.run { bench in
      let role = try await bench.start(peer(token: setting))
      let phone = try await bench.start(central("{read: FFF1}"))
      try await Loop.sleep(for: .seconds(40))
      let asked = try #require(role.events("read").first).at
      let waits = phone.events("read").map { ($0.at - asked).seconds.rounded() }
      #expect(waits == (setting == "delay: 2s" ? [2] : []) && role.events("disconnected").isEmpty)
      #expect(
        phone.values("note", "text").map { $0.contains("did not answer") } == (waits.isEmpty ? [true] : []))
    }
  }

  @Test func leavesAnImpostorForThePhoneThatHasTheService() throws {
    try Bench.run { bench in
      let impostor = try await bench.start(
        "advertise: {overflow: {collides-with: \(service)}, connectable: true, interval: 20ms}")
      let phone = try await bench.start(central("{read: FFF1}"))
      try await Loop.sleep(for: .seconds(1))
      let role = try await bench.start(peer())
      try await Loop.sleep(for: .seconds(3))
      #expect(impostor.events("disconnected").count == 1)
      #expect(phone.values("read", "peer") == [role.player.identity["address"]])
    }
  }

  @Test func rotatesItsTableWithItsIdentity() throws {
    try Bench.run { bench in
      let codes = "[0000000000000001, 0000000000000002]"
      let uuid = "0022D481-83FE-1F13-0000-00000000000"
      let role = try await bench.start(
        "{advertise: {service: \(uuid)0}, gatt: c19x, rotate: {code: \(codes)}}")
      let phone = try await bench.start(
        "{scan: {service: \(uuid)0}, connect: {steps: [{write: \(uuid)2, text: a}]}}")
      try await Loop.sleep(for: .seconds(2))
      #expect(phone.values("note", "text").map { $0.contains("no characteristic") } == [true])
      _ = try await role.player.rotate()
      #expect(role.values("note", "text").map { $0.contains("stayed off the air") } == [true])
      _ = try await role.player.disconnect()
      try await Loop.sleep(for: .seconds(2))
      #expect(
        role.values("written", "uuid") == ["\(uuid)2"] && role.player.identity["characteristic"] == "\(uuid)2"
      )
    }
  }

  @Test func saysGoodbyeEvenWhenCancelled() throws {
    try Bench.run { bench in
      let role = try await bench.start(
        peer("rotate: {every: 1min}\nlink: {keep-advertising: true}"), on: "extended")
      let phone = try await bench.start(central(""))
      try await Loop.sleep(for: .seconds(1))
      #expect(bench.world.advertisers.count == 1)
      let task = Loop.spawn { await role.player.finish() }
      task.cancel()
      await task.value
      try await Loop.sleep(for: .minutes(2))
      #expect(phone.values("disconnected", "by") == ["peer"] && role.events("disconnected").isEmpty)
      #expect(role.events("rotated").isEmpty)
    }
  }

  @Test func thinsOutRepeatsOnlyWhenItHearsEverybody() throws {
    try Bench.run { bench in
      _ = try await bench.start("advertise: {name: A}")
      _ = try await bench.start("advertise: {ibeacon: \(region)}")
      let (all, named) = (try await bench.start("scan: {}"), try await bench.start("scan: {name: A}"))
      try await Loop.sleep(for: .seconds(5))
      #expect(
        all.values("heard", "kind").sorted()
          == ["ibeacon", "name"].flatMap { Array(repeating: $0, count: 5) })
      #expect(Set(named.values("heard", "kind")) == ["name"] && named.events("heard").count > 40)
    }
  }
}
