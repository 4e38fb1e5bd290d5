import Basics
import Glibc

/// How to read a time that names no zone.
package enum LogZone: Equatable, Sendable {
  case host
  /// Ahead of UTC by this much.
  case fixed(TimeSpan)
  /// Whichever zone puts the line nearest to the present. Only for a live log.
  case nearest

  package static let utc = LogZone.fixed(.zero)

  /// Reads `Z`, `UTC`, `+0100`, `+01` or `-05:30`.
  package init(parsing text: String) throws(InputError) {
    var cursor = Cursor(Bytes((text == "UTC" ? "Z" : text).utf8)[...])
    guard let offset = cursor.zoneOffset(), cursor.isAtEnd else {
      throw InputError("\(text.quoted) is not a time zone; write UTC, or an offset like +01:00")
    }
    self = .fixed(offset)
  }
}

/// A date and time as a log prints it, which may leave out the year and the zone.
package struct CivilTime {
  package var year: Int?
  package var month: Int
  package var day: Int
  package var sinceMidnight: TimeSpan
  package var resolution: TimeSpan
  package var zoneOffset: TimeSpan?

  /// What is left out is chosen to come nearest to `reference`.
  package func resolved(in zone: LogZone, near reference: UnixTime) -> ClockReading? {
    let about = 1970 + Int(reference.sinceEpoch.seconds / 31_556_952)
    let faces = (year.map { $0...$0 } ?? about - 1...about + 1).compactMap(face)
    guard let face = Self.nearest(faces, to: reference) else { return nil }
    var time = face
    switch zoneOffset.map(LogZone.fixed) ?? zone {
    case .fixed(let offset): time = face - offset
    case .nearest: time = face - .minutes(15) * Int(((face - reference).seconds / 900).rounded())
    case .host:
      // When summer time ends, an hour is shown twice.
      let guesses = [-24, 24].map { face - Self.hostOffset(at: face + .hours($0)) }
      let valid = guesses.filter { $0 + Self.hostOffset(at: $0) == face }
      time = Self.nearest(valid, to: reference) ?? guesses[0]
    }
    return ClockReading(time: time, resolution: resolution)
  }

  /// As if in UTC. Nil if that year has no such day.
  private func face(year: Int) -> UnixTime? {
    var parts = tm()
    (parts.tm_year, parts.tm_mon, parts.tm_mday) = (Int32(year - 1900), Int32(month - 1), Int32(day))
    let midnight = timegm(&parts)
    guard parts.tm_mday == day, parts.tm_mon == month - 1 else { return nil }
    return UnixTime(sinceEpoch: .seconds(midnight) + sinceMidnight)
  }

  private static func nearest(_ times: [UnixTime], to reference: UnixTime) -> UnixTime? {
    times.min { ($0 - reference).magnitude < ($1 - reference).magnitude }
  }

  private static func hostOffset(at time: UnixTime) -> TimeSpan {
    var (whole, parts) = (time_t(time.sinceEpoch.nanoseconds / 1_000_000_000), tm())
    localtime_r(&whole, &parts)
    return .seconds(parts.tm_gmtoff)
  }
}

extension Cursor {
  private static let months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(separator: " ")
    .map(String.init)

  /// `2026-03-04 09:15:02.123`, with or without its year, fraction and zone, or `Mar  4 09:15:02`.
  package mutating func civilTime() -> CivilTime? {
    var date: [Int] = []
    if let first = number(digits: 2...4) {
      date = [first]
      while date.count < 3, skip("-"), let next = number(digits: 2...2) { date.append(next) }
    } else if let month = Self.months.firstIndex(where: { rest.starts(with: $0.utf8) }) {
      guard skip(text: Self.months[month]), skipSpaces(), let day = number(digits: 1...2) else { return nil }
      date = [month + 1, day]
    }
    guard date.count >= 2, skip(" ") || skip("T"), let hour = number(digits: 2...2), skip(":"),
      let minute = number(digits: 2...2), skip(":"), let second = number(digits: 2...2),
      hour < 24, minute < 60, second <= 60
    else { return nil }
    let (part, resolution) = fraction()
    var time = CivilTime(
      year: date.count == 3 ? date[0] : nil, month: date[date.count - 2], day: date[date.count - 1],
      sinceMidnight: .seconds(hour * 3600 + minute * 60 + second) + part, resolution: resolution)
    var ahead = self
    let isApart = ahead.skip(" ")
    if !(isApart && ahead.rest.first == UInt8(ascii: "Z")), let offset = ahead.zoneOffset() {
      time.zoneOffset = offset
      self = ahead
    }
    return time
  }

  fileprivate mutating func zoneOffset() -> TimeSpan? {
    if skip("Z") { return .zero }
    let isBehind = skip("-")
    guard isBehind || skip("+"), let hours = number(digits: 2...2), hours <= 14 else { return nil }
    _ = skip(":")
    return .minutes(hours * 60 + (number(digits: 2...2) ?? 0)) * (isBehind ? -1 : 1)
  }
}
