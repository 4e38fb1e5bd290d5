import Adverts
import Basics
import Glibc

extension SeededRandom {
  mutating func chance(_ probability: Double) -> Bool { fraction() < probability }

  /// The wait for something that may happen at any moment.
  mutating func exponential(mean: TimeSpan) -> TimeSpan {
    TimeSpan(seconds: -mean.seconds * log(1 - fraction()))
  }

  /// Mostly within `usual`. One time in fifty it is longer, by `tail` on average and with no upper limit.
  mutating func span(in usual: ClosedRange<TimeSpan>, tail: TimeSpan) -> TimeSpan {
    chance(0.02) ? usual.upperBound + exponential(mean: tail) : span(in: usual)
  }

  /// Shaped like a resolvable private address.
  mutating func privateAddress() -> Address {
    Address(value: next() & 0x3FFF_FFFF_FFFF | 0x4000_0000_0000, isRandom: true)
  }

  /// A device on the same bench, in dBm.
  mutating func signalStrength() -> Int { -52 - Int(next() % 12) }
}
