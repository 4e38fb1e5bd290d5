import Basics
import EventLoop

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
  static let assumedDrift = 200e-6

  /// Each round trip confines the offset, since the phone read its clock during it. Together they
  /// are at least as tight as the fastest.
  @Loop static func measure(_ read: @Loop () async throws -> ClockReading?) async throws -> ClockSync? {
    let start = Loop.now
    var best: ClockSync?
    for trip in 1...5 {
      let sent = Loop.unixTime(at: Loop.now)
      guard let reading = try await read() else { return nil }
      let back = Loop.unixTime(at: Loop.now)
      var (low, high) = (reading.time - back, reading.time + reading.resolution - sent)
      if let best {
        let reach = best.bound + (back - best.host).scaled(by: assumedDrift)
        let (tightLow, tightHigh) = (max(low, best.offset - reach), min(high, best.offset + reach))
        // Trips that disagree have a step between them, and the later one is right.
        if tightLow <= tightHigh { (low, high) = (tightLow, tightHigh) }
      }
      let half = (high - low + Span(nanoseconds: 1)) / 2
      best = ClockSync(host: back, offset: low + half, bound: half)
      if trip >= 2, Loop.now - start > .seconds(1) { break }
    }
    return best
  }

  /// The least by which the offset must have changed between two readings.
  func leastChange(since earlier: ClockSync) -> Span {
    max(.zero, (offset - earlier.offset).magnitude - bound - earlier.bound)
  }
}

extension Span {
  func scaled(by factor: Double) -> Span { Span(seconds: seconds * factor) }
}

extension ClockReading {
  /// Reads Unix time, as in `1772615702.152844`. The number of digits gives the resolution.
  init?(parsing text: String) {
    var cursor = Cursor(Bytes(text.trimmed.utf8)[...])
    guard let stamp = cursor.epoch(), cursor.isAtEnd else { return nil }
    self = stamp
  }
}
