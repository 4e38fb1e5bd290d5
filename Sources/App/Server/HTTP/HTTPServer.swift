import Basics
import EventLoop

/// Runs an `HTTPDaemon` on the loop, and makes each reply in a task of its own.
@Loop final class HTTPServer {
  private let daemon: HTTPDaemon
  private var watch: Watch?
  private var timer: Timer?

  /// `screen` may refuse a request by its headers. `respond` gets the others.
  init(
    listener: Int32, screen: @escaping @Sendable (Request) -> Reply?,
    respond: @escaping @Loop (Request) async -> Reply
  ) throws {
    daemon = try HTTPDaemon(listener: listener)
    daemon.screen = screen
    daemon.handle = { exchange in Loop.spawn { exchange.answer(with: await respond(exchange.request)) } }
    daemon.needsRun = { self.run(after: .zero) }
    watch = try Watch(daemon.descriptor) { _ in self.run() }
  }

  func dropAnonymousConnections() { daemon.dropAnonymousConnections() }

  func stop() {
    watch.take()?.cancel()
    timer.take()?.cancel()
  }

  private func run() {
    timer.take()?.cancel()
    if let delay = daemon.run(), timer == nil { run(after: delay) }
  }

  private func run(after delay: TimeSpan) {
    timer?.cancel()
    timer = watch == nil ? nil : Loop.after(delay) { self.run() }
  }
}
