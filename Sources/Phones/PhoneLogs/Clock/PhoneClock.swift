import Basics

/// What successive readings say of a phone's clock: its offset now, its drift, and its steps.
package struct PhoneClock {
  /// A change faster than this is a step, whatever else it may be.
  private static let fastestDrift = 0.05

  package private(set) var latest: ClockSync
  /// The first reading since the last step. Slow drift shows only against it.
  private var anchor: ClockSync
  private var drift = ClockSync.assumedDrift

  package init(_ first: ClockSync) { (latest, anchor) = (first, first) }

  /// Gives the jump, if the clock has gone outside the bounds that its lines were given.
  package mutating func update(_ sync: ClockSync) -> TimeSpan? {
    let (previous, allowed) = (latest, drift)
    func rate(since earlier: ClockSync) -> Double {
      sync.leastChange(since: earlier).seconds / max((sync.host - earlier.host).seconds, 1e-6)
    }
    let recent = rate(since: previous)
    latest = sync
    guard recent > allowed else {
      drift = max(ClockSync.assumedDrift, 2 * recent, 2 * rate(since: anchor))
      return nil
    }
    // Fast drift would go on, so allow for it. If it was a small step, the allowance fades.
    if recent < Self.fastestDrift { drift = 2 * recent } else { anchor = sync }
    return sync.offset - previous.offset
  }

  /// The host times at which the phone's clock can have shown this.
  package func hostTimes(of stamp: ClockReading) -> ClosedRange<UnixTime> {
    let time = stamp.time - latest.offset
    let reach = latest.bound + (time - latest.host).magnitude.scaled(by: drift)
    return (time - reach)...(time + stamp.resolution + reach)
  }
}
