import Basics
import Drivers
import EventLoop
import Records
import Roles

/// Some phones cannot be made to log a line, and do not tell of a crash. On those, a dead app or a dead log looks
/// like an app that has nothing to say. So after a silence the app is asked for a sign of life: by a role that it
/// has answered before, and then by a restart.
@Loop final class LifeCheck: Safeguard {
  private static let patience = TimeSpan.seconds(5)

  private let phones: PhonePool
  /// What the app has logged since the last question.
  private var lines: [String] = []

  init(_ phones: PhonePool) { self.phones = phones }

  func afterAttempt(_ attempt: AttemptContext) async throws {
    for subject in attempt.subjects where subject.handset.spec.hasLiveLog && !subject.handset.phone.provesLog
    {
      let timeline = subject.timeline
      guard let launch = timeline.events.first(where: { $0.phoneKind == .restarted }) else { continue }
      let written = timeline.events.filter { $0.lane == .app || $0.phoneKind == .log }
      let firstStimulus = timeline.events.first(where: \.isStimulus).map { $0.at - $0.bound } ?? .longest
      let startUp = (launch.at - launch.bound)...max(.zero, min(firstStimulus, launch.at + Self.patience))
      learn(
        launchLines: written.filter { startUp.contains($0.at) && timeline.meaning(of: $0) != .exited }.prefix(
          100
        ).map { $0.text ?? "" },
        in: subject.memory)
      guard timeline.faults.allSatisfy({ $0.since > .zero }), let end = endOfSilence(in: timeline)
      else { continue }
      if showLaunch(written.filter { $0.at >= end }, on: subject) {
        subject.timeline.precautions?.wasUnresponsive = true
      }
      guard written.allSatisfy({ $0.at < end }) else { continue }
      do {
        try await askForLife(of: subject, in: attempt, lastLine: written.map(\.at).max() ?? launch.at)
      } catch let fault as RigFault {
        subject.fault(.log, since: attempt.origin, "the app's silence could not be checked: \(fault)")
      }
    }
  }

  private func learn(launchLines: [String], in memory: PhoneMemory) {
    guard !launchLines.isEmpty else { return }
    memory.app.firstLine = launchLines.first {
      memory.app.launchLines.contains($0) && !memory.app.foregroundLines.contains($0)
    }
    memory.app.launchLines = launchLines
  }

  /// A later step that opens the app launches it if it had died, and its lines then show no life during the silence.
  private func showLaunch(_ later: [Event], on subject: PhoneAttempt) -> Bool {
    let (app, states) = (subject.memory.app, subject.timeline.events.filter { $0.enteredState != nil })
    guard let next = later.map(\.at).min(),
      let firstLine = app.firstLine ?? app.launchLines.first(where: { !app.foregroundLines.contains($0) }),
      let opening = states.lastIndex(where: { $0.at - $0.bound <= next }), opening > 0,
      states[opening].enteredState == .foreground, states[opening - 1].enteredState?.endsApp == false
    else { return false }
    return later.contains { $0.text == firstLine && $0.at - states[opening].at < Self.patience }
  }

  /// The silence of a role matters only if the phone was not on the air at all.
  private func endOfSilence(in timeline: Timeline) -> TimeSpan? {
    let wasOnAir = timeline.events.contains { $0.isConnection || $0.roleKind == .heard }
    return timeline.silences.filter { $0.event.map { $0.isApp || !wasOnAir } == true }.compactMap(\.deadline)
      .max()
  }

  private func askForLife(of subject: PhoneAttempt, in attempt: AttemptContext, lastLine: TimeSpan)
    async throws
  {
    let (phone, memory) = (subject.handset.phone, subject.memory)
    let likely = attempt.plan.roles.first { $0.advertises && !$0.demandsPairing && !$0.isBeacon }
    let role = memory.app.answersReplays == false ? nil : memory.app.answered ?? likely
    let logsAtLaunch = !memory.app.launchLines.isEmpty
    guard role != nil || logsAtLaunch else { return }
    phones.listen(to: subject.member) { [self] event in
      if case .line(let line) = event, line.isApp, lines.count < 1000 { lines.append(line.message) }
      attempt.changed.signal()
    }
    defer { phones.listen(to: subject.member) }
    memory.region.loseTrack()
    if try await answersWithoutRestart(role, on: subject, in: attempt) {
      return memory.app.answersReplays = true
    }
    lines = []
    _ = try await phone.restartApp()
    let spoke = try await attempt.changed.wait(upTo: logsAtLaunch ? Self.patience : .seconds(1)) {
      !lines.isEmpty
    }
    if let role, try await answers(role, on: subject, in: attempt, purpose: "life again") {
      memory.app.answersReplays = true
      subject.timeline.precautions?.wasUnresponsive = true
    } else if !spoke, logsAtLaunch || memory.app.answersReplays == true {
      subject.fault(
        .log, since: attempt.origin + lastLine,
        "the log of \(subject.name.quoted) has fallen silent, though its program still runs")
      try await phone.restartLog()
    } else if memory.app.answered == nil {
      subject.timeline.precautions?.wasUnresponsive = true
    } else if role != nil {
      memory.app.answersReplays = memory.app.answersReplays ?? false
    }
  }

  /// To bring a dead app to the foreground launches it, which shows by its first line. Where that is not known, the
  /// app must answer in the state that it is in, unless the scenario has ended it on purpose.
  private func answersWithoutRestart(_ role: RoleSpec?, on subject: PhoneAttempt, in attempt: AttemptContext)
    async throws -> Bool
  {
    let (phone, firstLine) = (subject.handset.phone, subject.memory.app.firstLine)
    let state = subject.timeline.events.lazy.compactMap(\.enteredState).last ?? .foreground
    let mustRun = !state.endsApp && state.hasBluetooth
    var wasLaunched = false
    if firstLine != nil || !mustRun, !phone.needsOperator(for: .foreground) {
      wasLaunched = try await logs(firstLine, whenOpening: phone) && mustRun
    }
    if wasLaunched { subject.timeline.precautions?.wasUnresponsive = true }
    guard let role, try await answers(role, on: subject, in: attempt, purpose: "life") else { return false }
    if wasLaunched, let firstLine, !phone.needsOperator(for: state) {
      _ = try await phone.enter(state)
      if try await logs(firstLine, whenOpening: phone) {
        subject.memory.app.foregroundLines.insert(firstLine)
      }
    }
    return true
  }

  private func logs(_ line: String?, whenOpening phone: Phone) async throws -> Bool {
    lines = []
    _ = try await phone.enter(.foreground)
    try await Loop.sleep(for: .seconds(1))
    return line.map(lines.contains) == true
  }

  private func answers(
    _ role: RoleSpec, on subject: PhoneAttempt, in attempt: AttemptContext, purpose: String
  ) async throws -> Bool {
    guard let part = attempt.assignment.players.first, role.shortfall(on: part.controller.capabilities) == nil
    else {
      return false
    }
    try await Loop.sleep(for: .seconds(1))
    lines = []
    return try await RoleReplay.play([(role, part)], after: attempt, for: subject, purpose: purpose) { _ in
      try await attempt.changed.wait(upTo: Self.patience) { !lines.isEmpty }
    }
  }
}
