import Basics
import Glibc
import Records

/// Asks whether a measure's times moved between two runs: a log-rank test, in which misses are
/// censored, with its chance found by permuting whole trials between the runs.
package struct ShiftTest: Sendable {
  /// The direction that the samples lean in.
  package let isSlower: Bool
  /// The one-sided chance of leaning so far if nothing had changed.
  package let chance: Double

  /// A comparison of unchanged runs calls anything slower at most this often, and faster likewise.
  package static let level = 0.025

  /// Nil if no arrangement of these samples could reach `level`: too few, or all alike.
  package init?(before: [Sample], after: [Sample]) {
    let (old, new) = Self.trialScores(before, after)
    let all = old + new
    guard !old.isEmpty, !new.isEmpty, all.min() != all.max(),
      Binomial.logChoose(all.count, new.count) >= -log(Self.level)
    else { return nil }
    isSlower = new.reduce(0, +) * old.count > old.reduce(0, +) * new.count
    let (higher, lower) = isSlower ? (new, old) : (old, new)
    // The sum of either group decides, and the smaller has fewer sums to count.
    chance =
      higher.count <= lower.count
      ? Self.chance(ofSumOf: higher, among: all) : Self.chance(ofSumOf: lower.map(-), among: all.map(-))
  }

  /// Holm's adjustment: each chance, allowing for there being so many tests.
  package static func adjusted(_ tests: [ShiftTest]) -> [Double] {
    var adjusted = tests.map(\.chance)
    var floor = 0.0
    for (place, index) in tests.indices.sorted(by: { tests[$0].chance < tests[$1].chance }).enumerated() {
      floor = max(floor, min(1, tests[index].chance * Double(tests.count - place)))
      adjusted[index] = floor
    }
    return adjusted
  }

  /// Each trial's mean log-rank score; higher is slower. Whole sixteenths let sums be counted, and a
  /// permutation test is exact with any scores.
  private static func trialScores(_ before: [Sample], _ after: [Sample]) -> (old: [Int], new: [Int]) {
    func time(_ sample: Sample) -> TimeSpan { sample.time ?? sample.watched ?? .zero }
    let runs = [before, after].map { $0.filter(\.outcome.isCounted) }
    let pooled = runs.joined().sorted { time($0) < time($1) }
    var hazards: [TimeSpan: Double] = [:]
    var hazard = 0.0
    var rest = pooled[...]
    while let first = rest.first {
      let tied = rest.prefix { time($0) == time(first) }
      hazard += Double(tied.count { $0.outcome == .seen }) / Double(rest.count)
      hazards[time(first)] = hazard
      rest = rest.dropFirst(tied.count)
    }
    let scores = runs.map { samples in
      Dictionary(grouping: samples, by: \.trial).values.map { trial in
        let sum = trial.reduce(0) { $0 + hazards[time($1), default: 0] - ($1.outcome == .seen ? 1 : 0) }
        return Int((sum / Double(trial.count) * 16).rounded())
      }.sorted()
    }
    return (scores[0], scores[1])
  }

  /// The chance that as many scores as `group` has, drawn from `all`, add up to at least as much.
  private static func chance(ofSumOf group: [Int], among all: [Int]) -> Double {
    let estimate = estimatedChance(ofSumOf: group, among: all)
    let least = all.min() ?? 0
    let scores = all.map { $0 - least }.sorted()
    let target = group.reduce(0) { $0 + $1 - least }
    // Counting is spared where the answer is nowhere near `level`, or the groups are very large.
    guard estimate < 0.2, target * group.count * all.count < 50_000_000 else { return estimate }
    // ways[k][s]: the choices of k scores that add up to s, or to more if s is the target.
    var ways = Array(repeating: Array(repeating: 0.0, count: target + 1), count: group.count + 1)
    ways[0][0] = 1
    for (index, score) in scores.enumerated() {
      for chosen in (1...min(index + 1, group.count)).reversed() {
        let fewer = ways[chosen - 1]
        for sum in 0...min(target, score * (chosen - 1)) {
          ways[chosen][min(sum + score, target)] += fewer[sum]
        }
      }
    }
    return ways[group.count][target] / exp(Binomial.logChoose(all.count, group.count))
  }

  /// From the first three moments of the sum, through Wilson and Hilferty's cube root.
  private static func estimatedChance(ofSumOf group: [Int], among all: [Int]) -> Double {
    let (size, total) = (Double(group.count), Double(all.count))
    let mean = Double(all.reduce(0, +)) / total
    func moment(_ power: Double) -> Double { all.reduce(0) { $0 + pow(Double($1) - mean, power) } / total }
    let spread = size * (total - size) / (total - 1)
    let deviation = sqrt(spread * moment(2))
    let skew = spread * (total - 2 * size) / (total - 2) * moment(3) / pow(deviation, 3)
    var z = (Double(group.reduce(0, +)) - 0.5 - size * mean) / deviation
    if skew > 1e-6 { z = 6 / skew * (cbrt(1 + skew * z / 2) - 1) + skew / 6 }
    return erfc(z / sqrt(2)) / 2
  }
}
