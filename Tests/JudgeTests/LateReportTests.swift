import Basics
import Judge
import Records
import Testing

/// Lines that look like the answer, and may be about something earlier.
@Suite struct LateReportTests {
  private func playing(_ event: EventName = detected, _ steps: [(Int, Event.StepKind)]) -> Sketch {
    Sketch(of: event).with { timeline in
      timeline.precautions = Precautions(policy: .required)
      timeline.events = steps.map { Event(at: .seconds($0), step: $1, source: "tag") }
    }
  }

  /// The bounds of the lines after the step differ, and must not decide whether the last one before it counts.
  @Test(arguments: [(0.001, 0.008), (0.008, 0.001)])
  func anAnswerRightAfterTheSameLineIsKnownOnlyAsARange(bounds: (Double, Double)) throws {
    let rotation = playing(detected, [(-12, .start), (0, .rotate)]).seeing(at: -9).seeing(
      at: -0.007, bound: 0.001
    )
    .seeing(at: 0.012, bound: bounds.0).seeing(at: 9, bound: bounds.1)
    let sample = try #require(rotation.sample())
    #expect(sample.time == .milliseconds(4500) && sample.bound ?? .zero >= .milliseconds(4500))
    #expect(rotation.sample(rule(within: 5))?.outcome == .invalid)
  }

  @Test(arguments: [(5.0, 1), (5, 25), (20, 1)])
  func aBatchFromBeforeTheStepIsNoAnswer(period: Double, size: Int) {
    var batches: [Double] = []
    for start in stride(from: 1.5 - 3 * period, through: 1.5, by: period) {
      batches += (0..<size).map { start + Double($0) / 1000 }
    }
    let stale = batches.reduce(playing(detected, [(-70, .start), (0, .rotate)])) { $0.seeing(at: $1) }
    #expect(stale.sample(rule(within: 10))?.outcome == .missed)
    #expect(stale.seeing(at: 23).sample(rule(within: 10))?.outcome == .invalid)
  }

  @Test func whatAHeldUpPhoneHandsOverAtOnceIsNoAnswer() {
    let before = [-12, -10.6, -9.3, -7.9].reduce(playing(detected, [(-30, .start), (0, .rotate)])) {
      $0.seeing(at: $1)
    }
    #expect(before.seeing(at: 0.7).sample(rule(within: 10))?.time == .milliseconds(700))
    let backlog = [0.7, 0.701, 0.702].reduce(before) { $0.seeing(at: $1) }
    #expect(backlog.sample(rule(within: 10))?.outcome == .invalid)
    // This app always logs three lines for a discovery.
    let threes = [-29, -25, 0.7].flatMap { [$0, $0 + 0.001, $0 + 0.002] }
    let usual = threes.reduce(playing(detected, [(-30, .start), (0, .rotate)])) { $0.seeing(at: $1) }
    #expect(usual.sample(rule(within: 10))?.time == .milliseconds(700))
  }

  @Test func aValueWithNoLinkToCarryItAnswersNothing() {
    let value = EventName(source: "app", name: "value")
    func role(_ name: String) -> EventName { EventName(source: "tag", name: name) }
    let ended = playing(value, [(-9, .start), (0, .start)]).seeing(at: -8, event: role("connected"))
      .seeing(at: -3, event: role("disconnected"))
    #expect(ended.seeing(at: 2, event: value).sample()?.outcome == .invalid)
    let again = ended.seeing(at: 1, event: role("connected")).with { $0.precautions?.policy = .shielded }
    #expect(again.seeing(at: 2, event: value).sample()?.outcome == .invalid)
    let leftOut = Event(omitting: Event(at: .seconds(-4), lane: .role, source: "tag", name: "own-event"))
    let incomplete = again.with { $0.events.append(leftOut) }
    #expect(incomplete.seeing(at: 2, event: value).sample()?.time == .seconds(2))
    for carrier in ["subscribed", "sent", "written", "own-event"] {
      #expect(
        again.seeing(at: 1.5, event: role(carrier)).seeing(at: 2, event: value).sample()?.time == .seconds(2))
    }
  }

  @Test func aCountThatALooseClockMayHaveChangedIsSetAside() {
    let count = Sketch(.count).seeing(at: 1, bound: 0.3).seeing(at: 60.1, bound: 0.3)
    #expect(count.sample(rule { $0.atMost = 1 })?.outcome == .invalid)
    #expect(count.sample(rule { $0.atMost = 2 })?.value == 1)
    // From 1 to 3, of which only the middle meets the rule.
    let both = count.seeing(at: 60.2, bound: 0.3)
    #expect(both.sample(rule { ($0.atLeast, $0.atMost) = (2, 2) })?.outcome == .invalid)
  }

  /// The first role has been reported, and is still on the air when another starts.
  private func newcomer(after first: Facts) -> Sketch {
    playing(detected, []).with { timeline in
      for (second, role, address) in [(-5, "tag", "C0:00:00:00:00:01"), (0, "other", "C0:00:00:00:00:02")] {
        timeline.events += [
          Event(
            at: .seconds(second), lane: .role, source: role, name: "on-air", fields: ["address": address]),
          Event(at: .seconds(second), step: .start, source: role, fields: ["address": address]),
        ]
      }
    }.seeing(at: -4.9, first)
  }

  @Test(
    arguments: [
      (["id": "XX:XX:XX:XX:00:01"], .missed), (["id": "C0:00:00:00:00:01"], .missed),
      (["id": "anna"], .invalid),
      ([:], .invalid),
    ] as [(Facts, Sample.Outcome)])
  func theFirstRolesLineAgainIsNoAnswerToTheSecond(line: Facts, outcome: Sample.Outcome) {
    #expect(newcomer(after: line).seeing(at: 4, line).sample()?.outcome == outcome)
  }

  @Test func aNewIdThatALooseClockStampsEarlyIsAnAnswer() {
    let (old, new) = ("26a5bfd4-63fd-b303-a6be-124c7b1cbe7f", "36a5bfd4-63fd-b303-a6be-124c7b1cbe7f")
    #expect(
      newcomer(after: ["id": old]).seeing(at: -0.04, bound: 0.15, ["id": new]).sample()?.outcome == .seen)
  }

  @Test(arguments: [(Measurement.Kind.count, 0.15), (.count, 0.03), (.measure, 0.15)])
  func aLineOnTheEdgeBetweenTwoStepsLeavesTheSecondNoMiss(kind: Measurement.Kind, bound: Double) {
    let edge = Sketch(kind).with { timeline in
      var second = timeline.measurements[0]
      second.stimulus = Stimulus(start: .seconds(60), end: .seconds(60))
      timeline.measurements.append(second)
      timeline.logCompleteUntil = .seconds(121)
    }.seeing(at: 59.99, bound: bound)
    let wanted = kind == .count ? rule { $0.atLeast = 1 } : rule(within: 5)
    let samples = Attempt(trial: 1, number: 1, timeline: edge.timeline).samples(rules: ["m": wanted])
    #expect(samples.last?.sample.outcome == .invalid)
  }
}
