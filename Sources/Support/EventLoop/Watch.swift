import Basics
import CSystem
import Glibc

/// Calls back while a descriptor is ready. Cancel it before closing the descriptor.
@Loop package final class Watch {
  package struct Events: OptionSet, Sendable {
    package let rawValue: UInt32

    package init(rawValue: UInt32) { self.rawValue = rawValue }

    package static let readable = Events(rawValue: EPOLLIN.rawValue)
    package static let writable = Events(rawValue: EPOLLOUT.rawValue)
    /// An error or a hang-up. Always reported.
    package static let broken = Events(rawValue: EPOLLERR.rawValue | EPOLLHUP.rawValue)
  }

  private let descriptor: Int32
  private let token: UInt64

  /// Virtual time stands still while a watch that `holdsTime` exists.
  package init(
    _ descriptor: Int32, for events: Events = .readable, holdsTime: Bool = true,
    action: @escaping @Loop (Events) -> Void
  ) throws(SystemError) {
    self.descriptor = descriptor
    let call = unsafeBitCast(action, to: ((Events) -> Void).self)
    token = try Executor.current.watches.add(descriptor, events: events.rawValue, holdsTime: holdsTime) {
      call(Events(rawValue: $0))
    }
  }

  package func change(to events: Events) throws(SystemError) {
    try Executor.current.watches.change(descriptor, token: token, events: events.rawValue)
  }

  package func cancel() { Executor.current.watches.remove(descriptor, token: token) }
}

/// A timeout on the real clock, for waiting on the real world from either kind of loop.
@Loop package final class RealTimeout {
  private let changed: Condition
  private let descriptor: Int32
  private var watch: Watch?
  private var expired = false

  /// Whether `isMet` came true within `timeout` of real time.
  @discardableResult
  package static func wait(on changed: Condition, upTo timeout: TimeSpan, for isMet: () -> Bool) async throws
    -> Bool
  {
    let limit = try RealTimeout(changed)
    defer { limit.end() }
    try setTimerDescriptor(limit.descriptor, to: max(timeout, .microseconds(1)), absolute: false)
    limit.watch = try Watch(limit.descriptor) { _ in limit.expire() }
    try await changed.wait(until: nil) { isMet() || limit.expired }
    return isMet()
  }

  private init(_ changed: Condition) throws {
    self.changed = changed
    descriptor = try makeTimerDescriptor()
  }

  private func expire() {
    expired = true
    changed.signal()
  }

  private func end() {
    watch.take()?.cancel()
    close(descriptor)
  }
}
