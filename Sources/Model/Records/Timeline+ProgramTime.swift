import Basics

// A role's program is part of the rig, so the time for which it keeps a phone waiting is not the app's.

extension Event {
  /// For a role's `answered` event, how long the program held the phone up, ending at `at`.
  package var programHold: TimeSpan? {
    guard lane == .role, name == "answered" else { return nil }
    return fields["held"].flatMap(Double.init).map(TimeSpan.init(seconds:))
  }
}

extension Timeline {
  /// For how long between these times some program held the phone up. Holds that overlap count once.
  package func programTime(from start: TimeSpan, to end: TimeSpan) -> TimeSpan {
    let holds = events.compactMap { event in event.programHold.map { (start: event.at - $0, end: event.at) } }
    var (total, reached) = (TimeSpan.zero, start)
    for hold in holds.sorted(by: { $0.start < $1.start }) {
      total += max(.zero, min(hold.end, end) - max(hold.start, reached))
      reached = max(reached, hold.end)
    }
    return total
  }
}
