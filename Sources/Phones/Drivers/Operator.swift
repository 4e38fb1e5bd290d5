import Basics
import EventLoop
import Glibc

/// The person at the bench.
@Loop package protocol Operator: AnyObject, Sendable {
  /// From the asking to the answer.
  func ask(_ text: String) async throws -> Interval
}

/// Prompts on standard error with a bell, and waits for Enter.
@Loop package final class TerminalOperator: Operator {
  /// Whether somebody could answer.
  package nonisolated static var isAvailable: Bool {
    // A job in the background would be stopped for touching its terminal.
    isatty(STDIN_FILENO) == 1 && [-1, getpgrp()].contains(tcgetpgrp(STDIN_FILENO))
  }

  private let patience: TimeSpan
  private let oneAtATime = Turnstile()

  package init(patience: TimeSpan = .minutes(10)) { self.patience = patience }

  package func ask(_ text: String) async throws -> Interval {
    try await oneAtATime.pass {
      guard Self.isAvailable else {
        throw RigFault("there is no terminal on which to ask: \(text.printable)")
      }
      // An Enter that was pressed earlier answers nothing.
      tcflush(STDIN_FILENO, TCIFLUSH)
      let start = Loop.now
      let prompt = "\u{7}\n>>> \(text.printable)\n>>> Press Enter when that is done. "
      Outbox.errors.post(prompt)
      guard try await enterIsPressed() else {
        throw RigFault("the operator did not answer within \(patience): \(text.printable)")
      }
      return Interval(start: start, end: Loop.now)
    }
  }

  private func enterIsPressed() async throws -> Bool {
    let changed = Condition()
    var (isPressed, isClosed) = (false, false)
    let watch = try Watch(STDIN_FILENO) { _ in
      var typed = Bytes(repeating: 0, count: 256)
      let count = read(STDIN_FILENO, &typed, 256)
      isClosed = count <= 0
      isPressed = isPressed || typed.contains(0x0A) || typed.contains(0x0D)
      changed.signal()
    }
    defer { watch.cancel() }
    try await RealTimeout.wait(on: changed, upTo: patience) { isPressed || isClosed }
    if isClosed, !isPressed { throw RigFault("the operator's terminal gave end-of-file, not Enter") }
    return isPressed
  }
}
