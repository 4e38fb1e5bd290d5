import Basics
import Drivers
import EventLoop
import Judge
import Plans
import Records
import Roles

extension Run {
  /// One attempt for each of these cells, which share a scenario. It is hopeless if the rig has no
  /// dongles left for them.
  func attempt(_ positions: [Int], number: Int) async throws -> (attempts: [Attempt], isHopeless: Bool) {
    let cells = positions.map { ledger.cells[$0] }
    let trials = positions.map { ledger.judges[$0].finishedTrials + 1 }
    guard let cell = cells.first, let trial = trials.first else { return ([], false) }
    let members = cells.compactMap { phones[$0.phone] }
    let probes = cell.scenario.probes.map(\.probe)
    func attempts(_ timelines: [Timeline]) -> [Attempt] {
      zip(trials, timelines).map { Attempt(trial: $0, number: number, timeline: $1) }
    }

    var cast: DongleAssignment?
    do {
      let dealt = try await dongles.cast(cell.scenario.roles)
      cast = dealt
      let bystanders = try await phones.arrange(members, for: cell.plan)
      if let (_, late) = zip(cells, members).first(where: { !$0.suits($1.details) }) {
        throw RigFault(
          "the phone \(late.name.quoted) was not there when the run began, and what this scenario asks depends on its model or OS; run it again"
        )
      }
      let label = "\(cell.plan.name)/\(cell.key)/\(trial)/\(number)"
      let timelines = try await play(cells, on: members, cast: dealt, bystanders: bystanders, label: label)
      for (position, timeline) in zip(positions, timelines) { noteRemarks(in: timeline, at: position) }
      return (attempts(timelines), false)
    } catch let fault as RigFault {
      var timeline = Timeline(start: Loop.unixTime(at: Loop.now))
      timeline.probes = probes
      timeline.faults = [Fault(part: cast == nil ? .dongle : .phone, since: .zero, cause: fault.description)]
      return (attempts(cells.map { _ in timeline }), cast == nil)
    }
  }

  private func play(
    _ cells: [Cell], on members: [PhonePool.Member], cast: DongleAssignment, bystanders: [PhonePool.Member],
    label: String
  ) async throws -> [Timeline] {
    let (plan, scenario) = (cells[0].plan, cells[0].scenario)
    let random = SeededRandom(seed: UInt64(options.seed)).fork(label)
    let subjects = zip(cells, members).map { cell, member in
      var matcher = LineMatcher(app: plan.app)
      matcher.proven = Set(
        plan.app.events.map(\.name).filter { ledger.wasSeen(EventName(source: "app", name: $0), in: cell) })
      let subject = PhoneAttempt(member.handset, probes: scenario.probes.map(\.probe), matcher: matcher)
      phones.listen(to: member, subject.recordEvent)
      return subject
    }
    // A role that listens is there to hear the phone.
    let phonesAdvertise = plan.app.advertises || scenario.roles.contains { $0.events["heard"] != nil }
    let stage = AttemptRadios(
      cast, roles: scenario.roles, marks: cast.witness == nil ? [] : plan.marks,
      advertisingPhones: phonesAdvertise ? cells.count : 0,
      random: random.fork("roles"), label: label, bondFolder: options.bondFolder)
    let trial = AttemptRunner(scenario, subjects: subjects, stage: stage, random: random) { [unowned self] in
      onEvent($0.handset.spec.name, $1)
    }

    var busy: String?
    for member in bystanders {
      var matcher = LineMatcher(app: plan.app)
      phones.listen(to: member) { event in
        guard case .line(let line) = event,
          let events = try? matcher.events(
            message: line.message, process: line.process, isApp: line.isApp, at: .zero, bound: .zero)
        else { return }
        if events.contains(where: { $0.lane == .app }) { busy = member.name }
      }
    }
    defer { for member in members + bystanders { phones.listen(to: member) } }
    lateness.resume()
    defer { lateness.pause() }
    try await trial.run()
    try await checkHearing(of: cast, playing: scenario.roles, in: trial)

    for (cell, subject) in zip(cells, subjects) {
      if let busy,
        let link = subject.timeline.events.first(where: { $0.lane == .role && $0.name == "connected" })
      {
        let cause =
          "the app was also active on \(busy.quoted), which is not parked, so the connection may be that phone's"
        subject.fault(.phone, since: trial.origin + link.at - .microseconds(1), cause)
      }
      warnOfStrays(in: subject, of: cell, trial: trial)
    }
    return subjects.map(\.timeline)
  }

  /// Silence counts against the app only if the dongles could have heard it.
  private func checkHearing(of cast: DongleAssignment, playing roles: [RoleSpec], in trial: AttemptRunner)
    async throws
  {
    let restsOnSilence = trial.subjects.map(\.timeline).contains { timeline in
      timeline.probes.contains {
        $0.stimulus != nil && ($0.kind == .count || !timeline.events.contains(where: $0.accepts))
      }
    }
    for (role, part) in zip(roles, cast.players) where restsOnSilence && !role.events.isEmpty {
      guard let trouble = try await dongles.radioTrouble(of: part) else { continue }
      trial.fault(
        .dongle, since: trial.origin,
        "the dongle \(part.dongle.name.quoted) \(trouble); 'blerig doctor' tests it")
    }
  }

  /// An event that is meant to answer a role's start, but comes with the rig silent, has another source.
  private func warnOfStrays(in subject: PhoneAttempt, of cell: Cell, trial: AttemptRunner) {
    guard let airing = trial.airing else { return }
    let timeline = subject.timeline
    let starts = Set(timeline.events.filter { $0.lane == .step && $0.name == "start" }.map(\.at))
    let answers = timeline.probes.filter {
      $0.stimulus.map { starts.contains($0.end) } == true && $0.event?.isApp == true
    }
    // What must not come while a role is there, such as a region's exit, may well come once it has gone.
    let unwanted = cell.questions.filter { $0.rule?.isMetBySilence == true }.map(\.name)
    let names = Set(answers.filter { !unwanted.contains($0.name) }.compactMap(\.event?.name))
    // The app's word on its own restart, and on the roles' going, takes a moment.
    let grace = TimeSpan.milliseconds(500)
    let isRestarted = timeline.events.contains { $0.lane == .phone && $0.name == "restarted" }
    for event in timeline.events where event.lane == .app && names.contains(event.name) {
      let isSilent =
        event.at + event.bound < airing.lowerBound || event.at - event.bound > airing.upperBound + grace
      let isSetUp = isRestarted && event.at + event.bound >= trial.restEnd - trial.origin && event.at <= grace
      guard isSilent, !isSetUp, !timeline.probes.contains(where: { $0.accepts(event) }) else { continue }
      warn(
        "app.\(event.name) came on \(subject.handset.spec.name.quoted) while the rig was silent; another device may be near, or the pattern too wide."
      )
    }
  }

  /// What a role says of its own limits belongs in the report.
  private func noteRemarks(in timeline: Timeline, at position: Int) {
    for event in timeline.events where event.lane == .role && event.name == "note" {
      if let text = event.fields["text"] { ledger.judges[position].note("\(event.source): \(text)") }
    }
  }
}
