import Glibc

/// A time on the host's local clock.
package struct TimeOfDay: Equatable, Sendable, CustomStringConvertible {
  package let hour: Int
  package let minute: Int

  /// `07:00` or `7:00`.
  package init(parsing text: String) throws(InputError) {
    let parts = text.split(separator: ":", omittingEmptySubsequences: false)
    guard parts.count == 2, parts[1].count == 2, parts.joined().allSatisfy(\.isNumber),
      let hour = Int(parts[0]),
      let minute = Int(parts[1]), hour < 24, minute < 60
    else { throw InputError("\(text.quoted) is not a time of day; write one like 07:00 or 23:30") }
    self.hour = hour
    self.minute = minute
  }

  package var description: String {
    [hour, minute].map { String(100 + $0).dropFirst() }.joined(separator: ":")
  }

  /// When it next comes. libc sees to changes of summer time.
  package func next(after now: UnixTime) -> UnixTime {
    var seconds = time_t(now.sinceEpoch.seconds)
    var today = tm()
    localtime_r(&seconds, &today)
    let times = (0...1).map { days in
      var parts = today
      (parts.tm_hour, parts.tm_min, parts.tm_sec, parts.tm_isdst) = (Int32(hour), Int32(minute), 0, -1)
      parts.tm_mday += Int32(days)
      return UnixTime(sinceEpoch: .seconds(mktime(&parts)))
    }
    return times[0] > now ? times[0] : times[1]
  }
}
