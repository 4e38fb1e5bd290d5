import Basics
import CSQLite
import Glibc

/// The host would not let the results be read or written, as on a full disk.
package struct StoreError: Error, Equatable, CustomStringConvertible {
  package let description: String
}

/// One SQLite connection. It keeps its statements, and says what went wrong in a user's terms.
///
/// Connections share the database through two side files, `-wal` and `-shm`. A user who may only read
/// cannot make them, so a run makes them and they are kept when it closes. Where they are missing, nobody
/// is writing, and such a user opens the file as one that does not change.
final class Database {
  let path: String
  /// Whether the side files stay when the last connection closes.
  let keepsSideFiles: Bool
  private let inode: UInt?
  private var handle: OpaquePointer?
  private var statements: [String: OpaquePointer] = [:]
  private static let patience = TimeSpan.seconds(30)

  init(path: String, create: Bool) throws {
    self.path = path
    // SQLite would make it 0644 whatever the umask, and so keep a group from sharing the folder.
    if create, case let made = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o666), made >= 0 {
      close(made)
    }
    if create { SpaceReserve(folder: Files.folder(of: path)).take() }
    inode = Files.inode(of: path)
    keepsSideFiles = create || Files.exists(path + "-wal")
    let isFrozen = !keepsSideFiles && (access(Files.folder(of: path), W_OK) != 0 || access(path, W_OK) != 0)
    let escaped = path.utf8.map { "%" + [$0].hex }.joined()
    let flags =
      SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0)
    try check(sqlite3_open_v2("file:\(escaped)\(isFrozen ? "?immutable=1" : "")", &handle, flags, nil))
    try check(Format2.addFunction(to: handle))
    sqlite3_busy_timeout(handle, Int32(Self.patience.seconds * 1000))
    var persists: Int32 = keepsSideFiles ? 1 : 0
    sqlite3_file_control(handle, nil, SQLITE_FCNTL_PERSIST_WAL, &persists)
    // On a full disk it cannot make the file through which connections share the database. It needs
    // none to have it alone, which lets `prune` make room.
    if !create, !isFrozen, Files.size(of: path + "-shm") < 32 << 10, freeSpace < 64 << 10 {
      try script("PRAGMA locking_mode = EXCLUSIVE")
    }
  }

  deinit {
    for statement in statements.values { sqlite3_finalize(statement) }
    // With a limit, SQLite empties the log that it keeps.
    sqlite3_exec(handle, "PRAGMA journal_size_limit = 0", nil, nil, nil)
    sqlite3_close(handle)
  }

  /// The bytes that its disk has left, or `max` if the file system does not say.
  var freeSpace: Int {
    var disk = statvfs()
    guard statvfs(path, &disk) == 0, disk.f_blocks > 0 else { return .max }
    return Int(clamping: disk.f_bavail * disk.f_frsize)
  }

  /// Keeps closing from folding the write-ahead log into the file.
  private func leaveUntouched() {
    var status = stat()
    if stat(path + "-wal", &status) == 0, status.st_size > 0 { blerig_checkpoint_on_close(handle, 0) }
  }

  var lastID: Int { Int(sqlite3_last_insert_rowid(handle)) }

  func script(_ sql: String) throws { try check(patiently { sqlite3_exec(handle, sql, nil, nil, nil) }) }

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
      try check(patiently { sqlite3_prepare_v2(handle, sql, -1, &statement, nil) })
      statements[sql] = statement
    }
    defer { sqlite3_reset(statement) }
    for (index, value) in values.enumerated() { try check(value.bind(to: statement, at: Int32(index + 1))) }
    while true {
      let code = patiently { sqlite3_step(statement) }
      if code == SQLITE_DONE { return }
      if code != SQLITE_ROW { try check(code) }
      var row = Row(statement, of: self)
      do { try visit(&row) } catch let error as Row.Unreadable { throw damaged("it holds \(error.what)") }
    }
  }

  /// A user who may only read is turned away for the moment in which a writer sets up the side files.
  /// That happens only as a read begins, so it is safe to try again.
  private func patiently(_ call: () -> Int32) -> Int32 {
    // SQLITE_READONLY_RECOVERY and SQLITE_READONLY_CANTINIT.
    for _ in 0..<500 {
      let code = call()
      guard code == SQLITE_READONLY, [264, 1288].contains(sqlite3_extended_errcode(handle)) else {
        return code
      }
      usleep(10_000)
    }
    return SQLITE_READONLY
  }

  /// All of `body` sees one state of the database, and its changes are kept whole or not at all.
  func transaction<Value>(writing: Bool, _ body: () throws -> Value) throws -> Value {
    // Writing to a deleted file succeeds, and the results would be lost without a word.
    guard !writing || Files.inode(of: path) == inode else {
      throw StoreError(description: "cannot write \(path.printable): it has been deleted or replaced")
    }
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
