import Basics
import EventLoop
import Testing

@Suite struct LoopTests {
  @Test func insistingOutlastsCancellationButNotItsTimeout() throws {
    try Loop.run(.virtual) {
      let (changed, start) = (Condition(), Loop.now)
      let met = Loop.spawn { await changed.insist(upTo: .seconds(5)) { Loop.now >= start + .seconds(2) } }
      let unmet = Loop.spawn { await changed.insist(upTo: .seconds(3)) { false } }
      Loop.after(.seconds(1)) { for task in [met, unmet] { task.cancel() } }
      Loop.after(.seconds(2)) { changed.signal() }
      #expect(await met.value)
      #expect(Loop.now == start + .seconds(2))
      #expect(await !unmet.value)
      #expect(Loop.now == start + .seconds(3))
    }
  }

  @Test func virtualTimeJumpsToEachDeadlineInOrder() throws {
    try Loop.run(.virtual) {
      let start = Loop.now
      var order: [String] = []
      Loop.after(.hours(2)) { order.append("late") }
      Loop.after(.hours(1)) { order.append("first") }
      Loop.after(.hours(1)) { order.append("second") }
      Loop.after(.minutes(1)) { order.append("cancelled") }.cancel()
      try await Loop.sleep(for: .hours(3))
      #expect(order == ["first", "second", "late"])
      #expect(Loop.now - start == .hours(3))
    }
  }

  @Test func manyTimersFireSortedThoughMostAreCancelled() throws {
    try Loop.run(.virtual) {
      var random = SeededRandom(seed: 1)
      var fired: [Instant] = []
      for index in 0..<5000 {
        let timer = Loop.after(random.span(in: .zero ... .seconds(9))) { fired.append(Loop.now) }
        if index % 5 != 0 { timer.cancel() }
      }
      try await Loop.sleep(for: .seconds(10))
      #expect(fired.count == 1000)
      #expect(Set(fired).count == 1000)
    }
  }

  @Test func aWaitEndsOnItsSignalOrItsDeadline() throws {
    try Loop.run(.virtual) {
      let start = Loop.now
      let changed = Condition()
      var ready = false
      Loop.after(.seconds(2)) {
        ready = true
        changed.signal()
      }
      let early = try await changed.wait(upTo: .seconds(1)) { ready }
      let late = try await changed.wait(upTo: .seconds(9)) { ready }
      #expect(!early && late)
      #expect(Loop.now - start == .seconds(2))
    }
  }

  @Test func cancellationEndsASleepButNotAShieldedOne() throws {
    try Loop.run(.virtual) {
      let start = Loop.now
      let task = Loop.spawn {
        try? await Loop.sleep(for: .hours(1))
        await Loop.shielded { try? await Loop.sleep(for: .seconds(2)) }
      }
      try await Loop.sleep(for: .seconds(1))
      task.cancel()
      await task.value
      #expect(Loop.now - start == .seconds(3))
    }
  }

  @Test func aTurnstileAdmitsOneAtATime() throws {
    try Loop.run(.virtual) {
      let start = Loop.now
      let turnstile = Turnstile()
      let ends = await Loop.all([3, 1, 2]) { seconds in
        try await turnstile.pass { try await Loop.sleep(for: .seconds(seconds)) }
        return Loop.now - start
      }
      #expect(ends.map { try? $0.get() } == [.seconds(3), .seconds(4), .seconds(6)])
    }
  }

  @Test func waitingForNothingIsADeadlock() {
    #expect(throws: Loop.Deadlock.self) {
      try Loop.run(.virtual) { await withUnsafeContinuation { (_: UnsafeContinuation<Void, Never>) in } }
    }
  }
}

@Suite struct ProgramTests {
  @Test func aProgramGetsItsInputFolderAndEnvironmentWhileVirtualTimeStands() throws {
    try Loop.run(.virtual) {
      let start = Loop.now
      Loop.after(.seconds(1)) {}
      let program = Program(
        ["sh", "-c", "cat; pwd; echo $A >&2; exit 7"], folder: "/", environment: ["A": "a b"])
      let result = try await program.run(timeout: .seconds(60), input: Bytes("in ".utf8))
      #expect((result.status, result.output, result.errors) == (7, "in /\n", "a b\n"))
      #expect(Loop.now == start)
    }
  }

  @Test func aMissingOrEndlessProgramIsARigFault() throws {
    try Loop.run(.virtual) {
      await #expect(throws: RigFault("cannot run './no-such': No such file or directory")) {
        try await Program(["./no-such"]).run(timeout: .seconds(60))
      }
      await #expect(throws: RigFault("'tail -f /dev/null' did not finish within 1 ms")) {
        try await Program(["tail", "-f", "/dev/null"]).run(timeout: .milliseconds(1))
      }
    }
  }
}
