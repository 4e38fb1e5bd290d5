import Basics
import Records

/// When the app logged one line, that is one event with one id.
struct LineTimes {
  /// How long after a packet an app may still log it, unless the phone hands over its reports in batches.
  static let reportDelay = TimeSpan.milliseconds(1200)
  /// Android's longest scan interval is 10.24 s.
  private static let longestPause = TimeSpan.seconds(12)
  /// One advertiser cannot send three packets in this time.
  private static let backlog = TimeSpan.milliseconds(20)
  private static let step = TimeSpan.seconds(1)

  /// In order.
  private var times: [TimeSpan] = []
  /// The latest that each can have been.
  private var latest: [TimeSpan] = []

  mutating func add(_ line: Event) {
    times.insert(line.at, at: times.firstIndexOfTail { $0 > line.at })
    latest.insert(line.latest, at: latest.firstIndexOfTail { $0 > line.latest })
  }

  func from(_ start: TimeSpan) -> ArraySlice<TimeSpan> {
    times.dropFirst(times.firstIndexOfTail { $0 >= start })
  }

  func came(after start: TimeSpan, before end: TimeSpan) -> Bool {
    latest.firstIndexOfTail { $0 >= start } < latest.firstIndexOfTail { $0 >= end }
  }

  /// Whether the line had come again and again since `start`, and had not ceased by `moment`.
  func wasComing(since start: TimeSpan, at moment: TimeSpan, atLeast count: Int) -> Bool {
    let (first, end) = (times.firstIndexOfTail { $0 > start }, latest.firstIndexOfTail { $0 >= moment })
    guard end - first >= count else { return false }
    let (last, pauses) = (times[end - 1], pauses(among: first..<end))
    if moment - last < max(Self.reportDelay * 3, min((pauses.max() ?? .zero) * 2, Self.longestPause)) {
      return true
    }
    // Batches may be any time apart, and then the next one comes when it is due.
    guard pauses.count >= 2, end < times.count else { return false }
    return [pauses[1], times[end] - last].allSatisfy { ($0 - pauses[0]).magnitude < Self.step }
  }

  /// Whether the first lines after `moment` came at once, though those since `start` had come one by one. A phone that
  /// was held up hands over in this way what it had kept back.
  func hasBacklog(since start: TimeSpan, at moment: TimeSpan) -> Bool {
    let (first, end) = (times.firstIndexOfTail { $0 > start }, latest.firstIndexOfTail { $0 >= moment })
    return end - first >= 3 && end + 2 < times.count && times[end - 1] - times[end - 3] >= Self.backlog
      && times[end + 2] - times[end] < Self.backlog
  }

  /// The last pauses of over a second, the latest first. It goes back a second at a time, however dense the lines are.
  private func pauses(among range: Range<Int>) -> [TimeSpan] {
    var (index, pauses): (Int, [TimeSpan]) = (range.upperBound - 1, [])
    for _ in 0..<20 {
      let earlier = times[index] - Self.step
      index = times.firstIndexOfTail { $0 >= earlier } - 1
      guard range.contains(index) else { break }
      let pause = times[index + 1] - times[index]
      if pause > Self.step { pauses.append(pause) }
    }
    return pauses
  }
}
