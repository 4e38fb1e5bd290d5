import Basics
import CSQLite

/// `SQLITE_TRANSIENT`, which tells SQLite to take its own copy of a text.
var sqliteTransient: sqlite3_destructor_type { unsafeBitCast(-1, to: sqlite3_destructor_type.self) }

/// A value that can stand for a `?` in a statement.
protocol Bindable {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32
}

extension Int: Bindable {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite3_bind_int64(statement, index, Int64(self))
  }
}

extension Bool: Bindable {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite3_bind_int(statement, index, self ? 1 : 0)
  }
}

extension Double: Bindable {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite3_bind_double(statement, index, self)
  }
}

extension TimeSpan: Bindable {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite3_bind_int64(statement, index, nanoseconds)
  }
}

extension String: Bindable {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite3_bind_text64(statement, index, self, UInt64(utf8.count), sqliteTransient, UInt8(SQLITE_UTF8))
  }
}

/// As a JSON list.
extension [String]: Bindable {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    JSON.array(map(JSON.string)).text.bind(to: statement, at: index)
  }
}

/// As a JSON list of pairs, which keeps their order.
extension Facts: Bindable {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    JSON.array(map { [.string($0.name), .string($0.value)] }).text.bind(to: statement, at: index)
  }
}

extension Optional: Bindable where Wrapped: Bindable {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    self?.bind(to: statement, at: index) ?? sqlite3_bind_null(statement, index)
  }
}

/// One row of a result. Each call reads the next column.
struct Row {
  struct Unreadable: Error {
    let what: String
  }

  private let statement: OpaquePointer?
  private unowned(unsafe) let database: Database
  private var column: Int32 = -1

  init(_ statement: OpaquePointer?, of database: Database) {
    self.statement = statement
    self.database = database
  }

  private mutating func nextIsNull() -> Bool {
    column += 1
    return sqlite3_column_type(statement, column) == SQLITE_NULL
  }

  mutating func optionalInteger() -> Int? {
    nextIsNull() ? nil : Int(sqlite3_column_int64(statement, column))
  }
  mutating func optionalNumber() -> Double? { nextIsNull() ? nil : sqlite3_column_double(statement, column) }
  mutating func optionalFlag() -> Bool? { optionalInteger().map { $0 != 0 } }
  mutating func optionalSpan() -> TimeSpan? { optionalInteger().map { TimeSpan(nanoseconds: Int64($0)) } }

  mutating func optionalText() -> String? {
    guard !nextIsNull(), let start = sqlite3_column_text(statement, column) else { return nil }
    let bytes = UnsafeBufferPointer(start: start, count: Int(sqlite3_column_bytes(statement, column)))
    return String(decoding: bytes, as: UTF8.self)
  }

  mutating func integer() -> Int { optionalInteger() ?? 0 }
  mutating func flag() -> Bool { integer() != 0 }
  mutating func text() -> String { optionalText() ?? "" }
  mutating func time() -> UnixTime { UnixTime(sinceEpoch: optionalSpan() ?? .zero) }

  mutating func choice<Choice: RawRepresentable<String>>() throws(Unreadable) -> Choice {
    let word = text()
    guard let choice = Choice(rawValue: word) else {
      throw Unreadable(what: "the unknown word \(word.quoted)")
    }
    return choice
  }

  mutating func json() throws -> JSON { try parse(text()) }

  /// A `details` column, which is null when it has nothing to say.
  mutating func details() throws -> JSON { try optionalText().map(parse) ?? .null }

  private func parse(_ text: String) throws -> JSON {
    if text == "[]" { return [] }
    guard let json = try database.parse(text) else {
      throw Unreadable(what: "\(text.quoted) where JSON belongs")
    }
    return json
  }

  mutating func list() throws -> [String] { try Self.texts(in: json()) }

  mutating func facts() throws -> Facts {
    guard let pairs = try json().array?.map(Self.texts), pairs.allSatisfy({ $0.count == 2 }) else {
      throw Unreadable(what: "a name with no value")
    }
    return pairs.reduce(into: [:]) { $0[$1[0]] = $1[1] }
  }

  private static func texts(in json: JSON) throws -> [String] {
    guard let items = json.array, case let texts = items.compactMap(\.string), texts.count == items.count
    else {
      throw Unreadable(what: "\(json.text.quoted) where a list belongs")
    }
    return texts
  }
}
