import EventLoop

/// Runs `body` on a new loop. Ctrl-C or SIGTERM cancels it, and it then has time to clean up. Gives how
/// it ended, and the signal if one came.
package func runUntilSignal<Value: Sendable>(
  on clock: Loop.Clock, _ body: @escaping @Loop () async throws -> Value
) throws -> (result: Result<Value, any Error>, signal: Int32?) {
  Signals.hold()
  return try Loop.run(clock) { try await Signals.cancelling(body) }
}
