import Basics
import EventLoop

extension PhoneDriver {
  /// Gives the phone `patience` to stop contradicting a state that it has just been put into.
  func awaitState(_ state: PhoneState, upTo patience: TimeSpan) async throws -> StateCheck {
    var found = StateCheck.unknown
    _ = try await poll(upTo: patience) {
      found = try await check(state, justEntered: true)
      return found == .confirmed || found == .unknown
    }
    return found
  }

  /// Throws if the phone contradicts the state. False if it does not say.
  func confirmEntry(to state: PhoneState, of name: String, upTo patience: TimeSpan) async throws -> Bool {
    let found = try await awaitState(state, upTo: patience)
    if case .contradicted(let text) = found { throw RigFault(name, isNotIn: state, text) }
    return found == .confirmed
  }

  func unconfirmed(_ state: PhoneState) -> String {
    "the phone neither confirmed nor denied the state \(state.rawValue); see for yourself that it gets there"
  }
}

extension Interval {
  @Loop init(during body: @Loop () async throws -> Void) async throws {
    let start = Loop.now
    try await body()
    self.init(start: start, end: Loop.now)
  }
}

extension RigFault {
  init(_ phone: String, isNotIn state: PhoneState, _ found: String) {
    self.init("\(phone) is not in the state \(state.rawValue): \(found)")
  }
}

/// Asks a phone again and again until it says yes, or the time is up.
@Loop func poll(
  upTo patience: TimeSpan, every pause: TimeSpan = .milliseconds(200), _ isMet: @Loop () async throws -> Bool
) async throws -> Bool {
  let deadline = Loop.now + patience
  while try await !isMet() {
    guard Loop.now < deadline else { return false }
    try await Loop.sleep(for: pause)
  }
  return true
}
