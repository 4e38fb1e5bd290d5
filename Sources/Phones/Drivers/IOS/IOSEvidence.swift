import Basics

/// What an iPhone's log has said about its state. The wording is Apple's own and drifts between
/// versions, so nil means only that nothing was recognised.
struct IOSEvidence {
  var isSuspended: Bool?
  /// When the system last suspended or resumed the app.
  private(set) var lastStateUpdate: Interval?
  private(set) var isInAirplaneMode: Bool?
  var isLocked: Bool?

  mutating func read(_ line: LogLine, app: String) {
    guard !line.isApp else { return }
    let text = line.message
    if text.hasPrefix("Received state update for "), let subject = text.word(after: " (app") {
      // `<ID(UUID)>,`, or `lication<ID>,` before iOS 17. An extension's lines name its app further on.
      let isApp = subject.drop { $0 != "<" }.dropFirst().prefix { !"(>".contains($0) } == app
      if isApp, text.mentions("running-") {
        let isNow = text.mentions("running-suspended")
        if isNow != isSuspended {
          lastStateUpdate = Interval(start: line.at - line.bound, end: line.at + line.bound)
        }
        isSuspended = isNow
      }
    } else if let value = text.word(after: "Airplane Mode is now ") {
      isInAirplaneMode = value.hasPrefix("On") || value.hasPrefix("1")
    } else if let change = ScreenChange(message: text, process: line.process) {
      isLocked = change == .locked
    }
  }
}
