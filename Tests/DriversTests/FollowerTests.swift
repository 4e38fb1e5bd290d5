import Basics
import EventLoop
import Testing

@testable import Drivers

@Suite struct FollowerTests {
  @Test(arguments: [0, 150e-6, -150e-6])
  func everyLineIsWithinItsBoundOfTheTruth(drift: Double) throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      bench.fake.drift = drift
      try await bench.begin()
      var truth: [Instant] = []
      for _ in 0..<40 {
        try await Loop.sleep(for: .seconds(47))
        truth.append(Loop.now)
        bench.fake.log("found")
      }
      let asked = Loop.now
      let complete = try await bench.phone.drain()
      await bench.phone.close()
      #expect(complete == asked)
      #expect(bench.appLines.count == 40)
      for (line, time) in zip(bench.appLines, truth) {
        #expect((line.at - time).magnitude <= line.bound)
        #expect(line.bound < .milliseconds(35))
      }
    }
  }

  @Test func driftBeyondTheAllowanceSpoilsOneAttemptAndIsThenCovered() throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      bench.fake.drift = -0.004
      try await bench.begin()
      var completed: [Bool] = []
      for _ in 0..<5 {
        try await bench.phone.prepare()
        try await Loop.sleep(for: .seconds(20))
        let truth = Loop.now
        bench.fake.log("found")
        completed.append(try await bench.phone.drain() != nil)
        let line = try #require(bench.appLines.last)
        #expect(((line.at - truth).magnitude <= line.bound) == completed.last)
      }
      await bench.phone.close()
      #expect(completed == [false, true, true, true, true])
    }
  }

  @Test(arguments: [TimeSpan.seconds(-90), .milliseconds(-300), .milliseconds(300), .hours(1)])
  func aStepOfTheClockIsAGapAndTheNextAttemptIsRight(step: TimeSpan) throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      try await bench.begin()
      let stepped = Loop.now
      bench.fake.offset += step
      try await Loop.sleep(for: .seconds(3))
      let spoiled = try await bench.phone.drain()
      #expect(spoiled == nil)
      #expect(bench.gaps.count == 1)
      #expect(bench.gaps.allSatisfy { $0.since <= stepped && $0.cause.contains("clock moved") })
      try await bench.phone.prepare()
      let truth = Loop.now
      bench.fake.log("found")
      let complete = try await bench.phone.drain()
      await bench.phone.close()
      #expect(complete != nil)
      #expect(bench.appLines.map { ($0.at - truth).magnitude <= $0.bound } == [true])
    }
  }

  @Test func historyNeverCountsAndARestartRepeatsNothing() throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      bench.fake.log("history")
      try await Loop.sleep(for: .seconds(1))
      try await bench.begin()
      try await Loop.sleep(for: .seconds(2))
      let lastFlow = Loop.now
      bench.fake.log("twin")
      bench.fake.log("twin")
      try await Loop.sleep(for: .seconds(9))
      bench.fake.dropStream()
      bench.fake.log("in the gap")
      try await Loop.sleep(for: .seconds(2))
      let complete = try await bench.phone.drain()
      await bench.phone.close()
      #expect(complete == nil)
      #expect(bench.appLines.map(\.message) == ["twin", "twin", "in the gap"])
      #expect(bench.gaps.map { $0.since <= lastFlow && $0.since > lastFlow - .milliseconds(50) } == [true])
    }
  }

  @Test(arguments: [TimeSpan.seconds(5), .minutes(10)])
  func aStalledStreamIsAGapAndIsRestarted(after quiet: TimeSpan) throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      try await bench.begin()
      let stalled = Loop.now
      bench.fake.isStalled = true
      try await Loop.sleep(for: quiet)
      #expect(bench.fake.starts == (quiet > .minutes(1) ? 2 : 1))
      let spoiled = try await bench.phone.drain()
      try await bench.phone.prepare()
      let complete = try await bench.phone.drain()
      await bench.phone.close()
      #expect(spoiled == nil && complete != nil)
      #expect(bench.gaps.map { $0.since <= stalled } == [true])
    }
  }

  @Test(arguments: [false, true])
  func aLineFromThePastSpoilsOneAttemptWhereNoLineCanBeProvoked(afterAGoodLine: Bool) throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      bench.fake.canProvoke = false
      try await bench.begin()
      if afterAGoodLine { bench.fake.log("found") }
      bench.fake.logSkew = .minutes(-5)
      bench.fake.log("misdated")
      let spoiled = try await bench.phone.drain()
      try await bench.phone.prepare()
      let complete = try await bench.phone.drain()
      await bench.phone.close()
      #expect(spoiled == nil && complete != nil)
      #expect(bench.gaps.map { $0.cause.contains("dated in the past") } == [true])
    }
  }

  @Test func aLogThatHasLaggedIsWarnedOfAndWaitedFor() throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      (bench.fake.canProvoke, bench.fake.latency) = (false, .seconds(4))
      try await bench.begin()
      bench.fake.log("first")
      try await Loop.sleep(for: .seconds(5))
      for count in 2...3 {
        bench.fake.log("late")
        let complete = try await bench.phone.drain()
        #expect(complete != nil && bench.appLines.count == count)
      }
      await bench.phone.close()
      let warnings = bench.events.compactMap { if case .warning(let text) = $0 { text } else { nil } }
      #expect(warnings.map { $0.contains("'drain'") } == [true])
    }
  }

  @Test func aLogThatCannotComeBackIsARigFault() throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      try await bench.begin()
      bench.fake.isAttached = false
      bench.fake.dropStream()
      let complete = try await bench.phone.drain()
      let prepared = await Result(running: bench.phone.prepare)
      await bench.phone.close()
      #expect(complete == nil)
      #expect(throws: RigFault.self) { try prepared.get() }
    }
  }

  @Test func theAppIsFollowedThroughARelaunchAndItsOldPidIsLetGo() throws {
    try Loop.run(.virtual) {
      let bench = try Bench()
      try await bench.begin()
      let fake = bench.fake
      fake.log("[100,0,com.example.app,1,java.lang.Error,x,A.kt,3]", pid: 9, tag: "am_crash")
      fake.log("[0,200,10211,com.example.app,service,{x}]", pid: 9, tag: "am_proc_start")
      fake.log("Start proc 200:com.example.app/u0a211 for service", pid: 9, tag: "ActivityManager")
      fake.log("[0,201,10211,com.example.app:scan,service,{x}]", pid: 9, tag: "am_proc_start")
      fake.log("[0,100,10300,com.example.apple,service,{x}]", pid: 9, tag: "am_proc_start")
      for pid in [100, 200, 201] { fake.log("from \(pid)", pid: pid) }
      _ = try await bench.phone.drain()
      await bench.phone.close()
      #expect(bench.appLines.map(\.message) == ["from 200", "from 201"])
      let lifecycle = bench.events.compactMap { if case .lifecycle(_, let what) = $0 { what } else { nil } }
      #expect(lifecycle == ["crashed", "launched"])
    }
  }
}
