import Basics

/// How a phone's clock stood against the host's at one moment.
package struct ClockSync: Equatable, Sendable {
  package var host: UnixTime
  /// The phone's time minus the host's.
  package var offset: Span
  /// The true offset is within this of `offset`.
  package var bound: Span

  package init(host: UnixTime, offset: Span, bound: Span) {
    self.host = host
    self.offset = offset
    self.bound = bound
  }

  /// The drift that is allowed for until more is seen. Two poor crystals stay within it.
  package static let assumedDrift = 200e-6

  /// The least by which the offset must have changed between two readings.
  func leastChange(since earlier: ClockSync) -> Span {
    max(.zero, (offset - earlier.offset).magnitude - bound - earlier.bound)
  }
}

extension Span {
  package func scaled(by factor: Double) -> Span { Span(seconds: seconds * factor) }
}
