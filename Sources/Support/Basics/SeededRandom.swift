/// SplitMix64: the same seed gives the same numbers on every machine. Not for keys.
package struct SeededRandom: RandomNumberGenerator, Sendable {
  private var state: UInt64

  package init(seed: UInt64) { state = seed }

  package mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    var mixed = (state ^ (state >> 30)) &* 0xBF58_476D_1CE4_E5B9
    mixed = (mixed ^ (mixed >> 27)) &* 0x94D0_49BB_1331_11EB
    return mixed ^ (mixed >> 31)
  }

  /// An independent stream for one purpose, so that drawing from it moves no other.
  package func fork(_ label: String) -> SeededRandom {
    var child = self
    for byte in label.utf8 { child.state = child.next() ^ UInt64(byte) }
    return SeededRandom(seed: child.next())
  }

  package mutating func bytes(_ count: Int) -> Bytes {
    (0..<count).map { _ in UInt8(truncatingIfNeeded: next()) }
  }

  /// Uniform in 0..<1.
  package mutating func fraction() -> Double { Double(next() >> 11) * 0x1p-53 }

  package mutating func span(in range: ClosedRange<TimeSpan>) -> TimeSpan {
    range.lowerBound + TimeSpan(seconds: (range.upperBound - range.lowerBound).seconds * fraction())
  }
}
