import Basics
import YAML

/// One thing that is looked for on a phone's screen. Its raw value is its key under `screen:` in a rig.
protocol ScreenName: CaseIterable, Hashable, RawRepresentable<String>, Sendable {
  /// The ways of finding it, the best first.
  var standard: [String] { get }
}

/// How things are found on one phone's screen. They change with the OS and its language, so a rig can
/// replace any of them.
struct ScreenNames<Name: ScreenName>: Sendable {
  private var replaced: [Name: [String]] = [:]

  init(_ field: Field? = nil) {
    for entry in field?.table(Name.allCases.map(\.rawValue))?.fields ?? [] {
      let texts = entry.oneOrMany().compactMap { $0.text() }
      if entry.node.items?.isEmpty == true || texts.contains(where: \.trimmed.isEmpty) {
        entry.fail("\(entry.name.quoted) must not be empty")
      }
      if let name = Name(rawValue: entry.name) { replaced[name] = texts }
    }
  }

  subscript(name: Name) -> [String] { replaced[name] ?? name.standard }
}
