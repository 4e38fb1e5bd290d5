import Basics
import EventLoop
import LogEvents
import Planning
import Plans
import Records
import Rigs

/// Carries out one attempt of phone against phone. It readies the phones of each bay that takes part, parks the
/// others there, and gives each cell the timeline of its observer.
@Loop final class PairLauncher: Launcher {
  let paths: [PathSwitch]
  private let rig: WiredRig
  private let bays: [BayDevices]
  private let options: Run.Options
  private let updates: UpdateSender

  init(_ rig: WiredRig, bays: [BayDevices], paths: [PathSwitch], options: Run.Options, updates: UpdateSender)
  {
    (self.rig, self.bays, self.paths, self.options, self.updates) = (rig, bays, paths, options, updates)
  }

  func prompts(_ cell: Cell) -> Int {
    (place(of: cell.phone).map { cell.prompts(on: $0.member.handset) } ?? 0)
      + cell.promptsForCompany(on: rig).map(\.count).reduce(0, +)
  }

  func flushCaptures() throws { try rig.flush() }

  private func place(of phone: String) -> (member: PhonePool.Member, bay: BayDevices)? {
    bays.lazy.compactMap { bay in bay.phones[phone].map { ($0, bay) } }.first
  }

  /// The steps are those of the first request. The others see the same trial from their own phones.
  func attempt(_ requests: [AttemptLauncher.Request], number: Int) async throws -> AttemptLauncher.Outcome {
    guard let first = requests.first else { return AttemptLauncher.Outcome(attempts: []) }
    let lead = first.cell
    let places = ([lead.phone] + (lead.pairing?.company ?? [])).compactMap(place)
    var (timelines, hasDongles): ([Timeline], Bool) = ([], false)
    do {
      var posts: [AirWatch.Post] = []
      for bay in places.map(\.bay).uniqued(by: \.dongles.bay.name) {
        posts.append(try await AirWatch.Post(in: bay))
      }
      hasDongles = true
      try await ready(places, for: requests.map(\.cell), isRetry: number > 1)
      let label = "\(lead.plan.name)/\(lead.key)/\(first.trial)/\(number)"
      timelines = try await play(requests, at: places, posts: posts, label: label)
    } catch let fault as RigFault {
      timelines = requests.map { Timeline(of: $0.cell, lostTo: fault, in: hasDongles ? .phone : .dongle) }
    }
    return AttemptLauncher.Outcome(
      attempts: zip(requests, timelines).map { Attempt(trial: $0.trial, number: number, timeline: $1) },
      lacksDongles: !hasDongles)
  }

  private func ready(
    _ places: [(member: PhonePool.Member, bay: BayDevices)], for cells: [Cell], isRetry: Bool
  )
    async throws
  {
    for bay in places.map(\.bay).uniqued(by: \.dongles.bay.name) {
      try await bay.fader?.clear()
      _ = try await bay.phones.arrange(places.compactMap { bay.phones[$0.member.name] }, for: cells[0].plan)
    }
    for path in paths where places.contains(where: { path.spec.bays.contains($0.bay.dongles.bay.name ?? "") })
    {
      try await path.shut()
    }
    for cell in cells {
      let details = [cell.phone, cell.pairing?.partner ?? ""].map { place(of: $0)?.member.details }
      guard !cell.suits(details[0], partner: details[1]) else { continue }
      throw RigFault(
        "a phone of this pair was not there when the run began, and what this scenario asks depends on its model or OS; run it again"
      )
    }
    // The last attempt may have been lost to a log that was still starting.
    if isRetry, let attached = places.compactMap(\.member.handset.phone.logMayBeginAt).max() {
      try await Loop.sleep(until: attached)
    }
  }

  private func play(
    _ requests: [AttemptLauncher.Request], at places: [(member: PhonePool.Member, bay: BayDevices)],
    posts: [AirWatch.Post], label: String
  ) async throws -> [Timeline] {
    let (lead, scenario) = (requests[0].cell, requests[0].cell.scenario)
    let seats = places.map { member, bay in
      let own = requests.filter { $0.cell.phone == member.name }
      var matcher = LineMatcher(app: lead.plan.on(member.platform).app)
      matcher.proven = own.first?.provenEvents ?? []
      let subject = PhoneAttempt(
        member, measurements: scenario.measurements.map(\.measurement), matcher: matcher,
        policy: scenario.rulesOutNeighbours == false
          ? .ignored : member.handset.spec.isShielded ? .shielded : .required)
      bay.phones.listen(to: member, subject.recordEvent)
      return Seat(
        subject, bay: bay.dongles.bay.name, partners: own.compactMap(\.cell.pairing?.partner),
        state: member.name == lead.phone ? scenario.state : scenario.partner?.state ?? .foreground,
        isSwitched: lead.pairing?.switched.contains(member.name) == true)
    }
    defer { for (member, bay) in places { bay.phones.listen(to: member) } }
    let used = paths.filter { path in path.spec.bays.allSatisfy(seats.map(\.bay).contains) }
    let meeting = Meeting(seats, paths: used, posts: posts)
    let attempt = AttemptContext(
      scenario, of: lead.plan, subjects: seats.map(\.subject), bystanders: [], assignment: DongleAssignment(),
      label: label, options: options
    ) { [updates] in updates.post(.event(phone: $0.name, $1)) }
    meeting.begin(attempt)
    let safeguards = SafeguardKind.makeAll(for: attempt, in: places[0].bay, leavingOut: options.leftOut)
    let runner = AttemptRunner(
      attempt: attempt, safeguards: safeguards.map(\.safeguard),
      performer: StepPerformer(attempt, fader: nil), takers: []
    ) { [updates] in
      for seat in seats { updates.post(.stepsBegan(phone: seat.subject.name)) }
    }
    let outcome = await Result(running: runner.run)
    await meeting.end()
    try outcome.get()
    let timelines = PairTimelines(meeting, origin: attempt.origin)
    return requests.map { timelines.timeline(of: $0.cell.phone, about: $0.cell.pairing?.partner ?? "") }
  }
}
