import EventLoop
import PhoneLogs

/// The values of a phone's `driver:` key.
///
/// To add a driver, write a `PhoneDriver`, add a case here, and return its `Traits`. Those list the rig
/// keys that it allows. `PhoneSpec` reads their values, and `PhoneSurvey` looks for the tools that it needs.
package enum DriverKind: String, CaseIterable, Sendable {
  case command, android, ios, simulated

  struct Traits {
    /// The keys that a phone with this driver may have, besides those that every phone may have.
    var keys: [String]
    /// Nil if the driver serves any platform, and so the rig file has to name one.
    var platform: Platform?
    /// The key that says which of the attached phones is meant.
    var identifierKey: String?
    /// Lists the attached phones that this driver could use.
    var findPhones: @Loop () async throws -> [FoundPhone] = { [] }
    var makeDriver: @Loop (PhoneSpec) -> (any PhoneDriver)?
  }

  var traits: Traits {
    switch self {
    case .command:
      Traits(
        keys: ["platform", "os", "model", "log", "log-format", "clock", "install", "battery", "emulated"],
        makeDriver: { spec in spec.declared.map { CommandDriver(spec, details: $0) } })
    case .android:
      Traits(
        keys: ["serial", "screen", "os", "model", "install", "battery", "emulated"], platform: .android,
        identifierKey: "serial",
        findPhones: { try await ADB.findPhones() },
        makeDriver: { spec in spec.identifier.map { AndroidDriver(spec, adb: ADB(serial: $0)) } })
    case .ios:
      Traits(
        keys: ["udid", "os", "model", "install", "battery", "process", "tunneld", "wda", "screen"],
        platform: .ios,
        identifierKey: "udid",
        findPhones: { try await IOSTools.findPhones() },
        makeDriver: { spec in
          spec.identifier.map { IOSDriver(spec, tools: IOSTools(udid: $0, usesTunneld: spec.usesTunneld)) }
        })
    case .simulated:
      // The simulator is in a higher layer, so it supplies its own keys and makes its own driver.
      Traits(keys: [], makeDriver: { _ in nil })
    }
  }

  /// The platform of every phone that this driver controls. Nil for `command` and `simulated`.
  package var platform: Platform? { traits.platform }
}

/// A phone that is plugged in, with its details or the reason why it would not give them.
struct FoundPhone: Sendable {
  var identifier: String
  var details: PhoneDetails?
  var finding: Finding?
}
