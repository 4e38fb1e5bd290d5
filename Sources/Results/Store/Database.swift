import Basics
import CSQLite
import Glibc

/// The host would not let the results be read or written, as on a full disk.
package struct StoreError: Error, Equatable, CustomStringConvertible {
  package let description: String
}

/// One SQLite connection. It keeps its statements, and says what went wrong in a user's terms.
final class Database {
  let path: String
  private var handle: OpaquePointer?
  private var statements: [String: OpaquePointer] = [:]
  private static let patience = TimeSpan.seconds(30)

  init(path: String, create: Bool) throws {
    self.path = path
    // SQLite reads a WAL database only where it can make its side files. With none there, nobody is
    // writing, so it is safe to say that the file does not change.
    let isFrozen = !create && access(Files.folder(of: path), W_OK) != 0 && !Files.exists(path + "-wal")
    let escaped = path.utf8.map { "%" + [$0].hex }.joined()
    let flags =
      SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0)
    try check(sqlite3_open_v2("file:\(escaped)\(isFrozen ? "?immutable=1" : "")", &handle, flags, nil))
    try check(Format2.addFunction(to: handle))
    sqlite3_busy_timeout(handle, Int32(Self.patience.seconds * 1000))
    // On a full disk it cannot make the file through which connections share the database. It needs
    // none to have it alone, which lets `prune` make room.
    var disk = statvfs()
    if !create, !isFrozen, !Files.exists(path + "-shm"), statvfs(path, &disk) == 0,
      disk.f_bavail * disk.f_frsize < 64 << 10, disk.f_blocks > 0
    {
      try script("PRAGMA locking_mode = EXCLUSIVE")
    }
  }

  deinit {
    for statement in statements.values { sqlite3_finalize(statement) }
    sqlite3_close(handle)
  }

  /// Keeps closing from folding the write-ahead log into the file.
  private func leaveUntouched() {
    var status = stat()
    if stat(path + "-wal", &status) == 0, status.st_size > 0 { blerig_checkpoint_on_close(handle, 0) }
  }

  var lastID: Int { Int(sqlite3_last_insert_rowid(handle)) }

  func script(_ sql: String) throws { try check(sqlite3_exec(handle, sql, nil, nil, nil)) }

  /// A change of journal does not wait for other connections by itself.
  func useWriteAheadLog() throws {
    for _ in 0..<Int(Self.patience.seconds * 50) {
      let code = sqlite3_exec(handle, "PRAGMA journal_mode = WAL", nil, nil, nil)
      guard code == SQLITE_BUSY else { return try check(code) }
      usleep(20_000)
    }
    try check(SQLITE_BUSY)
  }

  func run(_ sql: String, _ values: any Bindable...) throws { try each(sql, values) { _ in } }

  func rows<Value>(_ sql: String, _ values: any Bindable..., read: (inout Row) throws -> Value) throws
    -> [Value]
  {
    var all: [Value] = []
    try each(sql, values) { all.append(try read(&$0)) }
    return all
  }

  func integer(_ sql: String, _ values: any Bindable...) throws -> Int? {
    var value: Int?
    try each(sql, values) { value = $0.optionalInteger() }
    return value
  }

  func each(_ sql: String, _ values: [any Bindable], _ visit: (inout Row) throws -> Void) throws {
    var statement = statements[sql]
    if statement == nil {
      try check(sqlite3_prepare_v2(handle, sql, -1, &statement, nil))
      statements[sql] = statement
    }
    defer { sqlite3_reset(statement) }
    for (index, value) in values.enumerated() { try check(value.bind(to: statement, at: Int32(index + 1))) }
    while true {
      let code = sqlite3_step(statement)
      if code == SQLITE_DONE { return }
      if code != SQLITE_ROW { try check(code) }
      var row = Row(statement, of: self)
      do { try visit(&row) } catch let error as Row.Unreadable { throw damaged("it holds \(error.what)") }
    }
  }

  /// All of `body` sees one state of the database, and its changes are kept whole or not at all.
  func transaction<Value>(writing: Bool, _ body: () throws -> Value) throws -> Value {
    try run(writing ? "BEGIN IMMEDIATE" : "BEGIN")
    do {
      let value = try body()
      try run("COMMIT")
      return value
    } catch {
      // SQLite may have rolled back already.
      sqlite3_exec(handle, "ROLLBACK", nil, nil, nil)
      throw error
    }
  }

  func damaged(_ cause: String) -> InputError {
    refusal(
      "is damaged (\(cause.printable))", advice: "restore it from a backup, or use another --results folder")
  }

  func refusal(_ problem: String, advice: String) -> InputError {
    leaveUntouched()
    return InputError("\(path.printable) \(problem), and was left as it is; \(advice)")
  }

  private func check(_ code: Int32) throws {
    guard code != SQLITE_OK else { return }
    let message = String(cString: sqlite3_errmsg(handle))
    let number = sqlite3_system_errno(handle)
    let cause = number == 0 ? message : String(cString: strerror(number))
    let file = path.printable
    let kept = "what was stored before is safe"
    switch code {
    case SQLITE_NOTADB:
      throw refusal("is not a database", advice: "move it away, or use another --results folder")
    case SQLITE_CORRUPT: throw damaged(message)
    case SQLITE_FULL: throw StoreError(description: "cannot write \(file): the disk is full; \(kept)")
    case SQLITE_READONLY:
      throw StoreError(description: "cannot write \(file): it is read-only, or its folder or disk is")
    case SQLITE_BUSY:
      throw StoreError(description: "cannot use \(file): another program has held it for \(Self.patience)")
    case SQLITE_CANTOPEN where access(Files.folder(of: path), W_OK) != 0:
      throw StoreError(description: "cannot open \(file): its folder or disk is read-only")
    case SQLITE_CANTOPEN: throw StoreError(description: "cannot open \(file): \(cause)")
    case SQLITE_IOERR: throw StoreError(description: "cannot use \(file): \(cause); \(kept)")
    default: throw StoreError(description: "cannot use \(file): \(message.printable)")
    }
  }
}
