import Basics
import CSystem
import Glibc

/// Turns Ctrl-C, SIGTERM and SIGHUP into the cancellation of a task, so that it can clean up.
package enum Signals {
  private static var stopping: sigset_t {
    var set = sigset_t()
    sigemptyset(&set)
    for number in [SIGINT, SIGTERM] + (ignoresHangup ? [] : [SIGHUP]) { sigaddset(&set, number) }
    return set
  }

  /// `nohup` starts a program with SIGHUP ignored. Linux still delivers an ignored signal that is blocked.
  private static var ignoresHangup: Bool {
    var action = sigaction()
    sigaction(SIGHUP, nil, &action)
    return unsafeBitCast(action.__sigaction_handler.sa_handler, to: Int.self)
      == unsafeBitCast(SIG_IGN as sig_t?, to: Int.self)
  }

  /// Call before any thread or loop starts. From then on the signals wait for `cancelling`.
  package static func hold() {
    var set = stopping
    pthread_sigmask(SIG_BLOCK, &set, nil)
    signal(SIGPIPE, SIG_IGN)
  }

  /// Runs `body`, and gives its result with the number of the signal that cancelled it, if any.
  @Loop package static func cancelling<Value: Sendable>(
    _ body: @escaping @Loop () async throws -> Value
  ) async throws -> (result: Result<Value, any Error>, signal: Int32?) {
    var set = stopping
    let descriptor = try systemCall("watch for signals") {
      signalfd(-1, &set, Int32(SFD_CLOEXEC | SFD_NONBLOCK))
    }
    defer { close(descriptor) }
    var received: Int32?
    var task: Task<Result<Value, any Error>, Never>?
    let watch = try Watch(descriptor, holdsTime: false) { _ in
      var info = signalfd_siginfo()
      guard read(descriptor, &info, MemoryLayout<signalfd_siginfo>.size) > 0 else { return }
      received = received ?? Int32(info.ssi_signo)
      task?.cancel()
    }
    defer { watch.cancel() }
    let started = Loop.spawn { await Result(running: body) }
    task = started
    return (await started.value, received)
  }
}
