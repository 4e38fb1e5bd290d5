import Basics

/// What a phone's battery gauge shows.
package struct BatteryReading: Equatable, Sendable {
  package enum Supply: Sendable {
    case battery
    /// A full battery does not charge, but the phone still runs on the cable.
    case cable
    /// Android has been told that the cable is out, and then no longer updates the gauge.
    case faked
  }

  package var percent: Double
  /// The smallest change that the gauge can show.
  package var step: Double
  package var supply: Supply

  package init(percent: Double, step: Double = 1, supply: Supply) {
    self.percent = percent
    self.step = step
    self.supply = supply
  }

  /// What a rig's `battery` command prints: `64`, `64.5% discharging`, `80 charging`. The last digit is the step.
  package init?(parsing text: String) {
    let words = text.split(whereSeparator: \.isWhitespace)
    guard let first = words.first, words.count <= 2 else { return nil }
    let number = first.hasSuffix("%") ? first.dropLast() : first
    let places = number.drop { $0 != "." }.dropFirst().count
    let supplies: [Substring: Supply] = ["discharging": .battery, "charging": .cable]
    guard number.allSatisfy({ "0123456789.".contains($0) }), let percent = Double(number), percent <= 100,
      let supply = words.count == 1 ? .battery : supplies[words[1]]
    else { return nil }
    self.init(percent: percent, step: [1, 0.1, 0.01][min(places, 2)], supply: supply)
  }

  /// From `dumpsys battery`. Nil if that lacks the level, or does not say what powers the phone.
  package init?(androidDump dump: String) {
    func value(_ key: String) -> String? {
      dump.lines.first { $0.hasPrefix("\(key): ") }?.word(after: ": ")
    }
    let sources = ["AC", "USB", "Wireless", "Dock"].compactMap { value("\($0) powered") }
    let scale = value("scale").flatMap { Int($0) } ?? 100
    guard let level = value("level").flatMap({ Int($0) }), scale > 0, (0...scale).contains(level),
      !sources.isEmpty
    else { return nil }
    self.init(
      percent: Double(level) * 100 / Double(scale), step: 100 / Double(scale),
      supply: dump.mentions("UPDATES STOPPED") ? .faked : sources.contains("true") ? .cable : .battery)
  }
}
