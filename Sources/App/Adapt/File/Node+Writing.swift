import Basics
import YAML

extension Node {
  private static let nowhere = Location(file: "the copied device")

  static let null = Node(.null, at: nowhere)
  static func text(_ text: String) -> Node { Node(.text(text), at: nowhere) }
  static func list(_ items: [Node]) -> Node { Node(.list(items), at: nowhere) }

  static func map(_ entries: [(key: String, value: Node)]) -> Node {
    Node(.map(entries.map { Entry(key: $0.key, location: nowhere, value: $0.value) }), at: nowhere)
  }

  /// YAML on one line, which an app file's reader gives back as this same value. Every text must be
  /// `isPlainText`. A dollar sign is doubled, or it would begin a variable.
  var written: String {
    switch value {
    case .null, .spoiled: return "~"
    case .list(let items): return "[\(items.map(\.written).joined(separator: ", "))]"
    case .map(let entries):
      return "{\(entries.map { "\($0.key): \($0.value.written)" }.joined(separator: ", "))}"
    case .text(let text):
      let isWord = text.utf8.allSatisfy {
        Character(Unicode.Scalar($0)).isHexDigit || (0x61...0x7A).contains($0) || $0 == 0x2D
      }
      // Other YAML readers would take 0102 for a number.
      let isSafe = isWord && text.first?.isLetter == true && text != "null"
      return isSafe ? text : text.unicodeScalars.map { $0 == "$" ? "$$" : String($0) }.joined().singleQuoted
    }
  }
}

extension String {
  /// It can stand in a YAML file as it is, and a person sees all of it.
  var isPlainText: Bool { unicodeScalars.allSatisfy(\.isPlainText) }

  var singleQuoted: String { "'" + unicodeScalars.map { $0 == "'" ? "''" : String($0) }.joined() + "'" }
}

extension Unicode.Scalar {
  var isPlainText: Bool {
    !properties.isNoncharacterCodePoint && String(self).printable.unicodeScalars.count == 1 && value >= 0x20
  }
}
