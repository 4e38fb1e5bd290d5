import Basics
import EventLoop
import Patterns
import Testing

@testable import Drivers
@testable import PhoneLogs

@Suite struct PhoneTests {
  @Test func everyMistakeInAPhoneIsNamedAtOnce() {
    let (spec, problems) = readSpec(
      """
      driver: command
      platform: andriod
      log: ./follow
      states: {lokced: [x]}
      unpark: [x]
      """)
    #expect(spec == nil)
    #expect(problems.map { $0.prefix(10) } == ["rig.yaml:1", "rig.yaml:2", "rig.yaml:3", "rig.yaml:4"])
    #expect(problems.first?.hasSuffix("needs 'park'") == true)
    #expect(problems.last?.hasSuffix("did you mean 'locked'?") == true)
    #expect(readSpec("{drivr: command}").problems.count == 1)
    #expect(readSpec("{driver: simulated, log: [x]}").problems.count == 1)
  }

  @Test func aRestartCommandGetsTheLaunchEnvironment() throws {
    try Loop.run(.virtual) {
      let bench = try Bench(
        #"{driver: command, platform: ios, restart: [sh, -c, 'test "$LEVEL/$BLERIG_APP" = "a b=c/x"']}"#)
      _ = try await bench.phone.open(app: "x", environment: ["LEVEL": "a b=c"])
      #expect(try await bench.phone.restartApp())
      _ = try await bench.phone.open(app: "x")
      await #expect(throws: RigFault.self) { try await bench.phone.restartApp() }
      await #expect(throws: RigFault.self) { try await bench.phone.open(app: "x", environment: ["A=B": ""]) }
      await bench.phone.close()
      #expect(bench.events.isEmpty)
    }
  }

  @Test func aLaunchEnvironmentThatNothingCanPassOnIsAWarning() throws {
    try Loop.run(.virtual) {
      let bench = try Bench("{driver: command, platform: ios}")
      _ = try await bench.phone.open(app: "x", environment: ["LEVEL": "1"])
      await bench.phone.close()
      #expect("\(bench.events)".contains("has no effect"))
    }
  }

  @Test func aLiveLogsOwnNoticesGiveCopiesAndGaps() throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      try await bench.begin()
      bench.fake.log("entered")
      try await Loop.sleep(for: .seconds(3))
      bench.fake.log("uid=10211(com.example.app) identical 8 lines", tag: "chatty")
      bench.fake.log("uid=1000(system) expire 3 lines", pid: 7, tag: "chatty")
      #expect(try await bench.phone.drain() != nil)
      #expect(
        bench.appLines.map { "\($0.message) \($0.earlierCopies?.count ?? 0)" } == ["entered 0", "entered 7"])
      bench.fake.log("==LOGS OVER PROC QUOTA(300), rows(41) DROPPED==", tag: "LOG_FLOWCTRL")
      #expect(try await bench.phone.drain() == nil)
      await bench.phone.close()
      #expect(bench.gaps.map(\.since) == [bench.appLines[1].at])
    }
  }

  @Test func theOperatorIsAskedAgainWhileThePhoneDisagrees() throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      try await bench.begin()
      bench.fake.checks = [.unknown, .contradicted("the app still runs"), .confirmed]
      bench.person.onAsk = { bench.fake.checks.removeFirst() }
      _ = try await bench.phone.enter(.forceQuit)
      #expect(bench.person.asked.map { $0.contains("the app still runs") } == [false, true])
      bench.fake.checks = [.contradicted("no")]
      bench.person.onAsk = nil
      let entered = await Result(running: { try await bench.phone.enter(.forceQuit) })
      await bench.phone.close()
      #expect(throws: RigFault("pixel is not in the state force-quit: no")) { try entered.get() }
    }
  }

  @Test func aSettingIsAskedForOnceAndUndoneOnLeaving() throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      try await bench.begin()
      for state in [PhoneState.lowPower, .lowPower, .background] { _ = try await bench.phone.enter(state) }
      await bench.phone.close()
      #expect(bench.person.asked.map { $0.prefix(15) } == ["pixel: turn on ", "pixel: turn off"])
      #expect(bench.fake.entered == [.background])
    }
  }

  @Test func anUntetheredPhoneOffItsCableIsNoFault() throws {
    try Loop.run(.virtual) {
      let bench = try Bench("{driver: simulated, untethered: true}")
      try await bench.begin()
      bench.fake.isAttached = false
      _ = try await bench.phone.enter(.locked)
      let complete = try await bench.phone.drain()
      bench.person.onAsk = { bench.fake.isAttached = true }
      let sync = try #require(try await bench.phone.readClock())
      await bench.phone.close()
      #expect(complete == nil && bench.events.isEmpty && bench.fake.starts == 0)
      #expect(bench.person.asked.map { $0.prefix(13) } == ["pixel: unplug", "pixel: plug i"])
      #expect((sync.offset - .minutes(-7)).magnitude <= sync.bound)
    }
  }

  @Test(arguments: [
    ("did-discover", "detected", "didDiscover: 1A-2B rssi=-58 appState=2", "id=1A-2B, rssi=-58, appState=2"),
    (
      "altbeacon", "detected", "beacon detected : id1: ab-cd id2: 1 id3: 7 type x",
      "uuid=ab-cd, major=1, minor=7"
    ),
    ("altbeacon", "packet", "Beacon packet detected for: id1: ab with rssi -58", "uuid=ab, rssi=-58"),
    ("herald", "detected", "BLE,didDetect=C0:11", "id=C0:11"),
    ("herald", "read", "BLE,didRead=Zm9v,fromTarget=C0:11", "payload=Zm9v, id=C0:11"),
    ("herald", "measured", "BLE,didMeasure=RSSI:-58.0,fromTarget=C0:11", "rssi=-58.0, id=C0:11"),
    (
      "android-gatt", "connecting", "connect() - device: XX:XX:XX:XX:44:55, auto: false",
      "address=XX:XX:XX:XX:44:55"
    ),
    (
      "android-gatt", "connection-changed", "onClientConnectionState() - status=0 clientIf=8 device=C0",
      "status=0, address=C0"
    ),
    ("android-gatt", "connected", "onClientConnectionState() - status=0 clientIf=8 device=C0", nil),
    (
      "android-gatt", "connected", "onClientConnectionState() - status=0 clientIf=8 connected=true device=C0",
      "address=C0"
    ),
    (
      "android-gatt", "disconnected",
      "onClientConnectionState() - status=8 clientIf=8 connected=false device=C0", "status=8, address=C0"
    ),
    ("android-gatt", "services-discovered", "onSearchComplete() = Device=C0 Status=0", "address=C0"),
    ("android-gatt", "services-discovered", "onSearchComplete() = address=C0 status=0", "address=C0"),
    ("android-gatt", "services-discovered", "onSearchComplete(XX:44:55, _, 0)", "address=XX:44:55"),
    ("android-gatt", "services-discovered", "onSearchComplete(XX:44:55, _, 129)", nil),
    ("android-gatt", "connected", "onConnectionState() - status=0 connected=true device=C0", "address=C0"),
    ("android-gatt", "connecting", "connect(void) - device: C0, auto=false", "address=C0"),
    ("android-gatt", "connecting", "disconnect() - device: C0:11:22:33:44:55", nil),
    (
      "herald", "measured", "BLE,didMeasure=RSSI:-58.0[BLETransmitPower:7.0],fromTarget=C0",
      "rssi=-58.0, id=C0"
    ),
  ])
  func presetsReadTheirLibrariesLines(preset: String, event: String, line: String, fields: String?) throws {
    let pattern = try #require(EventPresets.patterns(named: preset)?.first { $0.name == event }?.pattern)
    #expect(try Pattern(pattern).search(line)?.text == fields)
  }

  @Test(arguments: [
    ("812 (app<com.example.app(1A)>, running-suspended-NotVisible", true),
    ("812 (application<com.example.app>, running-active-Visible", false),
    ("813 (app<com.example.apple(1A)>, running-suspended-NotVisible", nil),
    ("814 (xpcservice<com.example.app.widget([app<com.example.app(1A)>:812])>, running-suspended", nil),
  ])
  func onlyTheAppsOwnStateUpdatesShowItsSuspension(update: String, isSuspended: Bool?) {
    var evidence = IOSEvidence()
    let message = "Received state update for \(update)"
    let line = LogLine(
      at: Instant(sinceOrigin: .zero), bound: .zero, message: message, process: "x", isApp: false)
    evidence.read(line, app: "com.example.app")
    #expect(evidence.isSuspended == isSuspended)
  }
}
