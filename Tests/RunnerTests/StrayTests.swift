import Basics
import Records
import Testing

@testable import Runner

/// Things that happen around a trial, and are not the app's doing.
@Suite struct StrayTests {
  private let wandering = "flaws: [unfiltered-scan], faults: [leaves-state=30s, leaves-state=33s]"

  private func locked(_ step: String) throws -> Rehearsal {
    let scenario = """
      s:
        state: locked
        trials: 1
        steps: [{wait: 15s}, {start: tag}, \(step), {measure: {name: m, until: app.detected, timeout: 60s}}, {wait: 30s}]
        expect: {m: {within: 60s}}
      """
    return try Rehearsal.run([plan(scenario)], rig: rig(phones: [wandering]))
  }

  @Test func aPhoneThatLeavesItsStateAndComesBackSpoilsTheAttempt() throws {
    let run = try locked("{wait: 1s}")
    #expect(run.verdicts == [.fail] && run.samples().map(\.outcome) == [.invalid, .missed])
    #expect(run.samples().first?.note?.contains("was unlocked") == true)
  }

  @Test func aPlansOwnProgramMayUnlockThePhone() throws {
    #expect(try locked("{exec: ['true']}").samples().map(\.outcome) == [.seen])
  }

  private func twoRoles(_ step: String) throws -> [Sample.Outcome] {
    let roles = """
      host:
          advertise: {service: 180F}
          gatt: [{service: 180F, characteristics: [{uuid: 2A19, properties: [read]}]}]
        client: {scan: {service: 180F}, connect: {steps: [read: 2A19]}}
      """
    let scenario =
      "s: {trials: 1, steps: [{start: [host, client]}, {measure: {name: m, timeout: 9s, \(step)}}]}"
    return try Rehearsal.run([plan(scenario, roles: roles)], rig: rig(["legacy", "extended"])).samples()
      .map(\.outcome)
  }

  @Test(arguments: [
    "client.heard", "client.heard, match: {service: $host.service}", "host.connected", "client.read",
  ])
  func anotherRoleIsNotThePhone(event: String) throws {
    #expect(try twoRoles("until: \(event)") == [.missed])
  }

  @Test(arguments: ["role: host", "address: $host.address"])
  func aStepMayAskToHearAnotherRole(match: String) throws {
    #expect(try twoRoles("until: client.heard, match: {\(match)}") == [.seen])
  }

  @Test func colourCodesStayOutOfCaptures() throws {
    var matcher = LineMatcher(app: try plan(detection()).app)
    let events = try matcher.events(
      message: "\u{1B}[1;32mdidDiscover: 7\u{1B}[0m", process: nil, isApp: true, at: .zero, bound: .zero)
    #expect(events.map(\.fields) == [["id": "7"]])
    #expect("a\u{1B}[2Jb\u{1B}".withoutColors == "a\u{1B}[2Jb\u{1B}")
  }
}
