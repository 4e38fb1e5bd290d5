import Basics
import Drivers
import EventLoop

/// Stands in for the person whom an `ask` step prompts. What it does lasts until the app is restarted.
@Loop final class User: Operator {
  /// Each is known by a phrase. Any other prompt is only acknowledged.
  enum Action: String, CaseIterable {
    case stopRanging = "ranging off"
    case dropBackgroundMode = "no background mode"
    case advertiseNextService = "advertise its next service"
    case disconnect = "disconnect"
  }

  private let phones: @Loop () -> [Handset]

  init(phones: @escaping @Loop () -> [Handset]) { self.phones = phones }

  func ask(_ text: String) async throws -> Interval {
    let start = Loop.now
    try await Loop.sleep(for: .seconds(2))
    let prompt = Bytes(text.lowercased().utf8)
    for action in Action.allCases where prompt.contains(Bytes(action.rawValue.utf8)) {
      for phone in phones() { phone.app?.obey(action) }
    }
    try await Loop.sleep(for: .milliseconds(500))
    return Interval(start: start, end: Loop.now)
  }
}
