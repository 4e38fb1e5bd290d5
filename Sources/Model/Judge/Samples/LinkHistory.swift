import Basics
import Records
import RoleEvents

/// When the roles had links, and when a value may have gone over one.
struct LinkHistory {
  /// What may bring an app a value. So may any event of a role's program.
  private static let carriers: Set<RoleEventKind> = [
    .read, .subscribed, .sent, .written, .answered, .opened, .strangerRead, .strangerSubscribed,
  ]

  /// In order, each with the number of links that it left open.
  private var changes: [(at: TimeSpan, open: Int)] = []
  /// The times of those, in order.
  private var requests: [TimeSpan] = []
  /// From here on, the timeline lacks some of those events.
  private var cut = TimeSpan.longest

  var openLinks: Int { changes.last?.open ?? 0 }

  /// Give it the roles' events in their order.
  mutating func note(_ event: Event) {
    switch event.roleKind {
    case .connected: changes.append((event.at, openLinks + 1))
    case .disconnected: changes.append((event.at, openLinks - 1))
    case .note:
      guard let name = event.omission?.name else { return }
      let kind = RoleEventKind(rawValue: name)
      if kind.map({ $0 == .connected || $0 == .disconnected || Self.carriers.contains($0) }) != false {
        cut = min(cut, event.at)
      }
    case let kind?: if Self.carriers.contains(kind) { requests.append(event.at) }
    case nil: requests.append(event.at)
    }
  }

  /// Whether the links had all ended before the span, and no value can have been sent during it.
  func sentNothing(during span: ClosedRange<TimeSpan>) -> Bool {
    let past = changes.firstIndexOfTail { $0.at >= span.lowerBound }
    guard span.upperBound < cut, past > 0, changes[past - 1].open == 0 else { return false }
    let next = requests.firstIndexOfTail { $0 >= span.lowerBound }
    return next == requests.count || requests[next] > span.upperBound
  }
}
