import Basics
import Patterns

/// Lets the built-in app log in another app's words.
///
/// An app file may say `detected: 'found (?<id>\S+)'`. On a discovery the built-in app then logs its own
/// `didDiscover: …`, and also `found …`, which is made from the pattern. So the user's pattern is tried on a
/// line that has come through the real log parser.
package struct AppWording: Sendable {
  package struct Event: Sendable {
    let name: String
    let pattern: Pattern
    /// The process that logs it, if that is not the app.
    let process: String?
    let template: LineTemplate?

    package init(name: String, pattern: Pattern, process: String?) {
      self.name = name
      self.pattern = pattern
      self.process = process
      template = LineTemplate(pattern)
    }

    fileprivate func captures(in line: Written) -> Facts? {
      line.process == process ? try? pattern.search(line.text) : nil
    }
  }

  typealias Written = (text: String, process: String?)

  private let events: [Event]
  private let examples: [AppLine]

  /// iOS names a peer by a UUID, and Android by its address.
  package init(_ events: [Event] = [], isIOS: Bool = true) {
    self.events = events
    examples = AppLine.examples(peer: isIOS ? "E621E1F8-C36C-495A-93FC-0C247A3E6E5F" : "C4:1A:7D:0B:71:13")
  }

  /// What to log for this line: its own words, and then one line for each pattern that those do not match.
  func lines(for line: AppLine) -> [Written] {
    var written: [Written] = [(line.text, nil)]
    for event in events where line.events.contains(event.name) {
      guard !written.contains(where: { event.captures(in: $0) != nil }),
        let text = event.template?.line(with: line.fields)
      else { continue }
      written.append((text, event.process))
    }
    return written
  }

  /// What the event's pattern captures when the app logs that event, or nil if it never matches. `fields`
  /// take the place of the typical values.
  package func captures(of name: String, given fields: Facts = [:]) -> Facts? {
    guard let event = events.first(where: { $0.name == name }) else { return nil }
    var own = examples.filter { $0.events.contains(name) }
    if let id = fields["id"], name == "identified" { own = [.identified(id)] }
    if let value = fields["value"], name == "value" { own = [.value(value)] }
    return (own.isEmpty ? examples : own).lazy.flatMap(lines).compactMap(event.captures).first
  }

  /// The true values of the event's fields in the typical line that `captures` uses.
  package func typicalFields(of name: String) -> Facts {
    examples.first { $0.events.contains(name) }?.fields ?? [:]
  }

  /// Whether the event's pattern also matches a line that the app logs for something else.
  package func isAmbiguous(_ name: String) -> Bool {
    guard let event = events.first(where: { $0.name == name }),
      examples.contains(where: { $0.events.contains(name) })
    else { return false }
    return examples.filter { !$0.events.contains(name) }.flatMap(lines).contains {
      event.captures(in: $0) != nil
    }
  }
}
