import Basics
import EventLoop
import Plans
import Records
import Roles

/// Performs the steps of one attempt, and keeps track of what times run from.
@Loop final class StepPerformer {
  /// Nothing has taken time since the last stimulus.
  private(set) var isFresh = true

  private let attempt: AttemptContext
  private let fader: Fader?
  /// What times run from, with each role's identity at that moment.
  private var stimulus = Stimulus(start: .zero, end: .zero)
  private var identities: [String: Facts] = [:]
  private var marks: [String: Stimulus] = [:]
  private var clock = MarkClock()
  private var measurementIndex = 0
  /// What `exec` steps left running. It is part of this trial, and must not reach into the next.
  private var leftovers: [Leftovers] = []

  init(_ attempt: AttemptContext, fader: Fader?) { (self.attempt, self.fader) = (attempt, fader) }

  private var radios: AttemptRadios { attempt.radios }

  func endLeftovers() {
    for running in leftovers { running.end() }
  }

  /// A step that measures calls `willWait` once its question is in the timelines.
  func perform(_ step: Step, willWait: () -> Void) async throws {
    switch step {
    case .start(let starts):
      let names = starts.map(\.role)
      let ready: [Void]? = try await radios.perform(names) { player, name in
        try await player.prepare(newIdentity: starts.contains { $0.role == name && $0.newIdentity })
      }
      if ready != nil { try await act(.start, names) { try await $0.start() } }
    case .act(.stop, let names): try await act(.stop, names) { try await $0.stop() }
    case .act(.rotate, let names): try await act(.rotate, names) { try await $0.rotate() }
    case .act(.disconnect(let reasons), let names):
      let parts = try await radios.perform(names) { try await $0.disconnect(reason: reasons[$1]) }
      stimulate(
        .disconnect, roles: names, text: names.lazy.compactMap { reasons[$0] }.first?.description, parts)
    case .act(.forget, let names): try await act(.forget, names) { try await $0.forget() }
    case .act(.update(let update), let names):
      try await act(.update, names, text: update.description) { $0.update(update) }
    case .act(.request(let timing), let names):
      try await act(.request, names, text: timing.description) { $0.request(timing) }
    case .act(.vanish, let names): try await act(.vanish, names) { try await $0.vanish() }
    case .notify(let role, let characteristic, let value):
      try await act(.notify, [role], text: "\(characteristic) \(value.hex)") {
        try await $0.notify(characteristic: characteristic, value: value)
      }
    case .send(let role, let value):
      try await act(.send, [role], text: value.count.counted("byte")) { try await $0.send(value) }
    case .tell(let role, let name): try await act(.tell, [role], text: name) { try await $0.tell(name) }
    case .fade(let decibels, let length):
      let fade = try await fader?.fade(to: decibels, over: length, in: attempt)
      stimulate(.fade, text: "to \(decibels.decibels)", fade.map { [$0] })
    case .phone(let state):
      if let meeting = attempt.meeting {
        return stimulate(.phone, text: state.rawValue, try await meeting.move(partners: false, to: state))
      }
      let changes = try await attempt.each(attempt.active) { try await $0.change(to: state) }
      stimulate(.phone, text: state.rawValue, changes.compactMap { $0 })
    case .partner(let state):
      stimulate(.partner, text: state.rawValue, try await attempt.meeting?.move(partners: true, to: state))
    case .meet: stimulate(.meet, text: nil, try await attempt.meeting?.meet(in: attempt))
    case .part: stimulate(.part, text: nil, try await attempt.meeting?.part(in: attempt))
    case .exec(let program, let timeout): try await execute(program, timeout: timeout)
    case .ask(let text):
      let person = attempt.subjects.first?.handset.person
      guard let interval = try await attempt.outside({ try await person?.ask(text) }) ?? nil else { return }
      stimulate(.ask, text: text, [RoleStimulus(interval)])
    case .wait(let range, let mark):
      let end = mark.flatMap { clock.nextEnd(ofWaitFor: range.upperBound, from: $0) }
      let began = attempt.now
      let length = end.map { max(.zero, $0 - began) } ?? attempt.random.span(in: range)
      attempt.note(.wait, text: length.description)
      isFresh = false
      try await attempt.changed.wait(until: attempt.origin + began + length) { attempt.isOver }
    case .mark(let name): mark(name, as: stimulus)
    case .measurement(let step):
      let wait = MeasurementWait(measurement(for: step), at: measurementIndex, in: attempt)
      willWait()
      let answer = try await wait.run(verifyingWith: step.program)
      if let name = step.mark, let answer {
        mark(name, as: Stimulus(start: answer.at - answer.bound, end: answer.at))
      }
      measurementIndex += 1
      isFresh = false
      radios.checkSoon()
    }
  }

  private func mark(_ name: String, as moment: Stimulus) {
    marks[name] = moment
    clock.set(name, to: moment.end)
  }

  private func act(
    _ step: Event.StepKind, _ names: [String], text: String? = nil,
    _ action: @escaping @Loop (Player) async throws -> RoleStimulus
  ) async throws {
    let parts = try await radios.perform(names) { player, _ in try await action(player) }
    stimulate(step, roles: names, text: text, parts)
  }

  private func execute(_ program: Program, timeout: TimeSpan) async throws {
    let start = Loop.now
    guard let result = try await attempt.outside({ try await program.run(timeout: timeout) }) else { return }
    if let running = result.leftovers { leftovers.append(running) }
    guard result.status == 0 else {
      return attempt.fault(.program, since: start, "\(program) \(result.complaint)")
    }
    stimulate(
      .exec, text: program.arguments.joined(separator: " "),
      [RoleStimulus(Interval(start: start, end: Loop.now))])
  }

  /// The step's question, with what its time runs from and the roles' identities filled in.
  func measurement(for step: MeasurementStep) -> Measurement {
    var measurement = step.measurement
    var zero = step.from.flatMap { marks[$0] } ?? stimulus
    if let mark = step.since.flatMap({ marks[$0] }) { zero.opens = min(mark.opens, zero.start) }
    let startsNow =
      [.verify, .battery, .scanDuty].contains(measurement.kind) || (measurement.kind == .count && !isFresh)
    measurement.stimulus = startsNow ? Stimulus(start: attempt.now, end: attempt.now) : zero
    if zero != stimulus { measurement.laterStimulus = stimulus }
    for match in step.matches {
      let value =
        switch match.value {
        case .literal(let text): text
        case .identity(let role, let field): identities[role]?[field] ?? ""
        }
      if match.isNegated {
        measurement.exclude[match.field] = value
      } else {
        measurement.match[match.field] = value
      }
    }
    measurement.namesRole = step.isTiedToRole
    return measurement
  }

  /// Roles that act together make one stimulus, from the first command to the last confirmation.
  private func stimulate(
    _ step: Event.StepKind, roles: [String] = [], text: String?, _ parts: [RoleStimulus]?
  ) {
    guard let parts, let opens = parts.map(\.opens).min(), let start = parts.map(\.interval.start).min(),
      let end = parts.map(\.interval.end).max()
    else { return }
    let origin = attempt.origin
    stimulus = Stimulus(
      opens: opens - origin, start: start - origin, end: end - origin,
      hadPeer: parts.contains(where: \.hadPeer))
    stimulus.isGradual = step == .fade
    stimulus.isHeldOff = parts.contains(where: \.isHeldOff)
    let (before, after) = (identities, radios.identities)
    if step == .start || step == .rotate, attempt.subjects.first?.ids.openLinks == 0 {
      stimulus.retired = roles.compactMap { role in
        before[role]?["address"].flatMap { $0 == after[role]?["address"] ? nil : $0 }
      }
    }
    identities = after
    isFresh = true
    let source = roles.joined(separator: ", ")
    attempt.add(
      Event(
        at: stimulus.end, bound: end - start, step: step, source: source, fields: identities[source] ?? [:],
        text: text))
  }
}

extension RoleStimulus {
  init(_ interval: Interval) {
    self.init(opens: interval.start, interval: interval, hadPeer: true)
  }
}
