import Glibc

/// A reading of somebody's wall clock: the host's or a phone's.
package struct UnixTime: Hashable, Comparable, Sendable {
  package var sinceEpoch: TimeSpan

  package init(sinceEpoch: TimeSpan) { self.sinceEpoch = sinceEpoch }

  /// The host's real clock. Code on the loop asks the loop instead, which may keep virtual time.
  package static var host: UnixTime {
    var time = timespec()
    clock_gettime(CLOCK_REALTIME, &time)
    return UnixTime(sinceEpoch: TimeSpan(time))
  }

  package static func < (left: UnixTime, right: UnixTime) -> Bool { left.sinceEpoch < right.sinceEpoch }
  package static func + (left: UnixTime, right: TimeSpan) -> UnixTime {
    .init(sinceEpoch: left.sinceEpoch + right)
  }
  package static func - (left: UnixTime, right: TimeSpan) -> UnixTime { left + -right }
  package static func - (left: UnixTime, right: UnixTime) -> TimeSpan { left.sinceEpoch - right.sinceEpoch }

  /// `2026-03-04T09:15:02Z`
  package var iso8601: String { formatted("%Y-%m-%dT%H:%M:%SZ", local: false) }

  /// Formats as `strftime` does. libc gives the zone, since FoundationEssentials knows only GMT.
  package func formatted(_ format: String, local: Bool) -> String {
    var whole = time_t(sinceEpoch.nanoseconds / 1_000_000_000)
    var parts = tm()
    _ = local ? localtime_r(&whole, &parts) : gmtime_r(&whole, &parts)
    return String(unsafeUninitializedCapacity: 128) { buffer in
      buffer.withMemoryRebound(to: CChar.self) { text in
        text.baseAddress.map { strftime($0, text.count, format, &parts) } ?? 0
      }
    }
  }
}

extension TimeSpan {
  package init(_ time: timespec) {
    self = .seconds(time.tv_sec) + TimeSpan(nanoseconds: Int64(time.tv_nsec))
  }
}
