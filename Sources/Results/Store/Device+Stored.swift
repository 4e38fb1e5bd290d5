import Basics
import Records

// A device's row has one column of facts. Each clock reading is stored there as three more, in nanoseconds:
// `clock-before.host`, `clock-before.offset` and `clock-before.bound`.

extension Device {
  private static let clockParts = ["host", "offset", "bound"]

  var storedFacts: Facts {
    var stored = facts
    for side in ClockOffset.Side.allCases {
      guard let clock = clocks[side] else { continue }
      for (part, span) in zip(Self.clockParts, [clock.host.sinceEpoch, clock.offset, clock.bound]) {
        stored["\(side.rawValue).\(part)"] = String(span.nanoseconds)
      }
    }
    return stored
  }

  init(name: String, storedFacts: Facts, file: String?) {
    self.init(name: name, facts: storedFacts, file: file)
    for side in ClockOffset.Side.allCases {
      let spans = Self.clockParts.compactMap { part in
        facts["\(side.rawValue).\(part)"].take().flatMap { Int64($0) }.map(TimeSpan.init(nanoseconds:))
      }
      clocks[side] =
        spans.count == 3
        ? ClockOffset(host: UnixTime(sinceEpoch: spans[0]), offset: spans[1], bound: spans[2])
        : facts[side.rawValue].flatMap(ClockOffset.init(format1:))
    }
  }
}

extension ClockOffset {
  /// Format 1 kept only this sentence: `+0.012345 ± 0.001000 s at 1772615700.000000`
  fileprivate init?(format1 text: String) {
    let spans = text.split(separator: " ").compactMap { Double($0).map(TimeSpan.init(seconds:)) }
    guard spans.count == 3 else { return nil }
    self.init(host: UnixTime(sinceEpoch: spans[2]), offset: spans[0], bound: spans[1])
  }
}
