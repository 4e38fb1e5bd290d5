import Basics
import Drivers
import EventLoop
import Judge
import LogEvents
import Planning
import Plans
import Records
import Rigs
import Roles

/// Carries out one attempt on a bay. It assigns the dongles, parks the other phones, and hands an
/// `AttemptRunner` the steps and the safeguards.
@Loop final class AttemptLauncher: Launcher {
  struct Request {
    let cell: Cell
    let trial: Int
    /// The app's events whose patterns have already matched a line on this phone.
    let provenEvents: Set<String>
    /// The scenarios of the cells that will take their next trial from this one.
    let takers: [Scenario]
    /// For a trial that may end before its last step. It is asked after each measurement, with the timeline so far.
    var hasShownEnough: (@Loop (Timeline) -> Bool)?
  }

  struct Outcome {
    /// One for each request.
    let attempts: [Attempt]
    /// The rig has no dongles left for this scenario, so another attempt is pointless.
    var lacksDongles = false
  }

  private let rig: WiredRig
  private let bay: BayDevices
  private let options: Run.Options
  private let updates: UpdateSender

  init(_ rig: WiredRig, bay: BayDevices, options: Run.Options, updates: UpdateSender) {
    (self.rig, self.bay, self.options, self.updates) = (rig, bay, options, updates)
  }

  private var dongles: DonglePool { bay.dongles }
  private var phones: PhonePool { bay.phones }

  /// How often one trial of the cell has to ask a person.
  func prompts(_ cell: Cell) -> Int { phones[cell.phone].map { cell.prompts(on: $0.handset) } ?? 0 }

  func awaitsRegionExit(_ cell: Cell) -> Bool {
    // On Android the app itself keeps the region, so another trial's restart would lose the exit.
    guard let member = phones[cell.phone], member.platform == .ios,
      let deadline = member.memory.region.exitDeadline
    else { return false }
    return deadline > Loop.now && cell.plan.app.logs(.exited) && cell.scenario.mustBeginOutsideRegion
  }

  func flushCaptures() throws { try rig.flush(dongles: dongles.bay.dongles) }

  /// The requests share a scenario, and run at the same time. A rig fault ends up in the timelines.
  func attempt(_ requests: [Request], number: Int) async throws -> Outcome {
    guard let first = requests.first else { return Outcome(attempts: []) }
    let cell = first.cell
    let members = requests.compactMap { phones[$0.cell.phone] }
    func attempts(_ timelines: [Timeline]) -> [Attempt] {
      zip(requests, timelines).map { Attempt(trial: $0.trial, number: number, timeline: $1) }
    }

    var hasDongles = false
    do {
      let assignment = try await dongles.assign(cell.scenario.roles)
      hasDongles = true
      try await bay.fader?.clear()
      try await bay.sentry?.listen(around: assignment)
      let bystanders = try await phones.arrange(members, for: cell.plan)
      if let (_, late) = zip(requests, members).first(where: { !$0.cell.suits($1.details) }) {
        throw RigFault(
          "the phone \(late.name.quoted) was not there when the run began, and what this scenario asks depends on its model or OS; run it again"
        )
      }
      // The last attempt may have been lost to a log that was still starting.
      if number > 1, let attached = members.compactMap(\.handset.phone.logMayBeginAt).max() {
        try await Loop.sleep(until: attached)
      }
      let label = "\(cell.plan.name)/\(cell.key)/\(first.trial)/\(number)"
      let timelines = try await play(
        requests, on: members, with: assignment, bystanders: bystanders, label: label)
      try await bay.sentry?.listen()
      return Outcome(attempts: attempts(timelines))
    } catch let fault as RigFault {
      let timeline = Timeline(of: cell, lostTo: fault, in: hasDongles ? .phone : .dongle)
      return Outcome(attempts: attempts(requests.map { _ in timeline }), lacksDongles: !hasDongles)
    }
  }

  private func play(
    _ requests: [Request], on members: [PhonePool.Member], with assignment: DongleAssignment,
    bystanders: [PhonePool.Member], label: String
  ) async throws -> [Timeline] {
    let (plan, scenario) = (requests[0].cell.plan, requests[0].cell.scenario)
    let subjects = zip(requests, members).map { request, member in
      var matcher = LineMatcher(app: plan.app)
      matcher.proven = request.provenEvents
      let subject = PhoneAttempt(
        member, measurements: scenario.measurements.map(\.measurement), matcher: matcher,
        policy: policy(for: member, in: scenario, hasBystanders: !bystanders.isEmpty))
      phones.listen(to: member, subject.recordEvent)
      return subject
    }
    defer { for member in members { phones.listen(to: member) } }
    let attempt = AttemptContext(
      scenario, of: plan, subjects: subjects, bystanders: bystanders, assignment: assignment, label: label,
      options: options
    ) { [updates, sentry = bay.sentry] subject, event in
      sentry?.post.notice(event, on: subject.name)
      updates.post(.event(phone: subject.name, event))
    }
    let safeguards = SafeguardKind.makeAll(for: attempt, in: bay, leavingOut: options.leftOut)
    var runner = AttemptRunner(
      attempt: attempt, safeguards: safeguards.map(\.safeguard),
      performer: StepPerformer(attempt, fader: bay.fader), takers: requests.flatMap(\.takers)
    ) { [updates] in
      for member in members { updates.post(.stepsBegan(phone: member.name)) }
    }
    let end = requests.count == 1 ? requests[0].hasShownEnough.map(EarlyEnd.init) : nil
    runner.earlyEnd = end
    try await runner.run()
    return subjects.map { end?.trimmed($0.timeline) ?? $0.timeline }
  }

  /// A phone that could not be parked is a neighbour that is known to be there.
  func policy(for member: PhonePool.Member, in scenario: Scenario, hasBystanders: Bool)
    -> Precautions.Policy
  {
    if scenario.rulesOutNeighbours == false { return .ignored }
    return member.handset.spec.isShielded && !hasBystanders ? .shielded : .required
  }
}
