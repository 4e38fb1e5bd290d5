import Basics
import EventLoop
import Plans
import Records

/// Watches the app's log while every role is silent. What the app reports then is not the rig's doing.
///
/// An app reports each device once, so only an app that has just been restarted shows its neighbours. The
/// watch therefore comes after the restart, and its length is taken from the rest.
///
/// Some apps log a peer that they remember whenever they are launched. The first time that a line comes in the
/// watch, the watch goes on as a control. A line that does not come again is talk at launch, and harmless.
@Loop final class NeighbourWatch: Safeguard {
  /// An app in the foreground reports a device that is near within this time.
  private static let usual = TimeSpan.seconds(5)
  /// The least that is left of it where the rest is short, and how long the last trial's reports may go on.
  private static let shortest = TimeSpan.seconds(2)
  private static let control = TimeSpan.seconds(35)
  /// Lines that keep coming are not looked into again for this long.
  private static let controlLasts = TimeSpan.minutes(10)

  private let began = Loop.now
  private var restEnd = Loop.now
  /// Nil for no watch.
  private var length: TimeSpan?
  /// By phone.
  private var ends: [String: Instant] = [:]
  /// The phones whose app had met a role before this watch.
  private var learning: Set<String> = []
  private var hasMeasured = false

  func adjust(rest: inout TimeSpan, of attempt: AttemptContext) {
    guard attempt.scenario.canBeWatched, !attempt.exposed.isEmpty else { return }
    // An app remembers a peer only once it has met one, so it takes a few launches to learn what it says at one.
    // One that is never restarted keeps the usual watch: a shorter one could fall between its stray lines each time.
    let isLearning = attempt.exposed.contains {
      !$0.memory.app.launchTalk.isEmpty || ($0.memory.app.answered != nil && $0.memory.app.watches < 2)
    }
    let watch = isLearning ? Self.usual : max(Self.shortest, min(attempt.restLength, Self.usual))
    (rest, length) = (rest - watch, watch)
  }

  func afterRest(_ attempt: AttemptContext) { restEnd = Loop.now }

  func afterRestart(of subject: PhoneAttempt, in attempt: AttemptContext) async throws {
    guard let length, subject.policy == .required else { return }
    let (memory, launch) = (subject.memory, subject.launch ?? Loop.now)
    defer { ends[subject.name] = Loop.now }
    try await attempt.changed.wait(until: launch + length) { !subject.isActive }
    guard subject.launch != nil else { return }
    if memory.app.answered != nil { learning.insert(subject.name) }
    let reported = reports(of: subject)
    guard !reported.isEmpty else { return }
    let unknown = Set(reported.map(\.name)).subtracting(memory.app.launchTalk)
    var isTested = unknown.isEmpty
    if !unknown.isEmpty, memory.app.keptTalking.map({ Loop.now - $0 > Self.controlLasts }) != false {
      let isCutShort = try await attempt.changed.wait(until: launch + Self.control) {
        !subject.isActive || keepsTalking(subject)
      }
      if isCutShort { memory.app.keptTalking = Loop.now } else { isTested = true }
    }
    if isTested, !keepsTalking(subject) {
      subject.precautions.launchTalk = Set(reports(of: subject).map(\.name)).sorted()
    }
  }

  /// The events since the restart that some step waits for.
  private func reports(of subject: PhoneAttempt) -> [Event] {
    let timeline = subject.timeline
    let names = timeline.measurements.lazy.compactMap(\.event).filter {
      $0.isApp && ![.launched, .restored, .entered, .exited].contains(timeline.meaning(of: $0))
    }
    let wanted = Set(names.map(\.name))
    return timeline.events.filter {
      $0.lane == .app && wanted.contains($0.name) && $0.at >= restEnd - subject.origin
    }
  }

  /// A launch may cause a few lines at once, but none long after the first of its kind.
  private func keepsTalking(_ subject: PhoneAttempt) -> Bool {
    Dictionary(grouping: reports(of: subject), by: \.name).values.contains { lines in
      lines.contains { $0.at - lines[0].at > .seconds(1) }
    }
  }

  func beforeSteps(_ attempt: AttemptContext) {
    for subject in attempt.subjects {
      let isRestarted = subject.timeline.events.contains { $0.phoneKind == .restarted }
      let watched = isRestarted ? restEnd : max(restEnd, began + Self.shortest / 2)
      let end = ends[subject.name]
      subject.timeline.precautions?.setUpBegins = restEnd - attempt.origin
      subject.timeline.precautions?.watchEnds = end.map { $0 - attempt.origin }
      subject.timeline.precautions?.silenceBegins =
        (end == nil ? began + Self.shortest : watched) - attempt.origin
    }
  }

  /// Ends an attempt whose first sample is bound to be spoiled, since its event came in the watch.
  func measurementBegins(in attempt: AttemptContext) {
    guard !hasMeasured else { return }
    hasMeasured = true
    for subject in attempt.active where ends[subject.name] != nil {
      guard let cause = subject.timeline.measurements.first.flatMap(subject.timeline.strayThatSpoils) else {
        continue
      }
      subject.memory.neighbourShowed = Loop.now
      subject.fault(.neighbour, since: attempt.origin, cause)
    }
  }

  /// iOS reports a neighbour only once too, so a line is talk only if the air was clear.
  func afterAttempt(_ attempt: AttemptContext) {
    for subject in attempt.exposed {
      guard let precautions = subject.timeline.precautions else { continue }
      if precautions.neighbours?.isEmpty == false {
        subject.timeline.precautions?.launchTalk = []
        continue
      }
      if learning.contains(subject.name) { subject.memory.app.watches += 1 }
      if precautions.neighbours != nil { subject.memory.app.launchTalk.formUnion(precautions.launchTalk) }
    }
  }

}

extension Scenario {
  /// Some role starts, and not every event is known by that role's identity.
  var canBeWatched: Bool {
    rulesOutNeighbours != false && !roles.isEmpty
      && !measurements.allSatisfy { $0.measurement.event?.isApp == true && $0.isTiedToRole }
  }
}
