import Glibc

/// Exact (Clopper-Pearson) one-sided bounds on a rate.
package enum Binomial {
  /// The true rate is at least this, with the given confidence.
  package static func lowerBound(successes: Int, of trials: Int, confidence: Double) -> Double {
    guard successes > 0, trials > 0 else { return 0 }
    if successes >= trials { return pow(1 - confidence, 1 / Double(trials)) }
    var (low, high) = (0.0, 1.0)
    for _ in 0..<52 {
      let rate = (low + high) / 2
      if chance(ofAtLeast: successes, of: trials, rate: rate) < 1 - confidence {
        low = rate
      } else {
        high = rate
      }
    }
    return low
  }

  /// The true rate is at most this, with the given confidence.
  package static func upperBound(successes: Int, of trials: Int, confidence: Double) -> Double {
    1 - lowerBound(successes: trials - successes, of: trials, confidence: confidence)
  }

  /// The upper tail of the distribution.
  package static func chance(ofAtLeast least: Int, of trials: Int, rate: Double) -> Double {
    if least <= 0 { return 1 }
    if least > trials || rate <= 0 { return 0 }
    if rate >= 1 { return 1 }
    // Summing away from the mean makes the terms shrink, so the sum can stop early.
    return Double(least) >= rate * Double(trials)
      ? fallingTail(from: least, of: trials, logRate: log(rate), logRest: log1p(-rate))
      : 1 - fallingTail(from: trials - least + 1, of: trials, logRate: log1p(-rate), logRest: log(rate))
  }

  private static func fallingTail(from first: Int, of trials: Int, logRate: Double, logRest: Double) -> Double
  {
    let odds = exp(logRate - logRest)
    var term = exp(logChoose(trials, first) + Double(first) * logRate + Double(trials - first) * logRest)
    var sum = term
    var count = first
    while count < trials, term > sum * 1e-17 {
      term *= odds * Double(trials - count) / Double(count + 1)
      sum += term
      count += 1
    }
    return min(sum, 1)
  }

  static func logChoose(_ all: Int, _ some: Int) -> Double {
    var sign: Int32 = 0
    return lgamma_r(Double(all) + 1, &sign) - lgamma_r(Double(some) + 1, &sign)
      - lgamma_r(Double(all - some) + 1, &sign)
  }
}
