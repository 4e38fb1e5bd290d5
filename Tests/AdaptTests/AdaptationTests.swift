import Adverts
import Basics
import EventLoop
import Patterns
import Testing
import YAML

@testable import Adapt

let device = """
  address: '\(original)'
  advertise: {name: Lamp, manufacturer: {company: 0x0059, data: '0102'}, scan-response: {service: \(service)}}
  pairing: true
  gatt:
    - service: \(service)
      characteristics: [{uuid: FFF1, properties: [read, notify], value: '7a3c9e1f'}]
    - service: 180F
      characteristics: [{uuid: 2A19, properties: [read, write], encrypted: true}]
  """

@Suite struct AdaptationTests {
  @Test func theDeviceIsCopiedAndEachPlatformGetsItsPatterns() throws {
    let result = try Bench.run(phones: [iPhone, pixel]) { bench in
      try await bench.switchOnDevice(device)
      return try await bench.adapt(.air(Address(parsing: original)), service: nil)
    }
    let file = try parsed(result.text)
    #expect(result.undetected.isEmpty)
    #expect(result.text.hasPrefix("# SIMULATED"))
    #expect(file["vars"]?["service"]?.text == service)
    #expect(
      file["vars"]?["contact-gatt"]?.written
        == "[{service: '\(service)', characteristics: [{name: c1, uuid: FFF1, properties: [read, notify], "
        + "value: '7a3c9e1f'}]}, {service: '180F', characteristics: [{name: c2, uuid: '2A19', "
        + "properties: [read, write]}]}]")
    #expect(result.text.contains("TODO: The device asks for pairing before it serves c2"))
    #expect(
      file["roles"]?["advertiser"]?["advertise"]?.written
        == "{flags: '0x06', name: 'Lamp', manufacturer: {company: '0x0059', data: '0102'}, "
        + "scan-response: {service: '\(service)'}, service: ~}")
    for (platform, app, id) in [("ios", "chat", service), ("android", "droid", "00:11:22:33:44:55")] {
      let own = try #require(file["platforms"]?[platform])
      #expect(own["app"]?["id"]?.text == "com.example.\(app)")
      #expect(own["vars"]?["ready-event"]?.text == "subscribed")
      func search(_ event: String, _ line: String) throws -> Facts? {
        try Pattern(#require(own["app"]?["events"]?[event]?.text, "\(result.text)")).search(line)
      }
      #expect(try search("detected", "didDiscover: \(id) rssi=-7 appState=2")?["id"] == id)
      #expect(try search("value", "didUpdateValue: c0de")?["value"] == "c0de")
      #expect(own["app"]?["events"]?["disconnected"]?.text?.contains("didDisconnect") == true)
    }
  }

  /// Among so many, some fire during every appearance of the peer.
  @Test func noTimerOrStartUpLineIsProposed() throws {
    func word(_ number: Int) -> String {
      String("\(number)".map { Array("ghijklmnop")[$0.wholeNumberValue ?? 0] })
    }
    let result = try Bench.run { bench in
      var timers: [Timer] = []
      var sinceLaunch: [Timer] = []
      for period in 8...25 {
        for offset in 0..<period {
          timers += stride(from: offset, to: 200, by: period).map { second in
            Loop.after(.seconds(second)) { bench.log("noise \(word(period)) \(word(offset))") }
          }
        }
      }
      bench.onUpdate = { _ in
        for timer in sinceLaunch { timer.cancel() }
        sinceLaunch = (1...40).map { second in
          Loop.after(.seconds(second)) { bench.log("noise \(word(second))") }
        }
      }
      defer { for timer in timers + sinceLaunch { timer.cancel() } }
      try await bench.switchOnDevice(device)
      let result = try await bench.adapt()
      #expect(Loop.now.sinceOrigin < .seconds(200))
      return result
    }
    #expect(!result.text.contains("noise"))
    #expect(try parsed(result.text)["app"]?["events"]?["detected"]?.text?.contains("didDiscover") == true)
  }

  @Test func whatWasNotSeenIsSwitchedOffAndMarked() throws {
    let result = try Bench.run(dongle: "sim:legacy mute") { try await $0.adapt() }
    let file = try parsed(result.text)
    #expect(result.undetected == ["pixel"])
    #expect(file["app"]?["events"]?["detected"]?.isNull == true)
    #expect(file["vars"]?["connects"]?.text == "false")
    #expect(result.text.contains("TODO: The device's table is not known"))
    #expect(result.openQuestions == result.text.ranges(of: "# TODO: ").count)
  }

  @Test(arguments: [1, 12, 19, 58, 75]) func anInterruptionLeavesTheAirSilent(second: Int) throws {
    try Bench.run { bench in
      let task = Loop.spawn { await Result(running: { try await bench.adapt() }) }
      try await Loop.sleep(for: .seconds(second))
      task.cancel()
      let outcome = await task.value
      #expect(throws: CancellationError.self) { try outcome.get() }
      let heard = try await bench.listen()
      #expect(heard == 0)
    }
  }

  @Test func aGapInTheLogGivesNoFile() throws {
    let error = #expect(throws: RigFault.self) {
      try Bench.run { bench in
        let timer = Loop.after(.seconds(30)) {
          bench.rig.handsets[0].phone.onEvent?(.gap(since: Loop.now, cause: "unplugged"))
        }
        defer { timer.cancel() }
        return try await bench.adapt()
      }
    }
    #expect(error?.description == "the log of 'pixel' has a gap: unplugged")
  }

  @Test func withNoDeviceNamedItListsThoseThatItHears() throws {
    let error = #expect(throws: InputError.self) {
      try Bench.run { bench in
        try await bench.switchOnDevice(device)
        return try await bench.adapt(service: nil)
      }
    }
    #expect(error?.description.contains("--like ADDRESS") == true)
    #expect(error?.description.contains("'Lamp'  \(service)") == true)
  }

  @Test(arguments: [[], ["a", "b"], ["watch=a"], ["ios="], ["a\nb"]]) func aWrongAppIsRefused(words: [String])
  {
    #expect(throws: InputError.self) { try AdaptRequest.apps(parsing: words) }
  }
}
