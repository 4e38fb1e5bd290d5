import Basics
import Records
import Testing

@testable import Store

private func expectRefusal(of folder: String, saying cause: String) throws {
  let before = try contents(folder)
  for create in [true, false] {
    let error = #expect(throws: InputError.self) { try Store(folder: folder, create: create).load("last") }
    #expect(error?.description.contains(cause) == true, "\(String(describing: error))")
    #expect(try contents(folder) == before)
  }
}

@Test func readingMakesNoDatabase() throws {
  try withFolder { folder in
    #expect(throws: Store.noRuns(in: folder)) { try Store(folder: folder, create: false) }
    #expect(!Files.exists("\(folder)/blerig.sqlite"))
  }
}

@Test func anotherKindOfFileIsRefused() throws {
  try withFolder { folder in
    try Files.write(Bytes(String(repeating: "notes\n", count: 999).utf8), to: "\(folder)/blerig.sqlite")
    try expectRefusal(of: folder, saying: "is not a database")
  }
}

@Test func anotherProgramsDatabaseIsRefused() throws {
  try withFolder { folder in
    try Database(path: "\(folder)/blerig.sqlite", create: true).script("CREATE TABLE theirs (x)")
    try expectRefusal(of: folder, saying: "is not blerig's")
  }
}

@Test func aNewerDatabaseIsRefused() throws {
  try withFolder { folder in
    try finish(plannedRun(), in: Store(folder: folder, create: true))
    try withFolder { crashed in
      let newer = try Store(
        folder: folder, create: true,
        migrations: Schema.migrations + [Migration(script: "CREATE TABLE t (x)")])
      // As a crash leaves it: the new format is only in the write-ahead log.
      for ending in ["", "-wal"] {
        try Files.write(
          Files.read(newer.path + ending, limit: 1 << 26), to: "\(crashed)/blerig.sqlite\(ending)")
      }
      try expectRefusal(of: crashed, saying: "newer blerig")
    }
    try expectRefusal(of: folder, saying: "newer blerig")
  }
}

@Test func aDamagedDatabaseIsRefused() throws {
  try withFolder { folder in
    try finish(plannedRun(), in: Store(folder: folder, create: true))
    let whole = try contents(folder)
    try Files.write(Bytes(whole.prefix(whole.count / 2)), to: "\(folder)/blerig.sqlite")
    try expectRefusal(of: folder, saying: "is damaged")
    try Files.write(
      whole.prefix(8192) + Bytes(repeating: 7, count: 4096) + whole.dropFirst(12288),
      to: "\(folder)/blerig.sqlite")
    try expectRefusal(of: folder, saying: "is damaged")
  }
}

@Test func randomDamageGivesAnErrorOrARun() throws {
  try withFolder { folder in
    try finish(plannedRun(), in: Store(folder: folder, create: true))
    let whole = try contents(folder)
    let used = whole.indices.filter { whole[$0] != 0 }
    var random = SeededRandom(seed: 2)
    var refused = 0
    for _ in 0..<150 {
      var bytes = whole
      for _ in 0..<3 { bytes[used[Int(random.next() % UInt64(used.count))]] = random.bytes(1)[0] }
      try Files.write(bytes, to: "\(folder)/blerig.sqlite")
      do {
        let store = try Store(folder: folder, create: false)
        _ = try (store.load("last"), store.attempts(run: 1, cell: 0), store.list([1]))
      } catch {
        #expect(error is InputError || error is StoreError)
        refused += 1
      }
    }
    #expect(refused > 0)
  }
}

@Test func aMigrationBacksUpFirstAndIsOneTransaction() throws {
  try withFolder { folder in
    let run = try finish(plannedRun(), in: Store(folder: folder, create: true))
    let format = Schema.migrations.count
    #expect(throws: StoreError.self) {
      try Store(
        folder: folder, create: false,
        migrations: Schema.migrations + [Migration(script: "DELETE FROM raw_run; nonsense")])
    }
    #expect(try Store(folder: folder, create: false).load("1") == run)

    let store = try Store(
      folder: folder, create: false,
      migrations: Schema.migrations + [Migration(script: "DELETE FROM raw_run")])
    #expect(try store.query("PRAGMA user_version") == ["\(format + 1)"])
    #expect(try store.ids().isEmpty)
    let backup = try Files.read("\(folder)/blerig.sqlite.format-\(format).backup", limit: 1 << 26)
    try withFolder { restored in
      try Files.write(backup, to: "\(restored)/blerig.sqlite")
      #expect(try Store(folder: restored, create: false).load("1") == run)
    }
  }
}
