import Basics
import Drivers
import EventLoop
import Judge
import LogEvents
import Planning
import Plans
import Records
import Roles

/// One attempt of a lease. It has a run's set-up and safeguards, but learns its steps and roles as it goes.
@Loop final class LeaseAttempt {
  /// So that what follows an event is in the timeline too, for a step that asks about it next.
  private static let afterglow = TimeSpan.seconds(2)
  private static let relinking = TimeSpan.seconds(30)

  let attempt: AttemptContext
  let subject: PhoneAttempt
  /// What the steps have made of the roles and the phone.
  private(set) var scene: Scene
  /// The last step has no answer yet, and is a question in the timeline.
  private(set) var isAsking = false

  private let bay: BayDevices
  private let scenario: Scenario
  private let safeguards: [(kind: SafeguardKind, safeguard: any Safeguard)]
  private let performer: StepPerformer
  private let doubtsOtherApps: Bool
  private var runner: AttemptRunner?

  init(_ attempt: AttemptContext, on subject: PhoneAttempt, in bay: BayDevices, scene: Scene) {
    (self.attempt, self.subject, self.bay, self.scene) = (attempt, subject, bay, scene)
    scenario = attempt.scenario
    safeguards = SafeguardKind.makeAll(for: attempt, in: bay)
    performer = StepPerformer(attempt, fader: bay.fader)
    doubtsOtherApps = subject.memory.addresses.isDueForCheck && subject.handset.phone.wayToStop != nil
  }

  /// Sets up for any of the `reader`'s roles and events, and then calls `steps`. When that returns, the roles fall
  /// silent and the safeguards make their last checks.
  func run(
    for reader: LeaseReader, touchingPhone: Bool, restarting: Bool, onBegin: @escaping () -> Void,
    steps: @escaping @Loop () async throws -> Void
  ) async throws {
    (attempt.scenario.roles, attempt.scenario.steps) = (scenario.roles + reader.roles, reader.likelySteps)
    attempt.scenario.restartsApp = restarting
    subject.timeline.measurements = attempt.scenario.measurements.map(\.measurement)
    // A lease gets no log later, so only its roles' events can be asked for.
    subject.timeline.awaitsLog = false
    var runner = AttemptRunner(
      attempt: attempt, safeguards: safeguards.map(\.safeguard), performer: performer, takers: [],
      onBegin: onBegin)
    runner.entersState = touchingPhone
    runner.givenSteps = { [self] in
      (attempt.scenario, subject.timeline.measurements) = (scenario, [])
      try await steps()
      if !subject.handset.spec.hasLiveLog { subject.timeline.logCompleteUntil = attempt.now }
    }
    self.runner = runner
    defer { self.runner = nil }
    try await runner.run()
  }

  /// Starts the roles again that the last attempt left playing, and waits for their links. False if it cannot.
  func restoreScene() async throws -> Bool {
    let wanted = scene
    let roles = scenario.roles.map(\.name).filter { wanted.playing.contains($0) || wanted.links[$0] != nil }
    guard !roles.isEmpty else { return true }
    try await act(.starting(roles))
    let isBack = try await attempt.changed.wait(upTo: Self.relinking) {
      let links = Scene.links(in: subject.timeline)
      return attempt.isOver || wanted.links.allSatisfy { links[$0.key]?.isSuperset(of: $0.value) == true }
    }
    let stopped = roles.filter { !wanted.playing.contains($0) }
    if !stopped.isEmpty { try await act(.act(.stop, roles: stopped)) }
    if wanted.fade > 0 { try await act(.fade(to: wanted.fade, over: .zero)) }
    scene = wanted
    return isBack
  }

  /// Gives each a dongle. False if none that is free will do, though another way of dealing them might.
  func add(_ roles: [RoleSpec]) async throws -> Bool {
    for role in roles where !attempt.scenario.roles.contains(where: { $0.name == role.name }) {
      guard let part = bay.dongles.free(for: role, besides: attempt.assignment) else { return false }
      attempt.add(role, on: part)
      for case let lookout as Lookout in safeguards.map(\.safeguard) { await lookout.handOver(in: attempt) }
      try await bay.sentry?.listen(around: attempt.assignment)
    }
    return true
  }

  /// Nil if the attempt has to end first. `lastAnswer` then has it.
  func perform(_ step: Step) async throws -> StepAnswer? {
    guard !attempt.isOver else { return nil }
    guard case .measurement(let question) = step else {
      try await act(step)
      return attempt.isOver ? nil : .done
    }
    subject.timeline.measurements.append(question.measurement)
    isAsking = true
    try await act(.measurement(question.named))
    // In a plan, the trial ends when an `await` misses. Here it is a measure like any other.
    if let mark = question.mark { scene.marks.remove(mark) }
    subject.hasDroppedOut = false
    let last = subject.timeline.measurements.count - 1
    subject.timeline.measurements[last].kind = question.asMeasure.measurement.kind
    let evidence = InterimEvidence(
      attempt: attempt, subject: subject, safeguards: safeguards, fader: bay.fader, playing: scene.playing,
      doubtsOtherApps: doubtsOtherApps)
    guard !attempt.isOver else { return nil }
    if let answer = try await evidence.settle() {
      isAsking = false
      if answer.outcome == .seen, let mark = question.mark { scene.marks.insert(mark) }
      return answer
    }
    if !attempt.linkedRoles.isEmpty {
      try await attempt.changed.wait(upTo: Self.afterglow) { attempt.isOver }
    }
    return nil
  }

  /// Call it before the roles fall silent.
  func noteLinks() { scene.links = Scene.links(in: subject.timeline) }

  /// For the step that ended the attempt.
  func lastAnswer() async throws -> StepAnswer {
    var answer =
      isAsking
      ? try await subject.timeline.lastFinding().answer
      : .invalid(subject.timeline.faults.min { $0.since < $1.since }?.cause ?? "the rig failed")
    (isAsking, answer.isInterrupted) = (false, true)
    return answer
  }

  /// Once the attempt has ended: the answer, if the question is about a role's event that came before then.
  func lookBack(for question: MeasurementStep) async throws -> StepAnswer? {
    guard question.asMeasure.measurement.kind == .measure, question.mark == nil,
      question.measurement.event?.isFromLog == false, scene.knowsMarks(of: .measurement(question))
    else { return nil }
    var timeline = subject.timeline
    timeline.measurements.append(performer.measurement(for: question.asMeasure))
    let (answer, event) = try await timeline.lastFinding()
    guard answer.outcome == .seen, let event, event.at < timeline.stepsEnd ?? .zero else { return nil }
    subject.timeline = timeline
    return answer
  }

  /// What is stored. A question that was cut short has had no checks, so it is left out.
  var timeline: Timeline {
    var timeline = subject.timeline
    if isAsking { timeline.measurements.removeLast() }
    timeline.stepsEnd = timeline.stepsEnd ?? attempt.now
    return timeline
  }

  private func act(_ step: Step) async throws {
    attempt.scenario.steps.append(step)
    try await runner?.perform(step, at: attempt.scenario.steps.count - 1)
    scene.note(step)
  }
}

extension MeasurementStep {
  /// An `await` has no name of its own to be stored under.
  var named: MeasurementStep {
    var step = self
    if measurement.kind == .precondition {
      step.measurement.name = "await \(measurement.event?.description ?? "")"
    }
    return step
  }

  var asMeasure: MeasurementStep {
    var step = named
    if measurement.kind == .precondition { step.measurement.kind = .measure }
    return step
  }
}
