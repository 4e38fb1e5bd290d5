import Adverts
import Basics
import EventLoop
import Roles
import Testing

struct RotationTests {
  private let beacon = "advertise: {ibeacon: {uuid: \(region), minor: 7}, interval: 1s}"
  private let key = Bytes(0..<16)

  @Test(arguments: bothKinds) func changesAddressAndPayloadTogetherOnFixedDeadlines(dongle: String) throws {
    try Bench.run { bench in
      try await bench.listen()
      let cast = try await bench.prepare(
        "{\(beacon), irk: \(key.hex), rotate: {every: 5s, minor: random}}", on: dongle)
      let start = try await cast.player.start()
      try await Loop.sleep(for: .seconds(504))
      let heard = bench.heard
      #expect(heard.count == 101 && Set(heard.map(\.address)).count == 101 && heard[0].facts["minor"] == "7")
      #expect(heard.allSatisfy { $0.address.resolves(with: key) })
      #expect(heard.dropFirst().compactMap { $0.facts["minor"] } == cast.values("rotated", "minor"))
      let lateness = cast.events("rotated").enumerated().map {
        $1.at - start.interval.end - .seconds(5 * ($0 + 1))
      }
      #expect(lateness.allSatisfy { $0 >= .zero && $0 < .milliseconds(30) })
    }
  }

  /// The minors are from Python's hmac. Virtual time begins on the border of a window.
  @Test func followsTheClockWhenKeyed() throws {
    try Bench.run { bench in
      try await Loop.sleep(for: .minutes(10))
      let cast = try await bench.start("{\(beacon), rotate: {every: 15min, minor: {key: \(key.hex)}}}")
      var minors = [cast.player.identity["minor"]]
      try await Loop.sleep(for: .minutes(5) + .seconds(1))
      minors.append(cast.player.identity["minor"])
      _ = try await cast.player.rotate()
      minors.append(cast.player.identity["minor"])
      try await Loop.sleep(for: .minutes(20))
      #expect(minors == ["29124", "6248", "62817"] && cast.events("rotated").count == 2)
    }
  }

  @Test func walksAListWithTheAddressKept() throws {
    try Bench.run { bench in
      try await bench.listen()
      let cast = try await bench.start(
        "{advertise: {service: 180D}, rotate: {service: [1801, 180D, 180F], address: false}}")
      var services: [String?] = []
      for _ in 0..<3 {
        try await Loop.sleep(for: .seconds(1))
        _ = try await cast.player.rotate()
        services.append(cast.player.identity["service"])
      }
      #expect(services == ["180F", "1801", "180D"])
      #expect(bench.heard.count == 3 && Set(bench.heard.map(\.address)).count == 1)
    }
  }

  @Test(arguments: bothKinds) func keepsItsIdentityWhileAwayUnlessToldOtherwise(dongle: String) throws {
    try Bench.run { bench in
      let cast = try await bench.start("{\(beacon), rotate: {every: 1min, minor: random}}", on: dongle)
      let first = cast.player.identity
      _ = try await cast.player.vanish()
      #expect(bench.world.advertisers == [])
      try await Loop.sleep(for: .seconds(150))
      try await cast.player.prepare(newIdentity: false)
      _ = try await cast.player.start()
      try await Loop.sleep(for: .seconds(25))
      #expect(
        cast.player.identity == first && bench.world.advertisers.map(\.description) == [first["address"]])
      try await cast.player.prepare(newIdentity: true)
      #expect(bench.world.advertisers == [])
      let again = try await cast.player.start()
      #expect(again.interval.end > again.interval.start)
      #expect(cast.player.identity["minor"] != "7" && cast.player.identity["address"] != first["address"])
      _ = try await cast.player.stop()
      #expect(bench.world.advertisers == [])
    }
  }

  @Test func keepsClearOfTheWatchBitOrWarns() throws {
    let listed = read(
      "{advertise: {overflow: 180D}, rotate: {service: [9AA4730F-B25C-4CC3-B821-C931559FC196]}}")
    #expect(listed.problems.map { $0.contains("bit 66") } == [true])
    try Bench.run { bench in
      let cast = try await bench.start("{advertise: {overflow: \(service)}, rotate: {service: random}}")
      for _ in 0..<700 { _ = try await cast.player.rotate() }
      let bits = Set(cast.values("rotated", "bit"))
      #expect(bits.count > 120 && !bits.contains("66"))
    }
  }

  @Test func asksTheUsersProgram() throws {
    try Bench.run { bench in
      let script = "echo minor=$((BLERIG_INDEX * 40000)); echo address=C0:00:00:00:00:0$((BLERIG_INDEX + 1))"
      let cast = try await bench.start("{\(beacon), rotate: {from: [sh, -c, '\(script)']}}")
      #expect(cast.player.identity["minor"] == "0")
      _ = try await cast.player.rotate()
      let error = await #expect(throws: RigFault.self) { try await cast.player.rotate() }
      #expect(error?.description.contains("not '80000'") == true)
      #expect(
        cast.player.identity["minor"] == "40000"
          && bench.world.advertisers.map(\.description) == ["C0:00:00:00:00:02"])
    }
  }

  @Test func reportsADongleThatHangsBetweenSteps() throws {
    try Bench.run { bench in
      let cast = try await bench.start("{\(beacon), rotate: {every: 10s}}", on: "legacy hang=5s")
      try await Loop.sleep(for: .seconds(20))
      #expect(cast.takeFaults().map { $0.description.contains("did not answer") } == [true])
      await cast.player.finish()
      _ = cast.takeFaults()
      bench.world.close()
    }
  }

  @Test(arguments: [("legacy", 1), ("extended", 4), ("extended sets=16", 11)])
  func playsACrowd(dongle: String, atOnce: Int) throws {
    try Bench.run { bench in
      try await bench.listen()
      let cast = try await bench.start(
        "{advertise: {ibeacon: {uuid: \(region), minor: 7}}, crowd: 10}", on: dongle)
      #expect(bench.world.advertisers.count == atOnce)
      try await Loop.sleep(for: .seconds(12))
      let contact = bench.heard.filter { $0.facts["minor"] == "7" }.map(\.address)
      #expect(bench.heard.count == 11 && contact.map(\.description) == [cast.player.identity["address"]])
      let times = bench.air.filter { contact.contains($0.report.address) }.map(\.at)
      #expect(zip(times.dropFirst(), times).allSatisfy { $0 - $1 < .milliseconds(atOnce == 1 ? 450 : 120) })
      #expect(cast.values("note", "text").map { $0.contains("take turns") } == (atOnce < 11 ? [true] : []))
    }
  }
}
