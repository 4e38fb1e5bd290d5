import Basics

/// How a phone's clock stood against the host's at one moment.
package struct ClockSync: Equatable, Sendable {
  package var host: UnixTime
  /// The phone's time minus the host's.
  package var offset: TimeSpan
  /// The true offset is within this of `offset`.
  package var bound: TimeSpan

  package init(host: UnixTime, offset: TimeSpan, bound: TimeSpan) {
    self.host = host
    self.offset = offset
    self.bound = bound
  }

  /// The drift that is allowed for until more is seen. Two poor crystals stay within it.
  package static let assumedDrift = 200e-6

  /// The least by which the offset must have changed between two readings.
  func leastChange(since earlier: ClockSync) -> TimeSpan {
    max(.zero, (offset - earlier.offset).magnitude - bound - earlier.bound)
  }
}

extension TimeSpan {
  package func scaled(by factor: Double) -> TimeSpan { TimeSpan(seconds: seconds * factor) }
}
