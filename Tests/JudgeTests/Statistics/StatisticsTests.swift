import Basics
import Glibc
import Judge
import Records
import Testing

/// A trial each; those over `timeout` are missed.
private func samples(_ seconds: [Double], timeout: Double = 1e6) -> [Sample] {
  seconds.enumerated().map { index, time in
    var sample = Sample(trial: index + 1, outcome: time > timeout ? .missed : .seen)
    if time > timeout {
      sample.watched = TimeSpan(seconds: timeout)
    } else {
      sample.time = TimeSpan(seconds: time)
    }
    return sample
  }
}

@Suite struct BinomialTests {
  @Test func boundsMatchSciPy() {
    #expect(sciPyBounds.count > 40)
    for row in sciPyBounds {
      let (successes, trials) = (Int(row[0]), Int(row[1]))
      #expect(
        abs(Binomial.lowerBound(successes: successes, of: trials, confidence: row[2]) - row[3]) < 1e-9,
        "\(row)")
      #expect(
        abs(Binomial.upperBound(successes: successes, of: trials, confidence: row[2]) - row[4]) < 1e-9,
        "\(row)")
    }
  }

  @Test func noTrialsBoundNothing() {
    #expect(Binomial.lowerBound(successes: 0, of: 0, confidence: 0.95) == 0)
    #expect(Binomial.upperBound(successes: 0, of: 0, confidence: 0.95) == 1)
  }
}

@Suite struct TimeSummaryTests {
  @Test func quantilesMatchSciPy() {
    for row in sciPyQuantiles {
      let summary = TimeSummary(samples((1...Int(row[0])).reversed().map(Double.init)))
      let quantile = summary.quantile(percent: Int(row[1]))
      #expect(
        [quantile?.value, quantile?.low, quantile?.high].map { $0?.seconds ?? 0 } == Array(row[2...]),
        "\(row)")
    }
  }

  @Test func missesAreNeitherDroppedNorGivenATime() {
    let summary = TimeSummary(samples([1, 2, 3, 4, 5, 6, 99, 99, 99, 99], timeout: 60))
    #expect(summary.median?.value == .seconds(5))
    #expect(summary.median?.low == .seconds(2))
    #expect(summary.median?.high == nil)
    #expect(summary.quantile(percent: 90)?.value == nil)
    #expect(summary.maximum?.value == nil)
    #expect(summary.maximum?.floor == .seconds(60))
  }

  @Test func aMissCutShortFlattersNothing() {
    let median = TimeSummary(samples([1, 20]) + samples([99], timeout: 10)).median
    #expect(median?.value == .seconds(20))
    #expect(median?.floor == .seconds(10))
  }

  @Test func onlyCountedSamplesRank() {
    let spoiled = [Sample(trial: 2, outcome: .invalid), Sample(trial: 3, outcome: .notReached)]
    #expect(TimeSummary(samples([7]) + spoiled).maximum?.value == .seconds(7))
    #expect(TimeSummary(spoiled).median == nil)
  }
}

@Suite struct ShiftTestTests {
  @Test func completeSeparationHasItsExactChance() throws {
    let (fast, slow) = (samples([1, 2, 3, 4, 5]), samples([6, 7, 8, 9, 10, 11, 12]))
    let slower = try #require(ShiftTest(before: fast, after: slow))
    let faster = try #require(ShiftTest(before: slow, after: fast))
    #expect(slower.isSlower && !faster.isSlower)
    #expect(abs(slower.chance - 1 / 792) < 1e-12)
    #expect(abs(faster.chance - 1 / 792) < 1e-12)
  }

  /// With only two values it is Fisher's exact test: C(15, 5) / C(20, 10).
  @Test func missesAloneAreAShift() throws {
    let test = try #require(
      ShiftTest(
        before: samples(Array(repeating: 1, count: 10)),
        after: samples([1, 1, 1, 1, 1, 9, 9, 9, 9, 9], timeout: 5)))
    #expect(test.isSlower)
    #expect(abs(test.chance - 3003 / 184_756) < 1e-12)
  }

  @Test func largeSamplesAgreeWithSciPysLogRank() throws {
    let before = samples((1...400).map { Double($0) * 0.1 }, timeout: 30.05)
    let after = samples((1...400).map { Double($0) * 0.115 + 0.003 }, timeout: 30.05)
    let test = try #require(ShiftTest(before: before, after: after))
    #expect(abs(test.chance / 0.0021948 - 1) < 0.15)
  }

  @Test func whatCannotShowAShiftIsNotTested() {
    #expect(ShiftTest(before: samples([1, 2, 3]), after: samples([7, 8, 9])) == nil)
    #expect(ShiftTest(before: [], after: samples([7, 8, 9])) == nil)
    let misses = samples(Array(repeating: 9, count: 10), timeout: 5)
    #expect(ShiftTest(before: misses, after: misses) == nil)
    let repeats = (1...40).map { pass in
      var sample = Sample(trial: 1, pass: pass, outcome: .seen)
      sample.time = .seconds(pass)
      return sample
    }
    #expect(ShiftTest(before: Array(repeats[..<20]), after: Array(repeats[20...])) == nil)
  }

  @Test(arguments: [(10, 10), (4, 20), (20, 4)]) func falseAlarmsKeepToTheLevel(sizes: (Int, Int)) {
    var random = SeededRandom(seed: 3)
    func draw(_ count: Int) -> [Sample] {
      samples((0..<count).map { _ in -log(random.fraction()) }, timeout: 2)
    }
    let alarms = (0..<1000).count { _ in
      ShiftTest(before: draw(sizes.0), after: draw(sizes.1)).map {
        $0.isSlower && $0.chance <= ShiftTest.level
      } == true
    }
    // 25 are expected at most, with a standard deviation of 5.
    #expect((8...38).contains(alarms))
  }

  @Test func holmScalesTheSmallestChanceMost() throws {
    let strong = try #require(ShiftTest(before: samples([1, 2, 3, 4, 5]), after: samples([6, 7, 8, 9, 10])))
    let weak = try #require(ShiftTest(before: samples([1, 2, 3, 4]), after: samples([6, 7, 8, 9])))
    let adjusted = ShiftTest.adjusted([weak, strong, weak])
    #expect(zip(adjusted, [2.0 / 70, 3.0 / 252, 2.0 / 70]).allSatisfy { abs($0 - $1) < 1e-12 })
  }
}
