import Basics
import Patterns
import PhoneLogs
import Roles
import YAML

/// Turns one plan's merged document into a `Plan`.
struct PlanReader {
  static let rowLimit = 2000
  private static let nameLimit = 1000

  let variables: Variables
  private let root: Node
  private let declared: [Node.Entry]
  private let problems: Problems

  init(_ root: Node, assigned: [Node.Entry], problems: Problems) {
    self.root = root
    self.problems = problems
    declared = (root["vars"]?.entries ?? []) + assigned
    variables = Variables(
      Dictionary(declared.map { ($0.key, $0.value) }) { _, later in later },
      roles: Set(root["roles"]?.entries?.map(\.key) ?? []), problems: problems)
  }

  func plan() -> Plan? {
    let file = Field(root, name: "the plan", problems: problems)
    guard let table = file.table(["plan", "include", "vars", "app", "roles", "scenarios"]) else { return nil }
    for names in [root["vars"], root["roles"], root["app"]?["events"]] {
      guard let extra = names?.entries?.dropFirst(Self.nameLimit).first else { continue }
      problems.error("\(extra.key.quoted) passes the limit of \(Self.nameLimit) names", at: extra.location)
      return nil
    }
    _ = table["vars"]?.entries()
    let name = table.required("plan").flatMap { expanded($0).text() }
    let app = table["app"].map(app) ?? (App(id: "", events: []), [])
    let roles = table["roles"]?.entries() ?? []
    for role in roles where role.name == "app" || role.name.contains(".") {
      role.fail(
        "a role cannot be named \(role.name.quoted), since events are written as ROLE.EVENT and app.EVENT")
    }
    let written = table.required("scenarios")?.entries()
    if written?.isEmpty == true { table["scenarios"]?.fail("the plan has no scenario") }
    let reader = ScenarioReader(
      variables: variables, app: app.0, eventNames: app.1, roles: roles,
      scenarioNames: written?.map(\.name) ?? [])
    var scenarios: [Scenario] = []
    for field in written ?? [] where !variables.isExhausted {
      scenarios += reader.scenarios(field, room: Self.rowLimit - scenarios.count)
    }
    variables.matrix = [:]
    for role in roles where !reader.usedRoles.contains(role.name) {
      _ = variables.tolerating { reader.role(role) }
    }
    for check in [checkControls, checkLiterals, checkRepeats] { check(scenarios, problems) }
    return name.map { Plan(name: $0, app: app.0, vars: texts, scenarios: scenarios, files: []) }
  }

  private func expanded(_ field: Field) -> Field {
    Field(variables.expand(field.node), name: field.name, problems: problems)
  }

  /// A list of texts is joined by spaces.
  private var texts: Facts {
    declared.reduce(into: [:]) { facts, entry in
      let node = variables.tolerating { variables.expand(entry.value) }
      facts[entry.key] = node.text ?? node.items?.compactMap(\.text).joined(separator: " ")
    }
  }

  /// Also gives the name of every event, even one whose pattern is wrong.
  private func app(_ field: Field) -> (App, [String]) {
    let table = field.table(["id", "presets", "events", "advertises"])
    var app = App(id: table?["id"].flatMap { expanded($0).text() } ?? "", events: [])
    app.advertises = table?["advertises"].flatMap { expanded($0).bool() } ?? false
    for preset in table?["presets"].map({ expanded($0).oneOrMany() }) ?? [] {
      for (name, text) in preset.choice(of: EventPresets.names).flatMap(EventPresets.patterns) ?? [] {
        app.events.removeAll { $0.name == name }
        if let pattern = try? Pattern(text) { app.events.append(AppEvent(name: name, pattern: pattern)) }
      }
    }
    let written = table?["events"]?.entries() ?? []
    for field in written {
      app.events.removeAll { $0.name == field.name }
      if let event = event(field) { app.events.append(event) }
    }
    return (app, Set(app.events.map(\.name) + written.map(\.name)).sorted())
  }

  private func event(_ field: Field) -> AppEvent? {
    let table = field.node.entries == nil ? nil : field.table(["pattern", "process"])
    guard let source = table == nil ? field : table?.required("pattern"),
      let pattern = source.parsed(Pattern.init)
    else { return nil }
    if pattern.text.contains("\u{8}") {
      return source.refuse("in double quotes \\b is a backspace; put the pattern in single quotes")
    }
    if (try? pattern.search("")) != nil, (try? pattern.search("\u{1}")) != nil {
      return source.refuse(
        "\(pattern.text.quoted) matches every line, so any log line would count as \(field.name.quoted)")
    }
    return AppEvent(name: field.name, pattern: pattern, process: table?["process"]?.text())
  }
}
