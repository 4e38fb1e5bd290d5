import Basics

/// Puts a live log's lines on the host's clock, and holds back those that are not new.
package struct LineTimer {
  package enum Timing: Equatable {
    case new(at: UnixTime, bound: TimeSpan)
    /// From before the log was first followed.
    case old(by: TimeSpan)
    /// Delivered once already, before the stream was restarted.
    case repeated
    /// Its time cannot be true.
    case misdated(String)
  }

  /// Beyond this, a line's time and its arrival disagree.
  private static let slack = TimeSpan.seconds(2)

  /// Nil if the phone's clock cannot be read. It is then taken to be the host's.
  package var clock: PhoneClock?
  /// How far the host's wall clock has been stepped. With no `clock`, the stamps are taken to have stepped too.
  package var hostClockShift = TimeSpan.zero
  package private(set) var opened: UnixTime
  /// The newest stamp delivered, and the lines that bore it.
  private var newest: (time: UnixTime, entries: [LogEntry])?
  /// What `newest` was when the stream was restarted, with how often each line is still to come again.
  private var replay: (time: UnixTime, entries: [LogEntry: Int])?

  package init(clock: PhoneClock?, opened: UnixTime) {
    self.clock = clock
    self.opened = opened
  }

  package mutating func streamRestarted() {
    replay = newest.map { ($0.time, Dictionary($0.entries.map { ($0, 1) }, uniquingKeysWith: +)) }
  }

  /// After a step, earlier stamps say nothing of what is new.
  package mutating func clockStepped(at time: UnixTime) { (opened, newest, replay) = (time, nil, nil) }

  package mutating func time(_ entry: LogEntry, arrived: UnixTime) -> Timing {
    guard let stamp = entry.stamp else { return .new(at: arrived, bound: .zero) }
    let unshifted = stamp.time - hostClockShift
    let range = clock?.hostTimes(of: stamp) ?? unshifted...(unshifted + stamp.resolution)
    if range.upperBound < opened { return .old(by: arrived - range.upperBound) }
    if clock != nil, range.lowerBound - arrived > Self.slack {
      return .misdated("a log line is dated \(range.lowerBound - arrived) ahead of the phone's clock")
    }
    guard isNew(entry, at: stamp.time) else { return .repeated }
    // No line was written after it arrived.
    let (low, high) = (min(range.lowerBound, arrived), min(range.upperBound, arrived))
    let half = (high - low + TimeSpan(nanoseconds: 1)) / 2
    guard clock == nil else { return .new(at: low + half, bound: max(half, range.lowerBound - arrived)) }
    guard arrived - high <= Self.slack else {
      return .misdated(
        "a log line came \(arrived - high) after its time, and the phone has no 'clock' command")
    }
    // The delay may as well be the clock's error.
    return .new(at: low + half, bound: max(half, arrived - low - half))
  }

  private mutating func isNew(_ entry: LogEntry, at time: UnixTime) -> Bool {
    if let replayed = replay?.time, time <= replayed {
      if time < replayed { return false }
      if let count = replay?.entries[entry], count > 0 {
        replay?.entries[entry] = count - 1
        return false
      }
    }
    if newest.map({ time > $0.time }) ?? true { newest = (time, []) }
    if newest?.time == time, newest?.entries.count ?? 0 < 10_000 { newest?.entries.append(entry) }
    return true
  }
}
