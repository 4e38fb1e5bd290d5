import Plans
import Testing

/// Mistakes that would otherwise give a green cell for something that was never tested.
@Suite struct SlipTests {
  private static func never(_ event: String, _ match: String) -> String {
    "steps: [{start: peer}, {measure: {name: m, until: \(event), match: {\(match)}, timeout: 9s}}], expect: {m: {never: true}}"
  }

  @Test(arguments: [
    ("matrix: {state: [foreground, locked]}, steps: [{start: tag}]", "error: nothing uses $state"),
    (
      "matrix: {state: [foreground, locked]}, title: In $state, steps: [{start: tag}]",
      "error: nothing uses $state"
    ),
    (
      never("peer.disconnected", "by: peer timeout"),
      "error: peer.disconnected never has the by 'peer timeout'"
    ),
    (never("peer.subscribed", "uuid: 2A38"), "error: peer.subscribed never has the uuid '2A38'"),
    ("matrix: {away: [1s, 2s]}, steps: [{start: tag}]", "warning: nothing uses $away"),
    (
      never("peer.subscribed", "characteristic: tokn"),
      "error: peer.subscribed never has the characteristic 'tokn'; did you mean 'token'?"
    ),
    (never("peer.disconnected", "by: {not: phone}"), "error: peer.disconnected never has the by 'phone'"),
    (
      never("app.detected", "id: $peer.address"),
      "warning: no scenario expects to see app.detected with a role's address"
    ),
    ("steps: [{start: tag}, \(measure)], expect: ", "warning: 'expect' is empty"),
  ])
  func isNamed(scenario: String, message: String) {
    let found = load(scenario: scenario).problems.map(\.description)
    #expect(found.count == 1 && found.first?.contains(message) == true, "\(found)")
  }

  @Test(arguments: [("false", false), ("''", false), ("A bug of the OS", true)])
  func knownNeedsAReason(text: String, isKnown: Bool) throws {
    let (plan, _) = load(
      scenario: "steps: [{start: tag}, \(measure)], expect: {m: {within: 1s, known: \(text)}}")
    let rule = try #require(plan?.scenarios.first?.expectations["m"]?.first?.rule)
    #expect((rule.known != nil) == isKnown)
  }

  @Test func needsTakesAVariableWithItsDollarSign() {
    let scenario = "needs: $go, steps: [{start: tag}]"
    #expect(load(scenario: scenario, set: ["go=true"]).plan?.scenarios.first?.unmetNeeds == [])
    #expect(load(scenario: scenario).plan?.scenarios.first?.unmetNeeds == ["go"])
  }

  @Test(arguments: [
    ("{detcted: x}", "no plan uses an event 'detcted'; did you mean 'detected'?"),
    (#"{detected: "\bsaw"}"#, "put the pattern in single quotes"),
  ])
  func anOverridingPatternIsChecked(events: String, message: String) {
    let files = ["p.yaml": preamble + "  s: {steps: [{start: tag}]}", "w.yaml": "app: {events: \(events)}"]
    #expect(load(files, with: ["w.yaml"]).problems.map { $0.description.contains(message) } == [true])
  }
}
