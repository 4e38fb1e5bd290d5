import Basics
import Patterns

@testable import Simulator

extension Target {
  /// The built-in app reads a user's pattern to make a log line of it. The pattern must match that line.
  static let lineTemplates = Target(name: "line-templates", isText: true, quick: 300, reaches: "id") {
    [
      #"(?:Connect|Queue connect): (?<id>.+) \[RSSI:(?<rssi>-?\d+)\]"#,
      #"(?i)^lost\s+(?<id>[0-9A-F-]{4,36})\b(?: after \d*?ms)?$"#,
    ].map { [Bytes($0.utf8)] }
  } run: { input in
    guard let pattern = try? Pattern(input.text.trimmed) else { return ["not a pattern"] }
    guard let template = LineTemplate(pattern) else { return ["no line"] }
    let line = template.line(with: ["id": "C0DE", "rssi": "-61"])
    try require((try? pattern.search(line) == nil) != true, "\(pattern.text) does not match \(line)")
    return pattern.names
  }
}
