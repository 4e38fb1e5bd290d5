import Basics
import EventLoop
import Roles
import Testing

/// Strangers that take connections. Central roles stand in for phones.
struct CrowdTests {
  private func crowd(_ keys: String) -> String {
    device("crowd: {connectable: true, \(keys)}", inbox: "values: ['0102030405060708']")
  }

  @Loop private func visit(_ address: String, _ bench: Bench) async throws -> Cast {
    try await bench.start(
      "{scan: {address: '\(address)'}, connect: {service: FFF0, steps: [{read: FFF1}, {read: FFF3}]}}")
  }

  @Loop private func strangers(of role: Cast) -> [String] {
    role.values("on-air", "address").uniqued.filter { $0 != role.player.identity["address"] }
  }

  @Test(arguments: ["legacy", "extended", "extended early-acl", "extended sets=2"])
  func eachStrangerHoldsALinkAndHasValuesOfItsOwn(dongle: String) throws {
    try Bench.run { bench in
      let role = try await bench.start(crowd("strangers: 3, vary: [inbox]"), on: dongle)
      try await Loop.sleep(for: .seconds(3))
      let addresses = strangers(of: role)
      try #require(addresses.count == 3)
      var phones: [Cast] = []
      for address in addresses { phones.append(try await visit(address, bench)) }
      try await Loop.sleep(for: .seconds(30))
      #expect(role.events("connected") == [] && role.events("read") == [], "no stranger passes for the role")
      let contact = try await visit(try #require(role.player.identity["address"]), bench)
      try await Loop.sleep(for: .seconds(10))
      #expect(contact.values("read", "value") == ["0102030405060708", "00"])
      #expect(role.values("connected", "number") == ["1"] && bench.world.advertisers == [])

      let tokens = phones.compactMap { $0.values("read", "value").first }
      #expect(Set(tokens + ["0102030405060708"]).count == 4 && tokens.allSatisfy { $0.count == 16 })
      #expect(phones.map { $0.values("read", "value").last } == ["00", "00", "00"])
      let reads = role.events("stranger-read").filter { $0.fields["characteristic"] == "inbox" }
      #expect(
        addresses.map { address in reads.first { $0.fields["address"] == address }?.fields["value"] }
          == tokens)

      _ = try await role.player.disconnect()
      try await Loop.sleep(for: .seconds(5))
      #expect(role.events("disconnected").count == 1 && role.events("stranger-disconnected") == [])
      _ = try await phones[0].player.disconnect()
      try await Loop.sleep(for: .seconds(10))
      #expect(phones[0].values("read", "value") == [tokens[0], "00", tokens[0], "00"])
    }
  }

  @Test(arguments: ["legacy one-link", "extended one-link sets=1"])
  func strangersNeverKeepTheRoleOffTheAir(dongle: String) throws {
    try Bench.run { bench in
      let role = try await bench.start(crowd("strangers: 2"), on: dongle)
      try await Loop.sleep(for: .seconds(3))
      _ = try await visit(try #require(strangers(of: role).first), bench)
      try await Loop.sleep(for: .seconds(20))
      #expect(role.values("stranger-disconnected", "by") == ["role"])
      #expect(role.values("note", "text").contains { $0.contains("room for") })
      let contact = try await visit(try #require(role.player.identity["address"]), bench)
      try await Loop.sleep(for: .seconds(10))
      #expect(contact.values("read", "value").first == "0102030405060708")
    }
  }

  @Test func refusesConnectableStrangersOfARoleThatIsNot() {
    let problems = read("{advertise: {name: A}, crowd: {strangers: 2, connectable: true}}").problems
    #expect(problems.map { $0.contains("takes no connections") } == [true])
  }
}
