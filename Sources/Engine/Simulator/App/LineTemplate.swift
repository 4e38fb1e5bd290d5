import Basics
import Patterns

/// A line that a regular expression matches, with a gap for each named capture.
///
/// It is made by reading the expression from left to right, and taking the shortest way through it: one
/// branch of each alternation, and the least number of repeats. This reader knows only the common syntax, so
/// PCRE2 has the last word on every line that it makes.
struct LineTemplate: Sendable {
  fileprivate enum Piece {
    case text(String)
    /// `fallback` is for a value that is not given, or that the capture does not accept.
    case capture(name: String, fallback: String)

    var fallback: String {
      switch self {
      case .text(let text), .capture(_, let text): text
      }
    }
  }

  private let pattern: Pattern
  private let pieces: [Piece]

  /// Nil if no line was found.
  init?(_ pattern: Pattern) {
    let candidates = (0..<4).lazy.flatMap { branch in
      var reader = ExpressionReader(rest: pattern.text[...], branch: branch)
      let pieces = reader.alternatives()
      // A log parser may trim a line, so one must not begin or end in a space.
      return [pieces, pieces + [.text("x")], [.text("x")] + pieces, [.text("x")] + pieces + [.text("x")]]
    }
    let found = candidates.first { pieces in
      let line = pieces.map(\.fallback).joined()
      return !line.isEmpty && line == line.trimmed && line.utf8.count <= ExpressionReader.lengthLimit
        && !line.contains(where: \.isNewline) && (try? pattern.search(line)) != nil
    }
    guard let found else { return nil }
    self.pattern = pattern
    pieces = found
  }

  /// The line, with each of these values in its capture if the pattern accepts it there.
  func line(with fields: Facts) -> String {
    func line(_ values: Facts) -> String {
      pieces.map { if case .capture(let name, let text) = $0 { values[name] ?? text } else { $0.fallback } }
        .joined()
    }
    var accepted = Facts()
    for field in fields where pattern.names.contains(field.name) {
      for value in [field.value, field.value.uppercased(), field.value.lowercased()] {
        var trial = accepted
        trial[field.name] = value
        guard let captures = try? pattern.search(line(trial)), captures[field.name] == value else { continue }
        accepted = trial
        break
      }
    }
    return line(accepted)
  }
}

private struct ExpressionReader {
  typealias Piece = LineTemplate.Piece

  static let lengthLimit = 2000
  /// Tried in this order for a class such as `[^,]` or `\d`.
  private static let characters =
    Array("0aAxX1") + (UInt8(0x20)..<0x7F).map { Character(Unicode.Scalar($0)) } + ["\t"]

  var rest: Substring
  /// Which branch of an alternation to take, if it has that many.
  let branch: Int

  /// Reads up to the `)` that closes the current group.
  mutating func alternatives() -> [Piece] {
    var branches: [[Piece]] = [[]]
    while let next = rest.popFirst(), next != ")" {
      if next == "|" {
        branches.append([])
      } else {
        let pieces = item(startingWith: next)
        branches[branches.count - 1] += repeated(pieces)
      }
    }
    return branches[min(branch, branches.count - 1)]
  }

  private mutating func item(startingWith first: Character) -> [Piece] {
    switch first {
    case "^", "$": []
    case ".": [.text("x")]
    case "(": group()
    case "[": characterClass()
    case "\\": escape()
    default: [.text(String(first))]
    }
  }

  private mutating func group() -> [Piece] {
    if skip("?=", "?!", "?<!") {
      _ = alternatives()
      return []
    }
    if skip("?<=", "?|", "?>") { return alternatives() }
    if skip("?<", "?P<", "?'") {
      let name = take { $0 != ">" && $0 != "'" }
      rest = rest.dropFirst()
      return [.capture(name: name, fallback: alternatives().map(\.fallback).joined())]
    }
    if skip("?") {
      // Options, as in (?i) and (?i:…).
      _ = take { $0 != ":" && $0 != ")" }
      guard rest.popFirst() == ":" else { return [] }
    }
    return alternatives()
  }

  private mutating func characterClass() -> [Piece] {
    var source = "[" + (skip("^") ? "^" : "") + (skip("]") ? "]" : "")
    while let next = rest.popFirst() {
      source.append(next)
      if next == "]" { break }
      if next == "\\" { source += rest.popFirst().map(String.init) ?? "" }
      if next == "[", rest.first == ":" { source += take { $0 != "]" } + (skip("]") ? "]" : "") }
    }
    return Self.member(of: source)
  }

  private mutating func escape() -> [Piece] {
    guard let next = rest.popFirst(), !"bBAzZGK".contains(next) else { return [] }
    guard next.isASCII, next.isLetter || next.isNumber else { return [.text(String(next))] }
    if next == "Q" {
      let quoted = rest.firstRange(of: "\\E").map { rest[..<$0.lowerBound] } ?? rest
      rest = rest.dropFirst(quoted.count + 2)
      return [.text(String(quoted))]
    }
    var source = "\\\(next)"
    if "pPx".contains(next), rest.first == "{" {
      source += take { $0 != "}" } + (skip("}") ? "}" : "")
    } else if next == "x" {
      source += rest.prefix(2)
      rest = rest.dropFirst(2)
    }
    return Self.member(of: source)
  }

  private static func member(of source: String) -> [Piece] {
    guard let pattern = try? Pattern("^(?:\(source))$") else { return [] }
    return characters.first { (try? pattern.search(String($0))) != nil }.map { [.text(String($0))] } ?? []
  }

  /// Applies the quantifier that follows, if there is one. An optional part is kept if it has a capture.
  private mutating func repeated(_ pieces: [Piece]) -> [Piece] {
    var count = 1
    let inBraces = rest.dropFirst().prefix { $0.isNumber || $0 == "," }
    if skip("*", "?") {
      count = 0
    } else if rest.first == "{", inBraces.first?.isNumber == true,
      rest.dropFirst(inBraces.count + 1).first == "}"
    {
      count = Int(inBraces.prefix(while: \.isNumber)) ?? 0
      rest = rest.dropFirst(inBraces.count + 2)
    } else if !skip("+") {
      return pieces
    }
    _ = skip("?", "+")
    if count <= 1, pieces.contains(where: { if case .capture = $0 { true } else { false } }) { return pieces }
    let text = pieces.map(\.fallback).joined()
    return [.text(String(repeating: text, count: min(count, Self.lengthLimit / max(1, text.count) + 1)))]
  }

  private mutating func skip(_ prefixes: String...) -> Bool {
    guard let prefix = prefixes.first(where: rest.hasPrefix) else { return false }
    rest = rest.dropFirst(prefix.count)
    return true
  }

  private mutating func take(while isWanted: (Character) -> Bool) -> String {
    let taken = rest.prefix(while: isWanted)
    rest = rest.dropFirst(taken.count)
    return String(taken)
  }
}
