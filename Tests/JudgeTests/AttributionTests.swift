import Basics
import Judge
import Records
import Testing

@Suite struct AttributionTests {
  private static let connected = EventName(source: "tag", name: "connected")
  private static let (own, other) = ("C0:00:00:00:00:01", "4A:00:00:00:00:02")

  /// The rig was silent from -5 s, and the role started at 0.
  private func watched(_ event: EventName = detected, _ change: (inout Precautions) -> Void = { _ in })
    -> Sketch
  {
    var precautions = Precautions(policy: .required)
    (precautions.silenceBegins, precautions.setUpBegins, precautions.watchEnds) = (
      -.seconds(5), -.seconds(5), .zero
    )
    change(&precautions)
    return Sketch(of: event).with {
      $0.precautions = precautions
      $0.events = [
        Event(at: .zero, lane: .role, source: "tag", name: "on-air", fields: ["address": Self.own]),
        Event(at: .zero, step: .start, source: "tag", fields: ["address": Self.own]),
      ]
    }
  }

  @Test func anEventThatAlsoCameInSilenceProvesNothing() {
    #expect(watched().seeing(at: 1, ["id": "x"]).sample()?.outcome == .seen)
    #expect(watched().seeing(at: -2, ["id": "x"]).seeing(at: 1, ["id": "x"]).sample()?.outcome == .invalid)
  }

  @Test func aLoggedAddressTellsTheRoleFromANeighbour() {
    let chatter = watched().seeing(at: -2, ["id": Self.other]).seeing(at: 1, ["id": Self.other])
    #expect(chatter.seeing(at: 7, ["id": Self.own]).sample()?.time == .seconds(7))
  }

  @Test func aLateReportOfTheLastIdentityAnswersNothing() {
    let (old, new) = ("26a5bfd4-63fd-b303-a6be-124c7b1cbe7f", "36a5bfd4-63fd-b303-a6be-124c7b1cbe7f")
    let late = watched { $0.earlierIDs = [old] }.seeing(at: 0.1, ["id": old])
    #expect(late.sample()?.outcome == .invalid)
    #expect(late.seeing(at: 9, ["id": new]).sample()?.time == .seconds(9))
  }

  @Test func aConnectionNeedsEvidenceThatItWasThePhones() {
    func outcome(_ change: (inout Precautions) -> Void) -> Sample.Outcome? {
      watched(Self.connected, change).seeing(at: 1, ["peer": Self.other], event: Self.connected).sample()?
        .outcome
    }
    #expect(outcome { _ in } == .notReached)
    #expect(outcome { $0.stoppedAs = "the app was ended" } == .seen)
    #expect(outcome { $0.policy = .shielded } == .seen)
    #expect(outcome { $0.policy = .onSign } == .seen)
  }

  @Test func anAddressThatComesBackShowsTwoDevices() {
    var sketch = watched(Self.connected) { $0.stoppedAs = "the app was ended" }
    for (time, peer) in [(1.0, "A"), (3, "B"), (5, "A")] {
      sketch = sketch.seeing(at: time, ["peer": peer], event: Self.connected).seeing(at: time + 0.1)
        .seeing(at: time + 1, ["peer": peer], event: EventName(source: "tag", name: "disconnected"))
    }
    #expect(sketch.sample(rule(within: 5))?.note?.contains("two devices") == true)
  }

  @Test func aPhoneThatIsStillInsideARegionCannotMissItsEntry() {
    #expect(watched(.entered).sample()?.outcome == .missed)
    #expect(watched(.entered) { $0.isInsideRegion = true }.sample()?.outcome == .invalid)
  }

  @Test func somebodyElsesBeaconCannotBreakANeverRule() {
    let never = rule { $0.never = true }
    #expect(watched().seeing(at: 20).sample(never)?.meetsRule == false)
    #expect(watched().seeing(at: 19, event: .entered).seeing(at: 20).sample(never)?.outcome == .invalid)
  }

  @Test func aBoundThatLeavesTheAnswerOpenDecidesNothing() {
    #expect(Sketch().seeing(at: 1.9, bound: 0.5).sample(rule(within: 2))?.outcome == .invalid)
    #expect(Sketch().seeing(at: 1.4, bound: 0.5).sample(rule(within: 2))?.meetsRule == true)
    #expect(Sketch().seeing(at: 2.6, bound: 0.5).sample(rule(within: 2))?.meetsRule == false)
  }

  @Test func aLogThatMayNotHaveAttachedLeavesNoMiss() {
    #expect(watched { $0.logMayBegin = .seconds(4) }.sample()?.outcome == .invalid)
  }
}
