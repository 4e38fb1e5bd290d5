/// Knows the contact's iBeacon by its minor, which changes in every period. The minor is the first two
/// bytes of HMAC-SHA256 over the period's number, under a key that the two share.
public struct Minors {
  public typealias HMAC = (_ key: [UInt8], _ message: [UInt8]) -> [UInt8]

  private let settings: Settings
  private let hmac: HMAC

  public init(_ settings: Settings, hmac: @escaping HMAC) {
    self.settings = settings
    self.hmac = hmac
  }

  /// The line to log for a beacon of the region that is heard at this Unix time.
  public func line(for minor: Int, at now: Double) -> String {
    let period = Int(now) / settings.rotationPeriod
    // The periods on either side count too, since two clocks never quite agree.
    let isContact = !settings.contactKey.isEmpty && (-1...1).contains { self.minor(in: period + $0) == minor }
    return isContact ? "identified: \(minor)" : "didRange: \(minor)"
  }

  private func minor(in period: Int) -> Int {
    let message = (0..<8).reversed().map { UInt8(truncatingIfNeeded: period >> (8 * $0)) }
    return hmac(settings.contactKey, message).prefix(2).reduce(0) { $0 << 8 | Int($1) }
  }
}
