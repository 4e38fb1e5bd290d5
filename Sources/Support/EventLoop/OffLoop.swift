import Basics
import CSystem
import Glibc
import Synchronization

/// Makes calls that block, such as taking an adapter down, on a thread of their own. It waits for them
/// even when cancelled, so that what they opened is not lost. Every failure is a `RigFault`.
///
/// The usual `patience` is longer than the kernel's own timeouts for a dead device.
@Loop package func offLoop<Value: Sendable>(
  patience: TimeSpan = .seconds(30), _ body: @escaping @Sendable () throws -> Value
) async throws(RigFault) -> Value {
  let result = await Loop.shielded {
    await Result(running: { try await runOnThread(body, patience: patience) })
  }
  do { return try result.get() } catch { throw RigFault("\(error)") }
}

private final class Job: Sendable {
  let run: @Sendable () -> Void

  init(_ run: @escaping @Sendable () -> Void) { self.run = run }
}

private final class Outcome<Value: Sendable>: Sendable {
  let result = Mutex<Result<Value, any Error>?>(nil)
}

@Loop private func runOnThread<Value: Sendable>(
  _ body: @escaping @Sendable () throws -> Value, patience: TimeSpan
) async throws -> Value {
  var ends: [Int32] = [0, 0]
  try systemCall("make a pipe") { blerig_pipe(&ends) }
  defer { close(ends[0]) }
  let outcome = Outcome<Value>()
  try startThread(closing: ends[1]) {
    let result = Result(catching: body)
    outcome.result.withLock { $0 = result }
  }
  let changed = Condition()
  let watch = try Watch(ends[0]) { _ in changed.signal() }
  defer { watch.cancel() }
  try await RealTimeout.wait(on: changed, upTo: patience) { outcome.result.withLock { $0 != nil } }
  guard let result = outcome.result.withLock({ $0 }) else {
    throw RigFault("the kernel did not answer within \(patience)")
  }
  return try result.get()
}

private func startThread(closing descriptor: Int32, _ body: @escaping @Sendable () -> Void) throws {
  do {
    try startThread {
      body()
      close(descriptor)
    }
  } catch {
    close(descriptor)
    throw error
  }
}

func startThread(_ body: @escaping @Sendable () -> Void) throws {
  let job = Unmanaged.passRetained(Job(body))
  var thread = pthread_t()
  let code = pthread_create(
    &thread, nil,
    { pointer in
      if let pointer { Unmanaged<Job>.fromOpaque(pointer).takeRetainedValue().run() }
      return nil
    }, job.toOpaque())
  guard code == 0 else {
    job.release()
    throw SystemError("start a thread", code: code)
  }
  pthread_detach(thread)
}
