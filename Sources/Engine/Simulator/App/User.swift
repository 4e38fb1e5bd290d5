import Basics
import Drivers
import EventLoop

/// Stands in for the person whom an `ask` step prompts. What it does lasts until it is asked to undo that,
/// or the app is restarted.
@Loop final class User: Operator {
  /// Each is known by a phrase. Any other prompt is only acknowledged.
  enum Action: String, CaseIterable {
    case stopRanging = "ranging off"
    case resumeRanging = "ranging back on"
    case dropBackgroundMode = "no background mode"
    case restoreBackgroundMode = "usual build back"
    case advertiseFirstService = "advertise its first service"
    case advertiseNextService = "advertise its next service"
    case disconnect = "disconnect"
  }

  /// A phrase of each request for a state. The first that fits is the one.
  private static let states: KeyValuePairs<String, PhoneState> = [
    "unlock it and open": .foreground, "on the home screen": .background,
    "so that the screen is dark": .locked,
    "without unlocking": .lockedLit, "to suspend it": .suspended, "have the system end": .terminated,
    "swipe it away in": .forceQuit, "turn on low power mode": .lowPower, "until it dozes": .doze,
    "turn on airplane mode": .airplane, "switch bluetooth off": .bluetoothOff, "restart the phone": .rebooted,
    "in settings, deny": .noPermission,
  ]

  private let phones: @Loop () -> [Handset]
  /// The one that it holds, and puts into a state when asked.
  private let own: @Loop () -> Handset?

  init(of own: @escaping @Loop () -> Handset?, among phones: @escaping @Loop () -> [Handset]) {
    (self.own, self.phones) = (own, phones)
  }

  func ask(_ text: String) async throws -> Interval {
    let start = Loop.now
    try await Loop.sleep(for: .seconds(2))
    let prompt = Bytes(text.lowercased().utf8)
    for action in Action.allCases where prompt.contains(Bytes(action.rawValue.utf8)) {
      for phone in phones() { phone.app?.obey(action) }
    }
    if prompt.contains(Bytes("the request to pair".utf8)) {
      let last = text.split(separator: " ").last?.dropLast()
      own()?.dialogs.accept(number: last.flatMap { Int($0) })
    }
    if let state = Self.states.first(where: { prompt.contains(Bytes($0.key.utf8)) })?.value {
      own()?.enter(state)
      own()?.page?.set(.astray, false)
    }
    try await Loop.sleep(for: .milliseconds(500))
    return Interval(start: start, end: Loop.now)
  }
}
