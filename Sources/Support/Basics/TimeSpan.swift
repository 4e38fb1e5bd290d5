/// A length of time, in nanoseconds. Arithmetic saturates, since phones and files supply operands.
package struct TimeSpan: Hashable, Comparable, Sendable, AdditiveArithmetic {
  package var nanoseconds: Int64

  package init(nanoseconds: Int64) { self.nanoseconds = min(max(nanoseconds, -.max), .max) }

  package init(seconds: Double) {
    let scaled = (seconds * 1e9).rounded()
    self.init(nanoseconds: scaled.isNaN ? 0 : Int64(exactly: scaled) ?? (scaled < 0 ? -.max : .max))
  }

  package static let zero = TimeSpan(nanoseconds: 0)
  package static func microseconds(_ count: Int) -> TimeSpan { TimeSpan(nanoseconds: 1_000) * count }
  package static func milliseconds(_ count: Int) -> TimeSpan { TimeSpan(nanoseconds: 1_000_000) * count }
  package static func seconds(_ count: Int) -> TimeSpan { TimeSpan(nanoseconds: 1_000_000_000) * count }
  package static func minutes(_ count: Int) -> TimeSpan { .seconds(60) * count }
  package static func hours(_ count: Int) -> TimeSpan { .seconds(3600) * count }

  package var seconds: Double { Double(nanoseconds) / 1e9 }
  package var magnitude: TimeSpan { TimeSpan(nanoseconds: abs(nanoseconds)) }

  package static func < (left: TimeSpan, right: TimeSpan) -> Bool { left.nanoseconds < right.nanoseconds }
  package static prefix func - (span: TimeSpan) -> TimeSpan { TimeSpan(nanoseconds: -span.nanoseconds) }
  package static func - (left: TimeSpan, right: TimeSpan) -> TimeSpan { left + -right }

  package static func + (left: TimeSpan, right: TimeSpan) -> TimeSpan {
    let (sum, overflow) = left.nanoseconds.addingReportingOverflow(right.nanoseconds)
    return TimeSpan(nanoseconds: overflow ? (right < .zero ? -.max : .max) : sum)
  }

  package static func * (span: TimeSpan, factor: Int) -> TimeSpan {
    let (product, overflow) = span.nanoseconds.multipliedReportingOverflow(by: Int64(factor))
    return TimeSpan(nanoseconds: overflow ? ((span < .zero) != (factor < 0) ? -.max : .max) : product)
  }

  package static func / (span: TimeSpan, divisor: Int) -> TimeSpan {
    TimeSpan(nanoseconds: span.nanoseconds / Int64(divisor))
  }
}

extension TimeSpan: CustomStringConvertible {
  /// For people: `250 ms`, `1.5 s`, `90 s`, `10 min`, `2 h 5 min`.
  package var description: String {
    if self < .zero { return "-\(magnitude)" }
    if self == .zero { return "0 s" }
    if self < .seconds(1) {
      return "\((seconds * 1000).trimmed(places: self < .milliseconds(10) ? 2 : 1)) ms"
    }
    if self < .minutes(2) { return "\(seconds.trimmed(places: 2)) s" }
    let whole = Int(seconds.rounded())
    if whole < 3600 { return "\(whole / 60) min" + (whole % 60 == 0 ? "" : " \(whole % 60) s") }
    let minutes = (whole + 30) / 60
    return "\(minutes / 60) h" + (minutes % 60 == 0 ? "" : " \(minutes % 60) min")
  }
}

extension TimeSpan {
  /// The longest duration that input may give.
  package static let longest = TimeSpan.hours(24 * 366)

  private static let units: [Substring: Double] = [
    "ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400,
  ]

  /// Reads `100ms`, `30 s`, `1.5min` or `1m30s`.
  package init(parsing text: String) throws(InputError) {
    try self.init(parsing: text, limit: .longest, called: "a year")
  }

  /// How old something is, which may be more than a year, as in `400d`.
  package init(parsingAge text: String) throws(InputError) {
    try self.init(parsing: text, limit: .hours(24 * 366 * 30), called: "30 years")
  }

  private init(parsing text: String, limit: TimeSpan, called limitName: String) throws(InputError) {
    if text.contains(",") {
      throw InputError("\(text.quoted) has a comma; write a fraction with a point, as in 1.5s")
    }
    var rest = text.trimmed[...]
    var total = 0.0
    repeat {
      let digits = rest.prefix { $0.isASCII && ($0.isNumber || $0 == ".") }
      rest = rest.dropFirst(digits.count).drop(while: \.isWhitespace)
      let unit = rest.prefix(while: \.isLetter)
      rest = rest.dropFirst(unit.count).drop(while: \.isWhitespace)
      guard let number = Double(digits), !unit.isEmpty || rest.isEmpty else {
        throw InputError("\(text.quoted) is not a duration; write one like 100ms, 30s, 10min or 2h")
      }
      guard !unit.isEmpty else {
        throw InputError("\(text.quoted) has no unit; add ms, s, min or h, as in \(digits)s")
      }
      guard let scale = Self.units[unit] else {
        throw InputError("\(String(unit).quoted) is not a unit of time; use ms, s, min or h")
      }
      total += number * scale
      if rest.first == "+", rest.count > 1 { rest = rest.dropFirst().drop(while: \.isWhitespace) }
    } while !rest.isEmpty
    self.init(seconds: total)
    guard self <= limit else { throw InputError("\(text.quoted) is longer than the limit of \(limitName)") }
  }
}
