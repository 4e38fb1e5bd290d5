import Basics
import Drivers
import Roles
import YAML

/// Reads each scenario once for each set of matrix values, since those may change any part of it.
final class ScenarioReader {
  private static let keys = [
    "title", "claim", "dispute", "tags", "state", "only", "needs", "trials", "rest", "restart", "matrix",
    "steps", "expect",
  ]

  private let variables: Variables
  private let app: App
  private let eventNames: [String]
  private let roles: [Field]
  private let scenarioNames: [String]
  private(set) var usedRoles: Set<String> = []
  private var stepRoom = StepReader.planLimit

  init(variables: Variables, app: App, eventNames: [String], roles: [Field], scenarioNames: [String]) {
    self.variables = variables
    self.app = app
    self.eventNames = eventNames
    self.roles = roles
    self.scenarioNames = scenarioNames
  }

  func scenarios(_ field: Field, room: Int) -> [Scenario] {
    guard let table = field.table(Self.keys) else { return [] }
    _ = table.required("steps")
    variables.matrix = [:]
    let unmet = (table["needs"]?.oneOrMany() ?? []).compactMap { $0.text() }
      .map { String($0.trimmingPrefix("$")) }.filter { !variables.isSet($0) }
    variables.excusesUnset = !unmet.isEmpty
    defer { variables.excusesUnset = false }
    guard let matrix = ParameterGrid.read(table["matrix"].map(expanded), room: room, owner: field) else {
      return []
    }
    variables.usedAxes = []
    let errors = field.problems.errorCount
    defer { if field.problems.errorCount == errors { checkAxes(of: table) } }
    return matrix.rows.compactMap { row in
      guard !variables.isExhausted, stepRoom >= 0 else { return nil }
      variables.matrix = row.values
      var scenario = Scenario(name: field.name, location: field.node.location, matrix: row.labels)
      scenario.unmetNeeds = unmet
      read(table, into: &scenario, choices: matrix.choices)
      return scenario
    }
  }

  /// Cells that differ only in their label would seem to have tested each value.
  private func checkAxes(of table: Table) {
    for entry in table["matrix"]?.node.entries ?? [] where !variables.usedAxes.contains(entry.key) {
      let complaint = "nothing uses $\(entry.key), so every value of \(entry.key.quoted) tests the same thing"
      if entry.key == "state" {
        table.field.problems.error(complaint + "; add 'state: $state'", at: entry.location)
      } else {
        table.field.problems.warn(complaint, at: entry.location)
      }
    }
  }

  private func expanded(_ field: Field) -> Field {
    Field(variables.expand(field.node), name: field.name, problems: field.problems)
  }

  /// Nil, with no error, for one that lacks a variable that is excused.
  func role(_ field: Field) -> RoleSpec? {
    let excused = variables.excused
    let whole = expanded(field)
    return variables.excused == excused ? RoleSpec(whole) : nil
  }

  private func read(_ table: Table, into scenario: inout Scenario, choices: [String: [String]]) {
    func value(_ key: String) -> Field? {
      let before = variables.usedAxes
      defer {
        // Words about a value do not test it, and a rule for a state does not enter it.
        if ["title", "claim", "dispute", "tags"].contains(key) { variables.usedAxes = before }
        if ["only", "expect"].contains(key), !before.contains("state") { variables.usedAxes.remove("state") }
      }
      return table[key].map(expanded)
    }
    let matrix = scenario.matrix
    let selector = { Selector($0, matrix: matrix, choices: choices) }
    scenario.title = value("title")?.text()
    scenario.claim = value("claim")?.text()
    scenario.dispute = value("dispute")?.text()
    scenario.tags = value("tags")?.oneOrMany().compactMap { $0.text() } ?? []
    scenario.state = value("state")?.choice() ?? scenario.state
    scenario.only = value("only").flatMap(selector)
    scenario.trials = value("trials")?.integer(in: 1...Scenario.trialLimit) ?? scenario.trials
    scenario.rest = value("rest")?.spanRange() ?? scenario.rest
    scenario.restartsApp = value("restart")?.bool() ?? true

    let steps = StepReader(app: app, eventNames: eventNames, roleNames: roles.map(\.name), room: stepRoom) {
      name in
      self.usedRoles.insert(name)
      return self.roles.first { $0.name == name }.flatMap(self.role)
    }
    scenario.steps = value("steps").map(steps.read) ?? []
    stepRoom = steps.room
    scenario.roles = roles.compactMap { steps.roles[$0.name] ?? nil }
    if let entry = table.field.node.entries?.first(where: { $0.key == "expect" }), entry.value.isNull {
      table.field.problems.warn(
        "'expect' is empty, so nothing is judged; is a rule indented too little?", at: entry.location)
    }
    if let expect = value("expect") {
      let reader = ExpectReader(
        scenario: scenario, measureNames: steps.measureNames, scenarioNames: scenarioNames, selector: selector
      )
      scenario.expectations = reader.read(expect)
    }
    warnOfShortRest(scenario, at: table["rest"] ?? table.field)
  }

  /// A phone that still thinks itself inside a region reports no entry, which would read as a miss.
  private func warnOfShortRest(_ scenario: Scenario, at field: Field) {
    guard scenario.roles.contains(where: { $0.regionUUID != nil }), scenario.rest.lowerBound < .seconds(75),
      scenario.probes.contains(where: { $0.probe.event?.isApp == true })
    else { return }
    field.warn(
      "\(scenario.name.quoted) plays an iBeacon but rests less than 75 s; a phone takes up to 60 s to leave a region, so it may report no new entry"
    )
  }
}

extension Field {
  /// `5s` or `5s..9s`.
  func spanRange() -> ClosedRange<TimeSpan>? {
    parsed { text in
      let ends = try text.split(separator: "..", maxSplits: 1, omittingEmptySubsequences: false).map {
        try TimeSpan(parsing: String($0))
      }
      guard let first = ends.first, let last = ends.last, first <= last else {
        throw InputError("the range \(text.quoted) ends before it starts")
      }
      return first...last
    }
  }
}
