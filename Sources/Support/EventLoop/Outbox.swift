import Basics
import Glibc
import Synchronization

/// Writes to a descriptor from a thread of its own, so that a paused terminal or a full pipe never holds the
/// loop up. Making the descriptor non-blocking would not do: the shell and other programs share that setting.
package final class Outbox: Sendable {
  package static let output = Outbox(STDOUT_FILENO)
  package static let errors = Outbox(STDERR_FILENO)

  private struct State {
    var waiting = Bytes()
    var dropped = 0
    var isWriting = false
  }

  private let descriptor: Int32
  private let limit: Int
  private let state = Mutex(State())

  /// Once `limit` bytes are waiting, further texts are dropped, and a line says so.
  package init(_ descriptor: Int32, limit: Int = 16 << 20) {
    self.descriptor = descriptor
    self.limit = limit
  }

  /// Returns at once. A failure to write is ignored.
  package func post(_ text: String) {
    let needsThread = state.withLock { state in
      if state.waiting.count < limit { state.waiting += text.utf8 } else { state.dropped += 1 }
      defer { state.isWriting = true }
      return !state.isWriting
    }
    guard needsThread else { return }
    // The thread inherits this mask, and so leaves every signal to the loop.
    var (all, usual) = (sigset_t(), sigset_t())
    sigfillset(&all)
    pthread_sigmask(SIG_SETMASK, &all, &usual)
    let hasStarted = (try? startThread { self.writeAll() }) != nil
    pthread_sigmask(SIG_SETMASK, &usual, nil)
    if !hasStarted { writeAll() }
  }

  package static func flushAll() {
    errors.flush()
    output.flush()
  }

  /// Blocks until everything has been written.
  package func flush() {
    while state.withLock({ $0.isWriting }) { usleep(200) }
  }

  private func writeAll() {
    while let bytes = takeWaiting() { try? Files.writeAll(bytes, to: descriptor, action: "write") }
  }

  private func takeWaiting() -> Bytes? {
    state.withLock { state in
      let notice = "\n(\(state.dropped.counted("message")) left out, since nobody was reading)\n"
      let bytes = state.waiting + (state.dropped > 0 ? Bytes(notice.utf8) : [])
      state = State(isWriting: !bytes.isEmpty)
      return bytes.isEmpty ? nil : bytes
    }
  }
}
