import Basics
import PhoneLogs
import YAML

/// A built-in phone as a rig describes it.
package struct SimulatedPhone: Sendable {
  /// Failures of the rig's hold on a phone. None is the app's doing.
  enum Fault: String, CaseIterable, Sendable {
    case logDies = "log-dies"
    case logLoses = "log-loses"
    case logStalls = "log-stalls"
    case logLags = "log-lags"
    case clockSteps = "clock-steps"
    case missesState = "misses-state"
    case leavesState = "leaves-state"
  }

  package static let keys = [
    "platform", "os", "model", "flaws", "habits", "faults", "stumbles", "neighbours", "out-of-range",
    "charging", "drain",
  ]

  package var details: PhoneDetails
  let isCharging: Bool
  /// In percent an hour.
  let drain: Double
  private(set) var flaws: Set<Flaw>
  let habits: Set<Habit>
  /// The share of samples that it misses or answers far too late.
  let stumbles: Double
  let faults: [(fault: Fault, timing: Timing)]
  /// With no timing, a neighbour is always there.
  let neighbours: [(kind: Neighbour.Kind, timing: Timing?)]
  /// It and the dongles cannot hear each other. Its neighbours reach both.
  let isOutOfRange: Bool

  /// The same phone with the reference app.
  var sound: SimulatedPhone {
    var phone = self
    phone.flaws = []
    return phone
  }

  /// Reads its own keys of the phone's mapping.
  package init?(_ field: Field) {
    let errors = field.problems.errorCount
    guard let entries = field.entries() else { return nil }
    func value(_ key: String) -> Field? { entries.first { $0.name == key } }
    func items(_ key: String, named name: String) -> [Field] {
      value(key)?.oneOrMany().map { Field($0.node, name: name, problems: $0.problems) } ?? []
    }
    let platform = value("platform")?.choice(Platform.self) ?? .ios
    isCharging = value("charging")?.bool() ?? false
    drain = value("drain")?.percentage().map { $0 * 100 } ?? 1.5
    flaws = Set(items("flaws", named: "flaw").compactMap { $0.choice() })
    habits = Set(items("habits", named: "habit").compactMap { $0.choice() })
    let quirks = flaws.map(\.rawValue) + habits.map(\.rawValue)
    faults = items("faults", named: "fault").compactMap { $0.parsed(Self.fault) }
    neighbours = items("neighbours", named: "neighbour").compactMap { $0.parsed(Self.neighbour) }
    isOutOfRange = value("out-of-range")?.bool() ?? false
    stumbles = value("stumbles")?.percentage() ?? 0
    details = PhoneDetails(
      platform: platform, os: value("os")?.parsed(Self.version) ?? (platform == .ios ? "18.2" : "14"),
      model: value("model")?.text() ?? (platform == .ios ? "iPhone 16" : "Pixel 8"),
      appBuild: quirks.isEmpty ? "reference" : quirks.sorted().joined(separator: "+"))
    guard field.problems.errorCount == errors else { return nil }
  }

  private static func version(_ text: String) throws -> String {
    guard text.split(separator: ".", omittingEmptySubsequences: false).allSatisfy({ UInt16($0) != nil })
    else {
      throw InputError("\(text.quoted) is not a version like 18.1")
    }
    return text
  }

  private static func neighbour(_ text: String) throws -> (kind: Neighbour.Kind, timing: Timing?) {
    let option = Option(text)
    guard let kind = Neighbour.Kind(rawValue: option.name) else {
      let hint = option.name.suggestion(from: Neighbour.Kind.allCases.map(\.rawValue))
      throw InputError("unknown neighbour \(option.name.quoted)\(hint)")
    }
    return (kind, option.value == nil ? nil : try option.timing())
  }

  private static func fault(_ text: String) throws -> (fault: Fault, timing: Timing) {
    let option = Option(text)
    guard let fault = Fault(rawValue: option.name) else {
      let hint = option.name.suggestion(from: Fault.allCases.map(\.rawValue))
      throw InputError("unknown fault \(option.name.quoted)\(hint)")
    }
    return (fault, try option.timing())
  }
}
