import Basics
import Records
import Testing

extension Sketch {
  fileprivate func tag(_ name: String, at seconds: Double, _ fields: Facts = [:]) -> Sketch {
    seeing(at: seconds, fields, event: EventName(source: "tag", name: name))
  }

  fileprivate func dialog(from start: Double, to end: Double? = nil, _ who: String = "operator") -> Sketch {
    let opened = tag("pairing", at: start, ["dialog": who])
    return end.map { opened.tag("paired", at: $0) } ?? opened
  }
}

struct PairingWaitTests {
  @Test func anUnansweredDialogIsNeitherAFailureNorAPass() {
    let stuck = Sketch().dialog(from: 2)
    #expect(stuck.sample(rule(within: 10))?.note?.contains("nobody answered") == true)
    for rule in [rule(within: 10), rule { $0.never = true }, nil] {
      #expect(stuck.sample(rule)?.outcome == .invalid)
    }
    #expect(stuck.unreached().sample(rule(within: 10))?.outcome == .invalid)
    #expect(Sketch(.count).dialog(from: 2).sample(rule { $0.atMost = 0 })?.outcome == .invalid)
    #expect(Sketch(.count).dialog(from: 2).sample(rule { $0.atLeast = 1 })?.outcome == .invalid)
    let dropped = stuck.tag("disconnected", at: 3, ["by": "peer"])
    #expect(dropped.sample(rule(within: 10))?.outcome == .invalid)
  }

  @Test func aFailedPairingGivesItsReason() {
    let failed = Sketch().tag("pairing-failed", at: 2, ["dialog": "command", "reason": "wrong passkey"])
    #expect(failed.sample(rule(within: 10))?.note == "pairing with 'tag' failed: wrong passkey")
  }

  @Test(
    arguments: [(8.0, true), (12, nil), (14.9, nil), (15.1, false), (nil, false)] as [(Double?, Bool?)])
  func aSlowAnswerSpoilsOnlyTheSamplesThatItDecides(seen: Double?, meetsRule: Bool?) {
    let paired = Sketch().dialog(from: 2, to: 7)
    let sample = (seen.map { paired.seeing(at: $0) } ?? paired).sample(rule(within: 10))
    #expect(sample?.meetsRule == meetsRule && (sample?.outcome == .invalid) == (meetsRule == nil))
  }

  @Test func aMissStandsIfTheAppHadItsTime() {
    #expect(Sketch().dialog(from: 2, to: 3).sample(rule(within: 60))?.outcome == .missed)
    #expect(Sketch().dialog(from: 2, to: 25).sample(rule(within: 60))?.outcome == .invalid)
    #expect(Sketch().dialog(from: 2, to: 25).sample(rule(within: 30))?.outcome == .missed)
    #expect(Sketch().dialog(from: -20, to: -1).sample(rule(within: 60))?.outcome == .missed)
  }

  @Test func leavesAloneWhatNoDialogTouched() {
    #expect(Sketch().dialog(from: 2, "none").sample(rule(within: 10))?.outcome == .missed)
    #expect(Sketch().dialog(from: 61).sample(rule(within: 10))?.outcome == .missed)
    #expect(Sketch().dialog(from: 2).seeing(at: 3).sample(rule(within: 10))?.meetsRule == true)
    #expect(Sketch().dialog(from: 2).seeing(at: 3).sample(rule { $0.never = true })?.meetsRule == false)
    let cut = Sketch().dialog(from: 2).tag("disconnected", at: 2.5, ["by": "role"])
    #expect(cut.sample(rule(within: 10))?.outcome == .missed)
  }
}
