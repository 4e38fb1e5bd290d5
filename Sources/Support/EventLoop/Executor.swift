import Basics
import CSystem
import Glibc

/// The thread's job queue, timers and descriptors. It is Sendable only because executors must be:
/// nothing but its own thread touches it.
final class Executor: SerialExecutor, @unchecked Sendable {
  private static let takesJobs: Void = blerig_offer_jobs {
    Executor.take(unsafeBitCast($0, to: UnownedJob.self)) ? 1 : 0
  }

  static var current: Executor {
    guard let pointer = blerig_loop() else { preconditionFailure("a task has left its loop") }
    return Unmanaged<Executor>.fromOpaque(pointer).takeUnretainedValue()
  }

  /// Keeps a loop's task on its thread while it is outside the `Loop` actor, as when it awaits another task.
  /// An executor preference would do that too, but takes a lock at every `await`.
  private static func take(_ job: UnownedJob) -> Bool {
    guard blerig_loop() != nil else { return false }
    current.jobs.append(job)
    return true
  }

  let isVirtual: Bool
  /// The wall time at the clock's origin.
  let epoch: UnixTime
  var timers = TimerHeap()
  var leftovers: [Leftovers] = []
  /// In virtual time, resident programs answer one at a time.
  var programTurns: Turnstile?
  /// How much virtual time each of their answers takes.
  var programTime = TimeSpan.zero
  /// For timers up to then, the thread polls rather than sleeps.
  var awakeUntil = Instant(sinceOrigin: .zero)
  /// In virtual time, those who are told of a simulated stall.
  var stallWatchers: [Lateness] = []
  private var virtualNow = Instant(sinceOrigin: .zero)
  private var jobs: [UnownedJob] = []
  private var spareJobs: [UnownedJob] = []
  private let poller: Poller
  private var turns = 0

  init(clock: Loop.Clock) throws {
    poller = try Poller()
    switch clock {
    case .real:
      isVirtual = false
      epoch = UnixTime.host - Self.monotonic.sinceOrigin
    case .virtual(let start):
      isVirtual = true
      epoch = start
    }
  }

  private static var monotonic: Instant {
    var time = timespec()
    clock_gettime(CLOCK_MONOTONIC, &time)
    return Instant(sinceOrigin: TimeSpan(time))
  }

  var now: Instant { isVirtual ? virtualNow : Self.monotonic }
  var watches: Poller { poller }

  /// Moves virtual time on with nothing done, so that the timers in between fire late.
  func skip(_ span: TimeSpan) { virtualNow += span }

  func enqueue(_ job: consuming ExecutorJob) { jobs.append(UnownedJob(job)) }
  func asUnownedSerialExecutor() -> UnownedSerialExecutor { UnownedSerialExecutor(ordinary: self) }

  func checkIsolated() { precondition(Self.current === self, "a task has left its loop") }

  /// Makes this the thread's loop, calls `start`, and runs until `isDone`.
  func run(start: () -> Void, until isDone: () -> Bool) throws {
    Self.takesJobs
    let outer = blerig_loop()
    blerig_set_loop(Unmanaged.passUnretained(self).toOpaque())
    defer { blerig_set_loop(outer) }
    start()
    while true {
      runJobs()
      if isDone() { return }
      if isVirtual { try turnVirtual() } else { try turnReal() }
    }
  }

  private func runJobs() {
    while !jobs.isEmpty {
      swap(&jobs, &spareJobs)
      for job in spareJobs { job.runSynchronously(on: asUnownedSerialExecutor()) }
      spareJobs.removeAll(keepingCapacity: true)
    }
  }

  /// Input is read before timers fire, so that a stalled host never times out on an answer it has.
  private func turnReal() throws {
    let deadline = timers.nextDeadline
    try poller.poll(deadline.map { $0 <= max(now, awakeUntil) ? .never : .until($0) } ?? .forever)
    let due = now
    while let action = timers.pop(dueBy: due) { action() }
  }

  /// Virtual time stands still while a real program runs, so that its speed changes no result.
  private func turnVirtual() throws {
    turns &+= 1
    if let action = timers.pop(dueBy: virtualNow) {
      action()
    } else if poller.holdsTime {
      try poller.poll(.forever)
    } else if let deadline = timers.nextDeadline {
      virtualNow = deadline
    } else {
      throw Loop.Deadlock()
    }
    if turns % 2048 == 0 { try poller.poll(.never) }
  }
}
