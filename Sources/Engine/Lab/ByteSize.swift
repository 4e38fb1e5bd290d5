import Basics

package struct ByteSize: Equatable, Sendable, CustomStringConvertible {
  package let bytes: Int

  private static let prefixes = ["", "k", "M", "G", "T"]

  package init(_ bytes: Int) { self.bytes = bytes }

  /// `500MB`, `1.5 G` or `2GiB`.
  package init(parsing text: String) throws(InputError) {
    let digits = text.trimmed.prefix { $0.isASCII && ($0.isNumber || $0 == ".") }
    let unit = text.trimmed.dropFirst(digits.count).trimmed.lowercased()
    let scale = Self.prefixes.enumerated().compactMap { power, prefix -> Double? in
      let base =
        unit == "\(prefix.lowercased())ib"
        ? 1024.0 : [prefix.lowercased(), "\(prefix.lowercased())b"].contains(unit) ? 1000 : nil
      return base.map { base in (0..<power).reduce(1) { product, _ in product * base } }
    }.first
    guard !unit.isEmpty, let scale, let number = Double(digits),
      let bytes = Int(exactly: (number * scale).rounded())
    else {
      throw InputError("\(text.quoted) is not a size; write one with its unit, like 500MB or 20GB")
    }
    self.bytes = bytes
  }

  package var description: String {
    var (value, power) = (Double(bytes), 0)
    while value >= 1000, power + 1 < Self.prefixes.count { (value, power) = (value / 1000, power + 1) }
    return "\(value.trimmed(places: 1)) \(Self.prefixes[power])B"
  }
}
