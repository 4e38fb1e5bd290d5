import Basics

/// A place in a file. Lines and columns count from 1.
package struct Location: Hashable, Sendable, CustomStringConvertible {
  package var file: String
  package var line: Int
  package var column: Int

  package init(file: String, line: Int = 0, column: Int = 0) {
    self.file = file
    self.line = line
    self.column = column
  }

  package var description: String { file.printable + (line > 0 ? ":\(line):\(column)" : "") }
}

/// A YAML value. Scalars stay text, so that `18.10` and `0102` survive.
package struct Node: Equatable, Sendable {
  package enum Value: Equatable, Sendable {
    case null
    case text(String)
    case list([Node])
    case map([Entry])
    /// Already reported as wrong. Reading it gives nil, and no second error.
    case spoiled
  }

  package struct Entry: Equatable, Sendable {
    package var key: String
    package var location: Location
    package var value: Node

    package init(key: String, location: Location, value: Node) {
      self.key = key
      self.location = location
      self.value = value
    }
  }

  package var value: Value
  package var location: Location

  package init(_ value: Value, at location: Location) {
    self.value = value
    self.location = location
  }

  package var text: String? { if case .text(let text) = value { text } else { nil } }
  package var items: [Node]? { if case .list(let items) = value { items } else { nil } }
  package var entries: [Entry]? { if case .map(let entries) = value { entries } else { nil } }
  package var isNull: Bool { if case .null = value { true } else { false } }
  package subscript(key: String) -> Node? { entries?.first { $0.key == key }?.value }
}
