import Basics
import Synchronization

/// The current thread's event loop.
///
/// Everything that keeps state is a plain class on this actor, so only one piece of code runs at a time and
/// nothing needs a lock. Each turn runs the tasks that are ready, reads the descriptors that have input, and
/// then fires the timers that are due.
///
/// The same code runs on either of two clocks. In real time, the loop sleeps until the next input or timer.
/// In virtual time it never sleeps: when every task is waiting, the clock jumps to the next timer, so
/// `Loop.sleep(for: .minutes(30))` returns at once with `Loop.now` half an hour later. While blerig waits
/// for a real child process, virtual time stands still, so that the process's speed changes no result.
@globalActor
package actor Loop {
  package static let shared = Loop()

  package nonisolated var unownedExecutor: UnownedSerialExecutor {
    Executor.current.asUnownedSerialExecutor()
  }

  package enum Clock: Sendable {
    case real
    case virtual(start: UnixTime)

    /// Virtual time from a fixed date, 4 March 2026.
    package static let virtual = Clock.virtual(start: UnixTime(sinceEpoch: .seconds(1_772_615_700)))
  }

  /// In virtual time, every task waits and no timer is set.
  package struct Deadlock: Error, Equatable {}

  /// Runs `body` on a new loop on this thread. `body` must end the tasks that it starts.
  package static func run<Value: Sendable>(
    _ clock: Clock, _ body: @escaping @Loop () async throws -> Value
  ) throws -> Value {
    let executor = try Executor(clock: clock)
    let (outcome, end) = (Outcome<Value>(), End())
    try executor.run {
      start {
        let result = await Result(running: body)
        outcome.result.withLock { $0 = result }
        end.hasCome.store(true, ordering: .relaxed)
      }
    } until: {
      end.hasCome.load(ordering: .relaxed)
    }
    guard let result = outcome.result.withLock({ $0 }) else { throw Deadlock() }
    return try result.get()
  }

  @discardableResult
  private static func start<Value: Sendable>(
    _ body: @escaping @Loop @Sendable () async -> Value
  ) -> Task<Value, Never> {
    Task { await body() }
  }

  /// Each turn asks, so it is kept apart from the generic `Outcome`, which is slower to read.
  private final class End: Sendable {
    let hasCome = Atomic(false)
  }

  private final class Outcome<Value: Sendable>: Sendable {
    let result = Mutex<Result<Value, any Error>?>(nil)
  }
}

extension Loop {
  @Loop package static var now: Instant { Executor.current.now }

  /// The host's wall time, counted from the loop's start so that it never steps.
  @Loop package static func unixTime(at instant: Instant) -> UnixTime {
    Executor.current.epoch + instant.sinceOrigin
  }

  @Loop package static func instant(at time: UnixTime) -> Instant {
    Instant(sinceOrigin: time - Executor.current.epoch)
  }

  @Loop @discardableResult
  package static func at(_ deadline: Instant, _ action: @escaping @Loop () -> Void) -> Timer {
    // The executor calls it on this actor's thread, which the type system cannot see.
    Executor.current.timers.add(at: deadline, unsafeBitCast(action, to: (() -> Void).self))
  }

  @Loop @discardableResult
  package static func after(_ delay: TimeSpan, _ action: @escaping @Loop () -> Void) -> Timer {
    at(now + delay, action)
  }

  @Loop package static func sleep(until deadline: Instant) async throws {
    try await Condition().wait(until: Optional(deadline)) { false }
  }

  @Loop package static func sleep(for span: TimeSpan) async throws {
    try await Condition().wait(until: Optional(now + span)) { false }
  }

  /// How early to get ready for a deadline that must be met exactly. Virtual time needs no allowance.
  @Loop package static var runUp: TimeSpan { Executor.current.isVirtual ? .zero : .milliseconds(2) }

  /// Like `sleep`, for the last `runUp` before a deadline. It keeps the processor busy, since an idle one
  /// takes tenths of a millisecond to wake. Input is served meanwhile.
  @Loop package static func stayAwake(until deadline: Instant) async throws {
    Executor.current.awakeUntil = max(Executor.current.awakeUntil, min(deadline, now + runUp))
    try await sleep(until: deadline)
  }

  /// The only way to start a task: any other may leave the loop and break virtual time.
  @Loop @discardableResult
  package static func spawn<Value: Sendable>(_ body: @escaping @Loop () async -> Value) -> Task<Value, Never>
  {
    start(body)
  }

  /// Runs `body` to its end even if the caller has been cancelled. For cleaning up.
  @Loop package static func shielded<Value: Sendable>(_ body: @escaping @Loop () async -> Value) async
    -> Value
  {
    await spawn(body).value
  }

  /// Runs `body` on all items at once, and waits for every one, even after one has failed.
  @Loop package static func all<Item: Sendable, Value: Sendable>(
    _ items: [Item], _ body: @escaping @Loop (Item) async throws -> Value
  ) async -> [Result<Value, any Error>] {
    let tasks = items.map { item in spawn { await Result(running: { try await body(item) }) } }
    return await withTaskCancellationHandler {
      var results: [Result<Value, any Error>] = []
      for task in tasks { results.append(await task.value) }
      return results
    } onCancel: {
      for task in tasks { task.cancel() }
    }
  }
}

extension Result where Failure == any Error, Success: Sendable {
  @Loop package init(running body: @Loop () async throws -> Success) async {
    do { self = .success(try await body()) } catch { self = .failure(error) }
  }
}
