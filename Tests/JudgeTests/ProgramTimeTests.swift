import Basics
import Judge
import Records
import Testing

struct ProgramTimeTests {
  /// Each hold is from one second to another.
  private func held(_ sketch: Sketch, _ holds: (Double, Double)...) -> Sketch {
    holds.reduce(sketch) {
      $0.seeing(at: $1.1, ["held": "\($1.1 - $1.0)"], event: EventName(source: "peer", name: "answered"))
    }
  }

  @Test func leavesOutOnlyWhatFallsBetweenTheStimulusAndTheEventAndOverlapsOnce() throws {
    let sketch = held(Sketch().seeing(at: 12), (-3, 1), (4, 6), (5, 7), (11, 20), (30, 40))
    let sample = try #require(sketch.sample(rule(within: 10)))
    #expect(sample.time == .seconds(7) && sample.meetsRule == true && sample.isMarginal)
    #expect(sketch.sample(rule(within: 6))?.meetsRule == false)
    #expect(sketch.sample(rule { $0.notBefore = .seconds(9) })?.meetsRule == true)
    #expect(sketch.sample(rule { $0.notBefore = .seconds(13) })?.meetsRule == false)
    #expect(ProgramTime(sketch.timeline).length(giving: .seconds(8), from: .zero) == .seconds(21))
    #expect(ProgramTime(sketch.timeline).length(giving: .seconds(2), from: .seconds(21)) == .seconds(2))
  }

  @Test func aMissCutShortByAFaultStandsOnlyIfTheAppItselfWasLate() {
    let sketch = Sketch().failing(since: 12)
    #expect(held(sketch, (1, 2)).sample(rule(within: 10))?.watched == .seconds(11))
    #expect(held(sketch, (1, 4)).sample(rule(within: 10))?.outcome == .invalid)
  }

  @Test func aCountThatFallsShortIsInvalidIfTheProgramTookMuchOfTheTime() {
    let (sketch, two) = (Sketch(.count).seeing(at: 1), rule { $0.atLeast = 2 })
    #expect(held(sketch, (2, 3)).sample(two)?.meetsRule == false)
    #expect(held(sketch, (2, 9)).sample(two)?.outcome == .invalid)
    #expect(held(sketch.seeing(at: 30), (2, 9)).sample(two)?.meetsRule == true)
  }
}
