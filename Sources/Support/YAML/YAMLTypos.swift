import Basics

/// What editors, web pages and habits do to a file, and libyaml cannot name.
enum YAMLTypos {
  static let curlyQuotes = "“”„‘’"
  static let noBreakSpace = "this line has a no-break space where a plain space belongs"

  /// The likely cause of a syntax error at `place`.
  static func cause(in lines: [Substring], at place: Location) -> (message: String, place: Location)? {
    let line = lines.dropFirst(place.line - 1).first ?? ""
    let indent = line.prefix(while: \.isWhitespace)
    if indent.contains("\t"), place.column <= indent.count + 1 {
      return ("this line is indented with a tab; YAML takes only spaces", place)
    }
    if line.hasPrefix("```") { return ("this line is a Markdown fence; remove it", place) }
    // The parser notices only on a later line.
    let odd = lines.prefix(place.line).suffix(3).firstIndex { line in
      line.prefix(while: \.isWhitespace).contains("\u{A0}") || line.contains(":\u{A0}")
        || line.contains("-\u{A0}")
    }
    return odd.map { (noBreakSpace, Location(file: place.file, line: $0 + 1, column: 1)) }
  }

  /// What to add to libyaml's own words. `start` is the line on which the value that it was reading began.
  static func advice(on problem: String, line: Substring, before: Substring, start: Substring) -> String? {
    if (line + start).contains(where: curlyQuotes.contains) {
      return "the line has curly quotes, so use straight ones"
    }
    if problem.contains("escape") {
      return "put a pattern in single quotes, where a backslash stays as it is"
    }
    guard problem.hasPrefix("mapping values are not allowed") else { return nil }
    if line.ranges(of: ": ").count > 1 { return "put a value that has ': ' in it in single quotes" }
    return before.contains(":") && !before.contains(": ") && before.last != ":"
      ? "the line before needs a space after its colon" : nil
  }

  /// In `{within: 1,5s}` the comma ends the entry. Gives the value whole, for its reader to explain.
  static func rejoining(_ value: Node, with key: Node) -> String? {
    guard let before = value.text, let after = key.text, before.last?.isNumber == true,
      after.first?.isNumber == true, key.location.line == value.location.line,
      key.location.column == value.location.column + before.count + 1
    else { return nil }
    return "\(before),\(after)"
  }

  /// JSON escapes a character beyond U+FFFF as two halves, which YAML does not allow.
  static func joiningSurrogates(in text: String) -> Bytes {
    var (rest, joined) = (Bytes(text.utf8)[...], Bytes())
    guard text.first(where: { !$0.isWhitespace }) == "{" else { return Bytes(rest) }
    func unit(at offset: Int) -> UInt16? {
      let escape = rest.dropFirst(offset).prefix(6)
      guard escape.starts(with: #"\u"#.utf8) else { return nil }
      return UInt16(String(decoding: escape.dropFirst(2), as: UTF8.self), radix: 16)
    }
    while let byte = rest.first {
      var count = byte == UInt8(ascii: "\\") ? 2 : 1
      if let high = unit(at: 0), let low = unit(at: 6), UTF16.isLeadSurrogate(high),
        UTF16.isTrailSurrogate(low)
      {
        joined += String(decoding: [high, low], as: UTF16.self).utf8
        count = 12
      } else {
        joined += rest.prefix(count)
      }
      rest = rest.dropFirst(count)
    }
    return joined
  }
}
