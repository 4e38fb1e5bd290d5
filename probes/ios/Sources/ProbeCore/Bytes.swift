extension [UInt8] {
  init?(hex: String) {
    let digits = hex.compactMap { $0.isASCII ? $0.hexDigitValue : nil }
    guard digits.count == hex.count, digits.count.isMultiple(of: 2) else { return nil }
    self = stride(from: 0, to: digits.count, by: 2).map { UInt8(digits[$0] * 16 + digits[$0 + 1]) }
  }

  /// The low 32 bits, least significant byte first.
  init(number: Int) { self = (0..<4).map { UInt8(truncatingIfNeeded: number >> (8 * $0)) } }

  public var hex: String { map { ($0 < 16 ? "0" : "") + String($0, radix: 16) }.joined() }
}
