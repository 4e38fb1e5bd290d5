package enum LogFormat: String, CaseIterable, Sendable {
  /// Timed on arrival.
  case plain
  case logcat
  case iosJSON = "ios-json"
  case iosSyslog = "ios-syslog"
}
