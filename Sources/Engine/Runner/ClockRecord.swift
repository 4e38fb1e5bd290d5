import Basics
import PhoneLogs
import Records

/// A reading of a phone's clock, as it is kept among the phone's facts.
package enum ClockRecord {
  package enum Side: String, CaseIterable {
    case before = "clock-before"
    case after = "clock-after"
  }

  /// `+0.012345 ± 0.001000 s at 1772615700.000000`
  static func text(_ sync: ClockSync) -> String {
    let offset = (sync.offset < .zero ? "" : "+") + sync.offset.seconds.fixed(places: 6)
    let bound = (sync.bound + .microseconds(1)).seconds.fixed(places: 6)
    return "\(offset) ± \(bound) s at \(sync.host.sinceEpoch.seconds.fixed(places: 6))"
  }

  package static func readings(of phone: Device) -> [ClockSync] {
    Side.allCases.compactMap { side in
      let numbers = (phone.facts[side.rawValue] ?? "").split(separator: " ").compactMap {
        Double($0).map(TimeSpan.init(seconds:))
      }
      return numbers.count == 3
        ? ClockSync(host: UnixTime(sinceEpoch: numbers[2]), offset: numbers[0], bound: numbers[1]) : nil
    }
  }
}
