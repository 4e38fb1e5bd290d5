/// A moment on the event loop's clock, which never steps.
package struct Instant: Hashable, Comparable, Sendable {
  package var sinceOrigin: TimeSpan

  package init(sinceOrigin: TimeSpan) { self.sinceOrigin = sinceOrigin }

  package static func < (left: Instant, right: Instant) -> Bool { left.sinceOrigin < right.sinceOrigin }
  package static func + (left: Instant, right: TimeSpan) -> Instant {
    .init(sinceOrigin: left.sinceOrigin + right)
  }
  package static func - (left: Instant, right: TimeSpan) -> Instant { left + -right }
  package static func - (left: Instant, right: Instant) -> TimeSpan { left.sinceOrigin - right.sinceOrigin }
  package static func += (left: inout Instant, right: TimeSpan) { left = left + right }
}

/// From a command being issued to its being confirmed. Its effect began somewhere between.
package struct Interval: Hashable, Sendable {
  package var start: Instant
  package var end: Instant

  package init(start: Instant, end: Instant) {
    self.start = start
    self.end = end
  }
}
