import Basics
import EventLoop
import PhoneLogs

/// Any device, through the user's own programs. `Phone` runs those for states, restarts and parking,
/// as it does for every driver, which leaves the log and the clock.
@Loop final class CommandDriver: PhoneDriver {
  private let spec: PhoneSpec
  private let declared: PhoneDetails
  private var app: String?

  init(_ spec: PhoneSpec, details: PhoneDetails) {
    self.spec = spec
    declared = details
  }

  var logFormat: LogFormat { spec.logFormat }
  var logZone: LogZone { .host }
  var appLines: AppLines { .all }

  func connect(app: String) { self.app = app }
  func details() -> PhoneDetails { declared }
  func automates(_ state: PhoneState) -> Bool { false }
  func enter(_ state: PhoneState) throws { throw RigFault("no command is given for \(state.rawValue)") }
  func check(_ state: PhoneState, justEntered: Bool) -> StateCheck { .unknown }
  func restartApp() -> Bool { false }
  func setParked(_ parked: Bool) -> Bool { false }
  func provokeLogLine() -> Bool { false }
  func restore() {}

  /// A clock command that is missing is reported with the phone's other missing commands.
  func findings(app: String?) async throws -> [Finding] {
    if let name = spec.clock?.arguments.first, isInstalled(name, in: spec.folder) {
      _ = try await readClock()
    }
    return []
  }

  func readClock() async throws -> ClockReading? {
    guard let clock = spec.clock else { return nil }
    let text = try await spec.informed(clock, app: app).output(timeout: .seconds(10))
    guard let reading = ClockReading(parsing: text) else {
      throw RigFault("\(clock) printed \(text.trimmed.quoted), not a Unix time like 1772615702.152844")
    }
    return reading
  }

  func followLog(output: @escaping @Loop (Bytes, Instant) -> Void, ended: @escaping @Loop (String) -> Void)
    throws -> any LogStream
  {
    guard let log = spec.log else { throw RigFault("\(spec.name) has no 'log' command") }
    return try ProgramStream(spec.informed(log, app: app), output: output, ended: ended)
  }
}
