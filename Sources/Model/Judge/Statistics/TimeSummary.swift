import Basics
import Records

/// A measure's times, read by rank. A miss says only that the event came later than it was watched
/// for, if at all, so it ranks after every time that was seen, and has no time of its own.
package struct TimeSummary: Sendable {
  /// The shortest time within which a given share of the samples was seen.
  package struct Quantile: Equatable, Sendable {
    /// Nil if that share was never seen.
    package let value: TimeSpan?
    /// What it is at least, whenever the missed events came.
    package let floor: TimeSpan
    /// The 95% interval for the true quantile. An end is nil where these samples cannot bound it.
    package let low: TimeSpan?
    package let high: TimeSpan?
  }

  /// The times that were seen, shortest first.
  package let times: [TimeSpan]
  /// The same, with each miss at the earliest time that its event could have come.
  private let floors: [TimeSpan]

  package init(_ samples: [Sample]) {
    times = samples.filter { $0.outcome == .seen }.compactMap(\.time).sorted()
    floors = (times + samples.filter { $0.outcome == .missed }.map { $0.watched ?? .zero }).sorted()
  }

  package var median: Quantile? { quantile(percent: 50) }
  package var maximum: Quantile? { quantile(percent: 100) }

  /// By nearest rank. Nil with no samples.
  package func quantile(percent: Int) -> Quantile? {
    let count = floors.count
    guard count > 0 else { return nil }
    // The number of samples under the true quantile is binomial, whatever the times' distribution.
    func chance(ofAtLeast rank: Int) -> Double {
      Binomial.chance(ofAtLeast: rank, of: count, rate: Double(percent) / 100)
    }
    let rank = min(max((count * percent + 99) / 100, 1), count)
    let low = (1...rank).reversed().first { chance(ofAtLeast: $0) >= 0.975 }
    let high = (rank...count).first { chance(ofAtLeast: $0) <= 0.025 }
    return Quantile(
      value: time(at: rank), floor: floors[rank - 1], low: low.map { floors[$0 - 1] },
      high: high.flatMap(time))
  }

  private func time(at rank: Int) -> TimeSpan? { rank <= times.count ? times[rank - 1] : nil }
}
