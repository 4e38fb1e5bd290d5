import Basics
import YAML

/// How long a rig waits for its parts: the `recovery:` key of a rig file.
package struct Recovery: Equatable, Sendable {
  /// For late log lines.
  package var drain = TimeSpan.seconds(1)
  /// For a `command` phone's log program to attach. What a plain log prints until then is history.
  package var logStart = TimeSpan.milliseconds(500)
  /// The rig file gives `logStart`, and so vouches that the program has attached by then.
  package var knowsLogStart = false
  /// For a log to show life, or to start again.
  package var logRestart = TimeSpan.seconds(5)
  /// For a lost dongle to come back.
  package var dongle = TimeSpan.seconds(10)

  package init() {}

  package init?(_ field: Field) {
    let errors = field.problems.errorCount
    guard let table = field.table(["drain", "log-start", "log-restart", "dongle"]) else { return nil }
    drain = table["drain"]?.span() ?? drain
    logStart = table["log-start"]?.positiveSpan() ?? logStart
    knowsLogStart = table["log-start"] != nil
    logRestart = table["log-restart"]?.positiveSpan() ?? logRestart
    dongle = table["dongle"]?.positiveSpan() ?? dongle
    guard field.problems.errorCount == errors else { return nil }
  }
}
