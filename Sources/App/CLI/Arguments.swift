import Basics

/// A command's words, with its options picked out from wherever they stand.
struct Arguments: Sendable {
  /// The whole command line, without the program's name, and with the command first.
  let line: [String]
  private(set) var positionals: [String] = []
  private var given: [String: [String]] = [:]

  init(line: [String], words: [String], options: [Option]) throws(InputError) {
    self.line = line
    var rest = words[...]
    while let word = rest.popFirst() {
      if word == "--" {
        positionals += rest
        return
      }
      guard word.hasPrefix("-"), word != "-" else {
        positionals.append(word)
        continue
      }
      let parts = word.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map(String.init)
      guard let option = options.first(where: { "--\($0.name)" == parts[0] }) else {
        throw InputError(
          "unknown option \(parts[0].quoted)\(parts[0].suggestion(from: options.map { "--\($0.name)" }))")
      }
      var value = parts.dropFirst().first
      if let name = option.value {
        if value == nil, rest.first?.hasPrefix("--") == false { value = rest.popFirst() }
        guard value?.isEmpty == false else { throw InputError("--\(option.name) needs a value: \(name)") }
      } else if value != nil {
        throw InputError("--\(option.name) takes no value")
      }
      guard option.repeats || given[option.name] == nil else {
        throw InputError("--\(option.name) is given twice")
      }
      given[option.name, default: []].append(value ?? "")
    }
  }

  func has(_ name: String) -> Bool { given[name] != nil }
  func value(_ name: String) -> String? { given[name]?.first }
  func values(_ name: String) -> [String] { given[name] ?? [] }
  var names: [String] { given.keys.sorted() }

  /// With these options as `other` has them. Those in `keeping` stay where it has none.
  func replacing(_ names: [String], from other: Arguments, keeping: [String]) -> Arguments {
    var copy = self
    for name in names { copy.given[name] = other.given[name] ?? (keeping.contains(name) ? given[name] : nil) }
    return copy
  }

  var resultsFolder: String { value("results") ?? "results" }

  func required(_ name: String) throws(InputError) -> String {
    guard let value = value(name) else { throw InputError("--\(name) is needed") }
    return value
  }

  func integer(_ name: String, in range: ClosedRange<Int>) throws(InputError) -> Int? {
    guard let text = value(name) else { return nil }
    guard let number = Int(text), range.contains(number) else {
      throw InputError(
        "--\(name) takes a whole number from \(range.lowerBound) to \(range.upperBound), not \(text.quoted)")
    }
    return number
  }

  func span(_ name: String) throws(InputError) -> TimeSpan? {
    guard let text = value(name) else { return nil }
    do { return try TimeSpan(parsing: text) } catch { throw InputError("--\(name): \(error)") }
  }

  /// The positionals, which must be `required` and then at most `optional` more.
  func positionals(_ required: [String], optional: Int = 0) throws(InputError) -> [String] {
    if let missing = required.dropFirst(positionals.count).first { throw InputError("\(missing) is needed") }
    if let extra = positionals.dropFirst(required.count).dropFirst(optional).first {
      throw InputError("unexpected argument \(extra.quoted)")
    }
    return positionals
  }
}
