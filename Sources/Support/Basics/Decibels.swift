extension Double {
  /// An attenuation from 0 to 200 dB, written as `12.25` or `12.25dB`.
  package init?(decibels text: String) {
    let whole = text.trimmed
    let number = whole.lowercased().hasSuffix("db") ? String(whole.dropLast(2)).trimmed : whole
    guard number.allSatisfy({ $0.isNumber || $0 == "." }), let value = Double(number), value <= 200 else {
      return nil
    }
    self = value
  }

  /// `12.25 dB`
  package var decibels: String { "\(trimmed(places: 2)) dB" }
}
