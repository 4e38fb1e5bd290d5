import Basics
import Lab
import YAML

/// One subcommand: what it takes, how it explains itself, and what it does.
struct Command: Sendable {
  let name: String
  /// What follows the name in a usage line, as in `PLAN... --rig RIG`.
  let usage: String
  let summary: String
  let options: [Option]
  let examples: [String]
  let run: @Sendable (Arguments) throws -> ExitStatus
}

struct Option: Sendable {
  /// Without its dashes.
  let name: String
  /// What its value is called; nil for a switch.
  let value: String?
  let help: String
  let repeats: Bool

  init(_ name: String, _ value: String? = nil, repeats: Bool = false, help: String) {
    self.name = name
    self.value = value
    self.help = help
    self.repeats = repeats
  }

  static let results = Option("results", "DIR", help: "Where runs are kept (default: results)")
  static let rig = Option("rig", "RIG", help: "The rig file: dongles and phones")
}

struct ExitStatus: Equatable, Sendable {
  let code: Int32

  static let success = ExitStatus(code: 0)
  static let failed = ExitStatus(code: 1)
  static let badInput = ExitStatus(code: 2)
  /// The rig or the host is at fault, or the evidence does not decide.
  static let undecided = ExitStatus(code: 3)
  static let busy = ExitStatus(code: 4)

  static func interrupted(by signal: Int32) -> ExitStatus { ExitStatus(code: 128 + signal) }
}

extension ExitStatus {
  init(of error: any Error) {
    self = error is InputError || error is FileErrors ? .badInput : error is Busy ? .busy : .undecided
  }
}
