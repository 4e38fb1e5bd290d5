import Basics
import Records
import Testing

@testable import Store

@Test func everyFieldComesBack() throws {
  try withFolder { folder in
    let run = try finish(plannedRun(), in: Store(folder: folder + "/new", create: true))
    let reader = try Store(folder: folder + "/new", create: false)
    #expect(try reader.load("last") == run)
    #expect(try reader.attempts(run: 1, cell: 1) == [attempt(1)])
    #expect(try reader.timeline(run: 1, cell: 1, trial: 1, attempt: 1, limit: 50) == nil)
    #expect(throws: InputError.self) { try reader.load("2") }
    #expect(throws: InputError.self) { try reader.load("1 OR 1") }
  }
}

@Test func aTrialWritesOnlyWhatChanged() throws {
  try withFolder { folder in
    let store = try Store(folder: folder, create: true)
    let run = plannedRun()
    let id = try store.begin(run)
    let times: [Int?] = Array(1...100)
    try store.record([], cell: judged(run.cells[0], seconds: times), at: 0, run: id)
    let before = try store.database.integer("SELECT total_changes()") ?? 0
    try store.record([attempt(101)], cell: judged(run.cells[0], seconds: times + [nil]), at: 0, run: id)
    #expect(try store.database.integer("SELECT total_changes()") == before + 3)
  }
}

@Test func aGrowingCellIsStoredTrialByTrial() throws {
  try withFolder { folder in
    let store = try Store(folder: folder, create: true)
    var run = plannedRun()
    run.id = try store.begin(run)
    let times = [1, nil, 3, 2, nil]
    for count in 1...times.count {
      run.cells[0] = judged(plannedRun().cells[0], seconds: Array(times.prefix(count)))
      try store.record([attempt(count)], cell: run.cells[0], at: 0, run: run.id, onlyAdds: true)
      #expect(try store.load("1").cells == run.cells)
    }
    run.cells[0].measures[0].samples[1].note = "changed afterwards"
    try store.update(run)
    #expect(try store.load("1").cells == run.cells)
  }
}

@Test func anyChangeOfACellIsStored() throws {
  try withFolder { folder in
    let store = try Store(folder: folder, create: true)
    store.isDurable = false
    let run = plannedRun()
    let id = try store.begin(run)
    var random = SeededRandom(seed: 1)
    for _ in 0..<200 {
      let times = (0..<random.next() % 5).map { _ in [1, 2, nil][Int(random.next() % 3)] }
      var cell = judged(run.cells[0], seconds: times)
      if random.next() % 4 == 0 { cell.measures.remove(at: Int(random.next() % 2)) }
      if random.next() % 4 == 0 { cell.measures[0].rule = nil }
      try store.record([], cell: cell, at: 0, run: id)
      #expect(try store.load("1").cells == [cell, run.cells[1]])
    }
  }
}

@Test func aTrialIsStoredWholeOrNotAtAll() throws {
  try withFolder { folder in
    let store = try Store(folder: folder, create: true)
    let run = plannedRun()
    let id = try store.begin(run)
    try store.database.script("PRAGMA max_page_count = 60")
    var cell = judged(run.cells[0], seconds: [1])
    cell.measures[0].samples[0].note = String(repeating: "x", count: 1 << 20)
    let error = #expect(throws: StoreError.self) {
      try store.record([attempt(1)], cell: cell, at: 0, run: id)
    }
    #expect(error?.description.contains("the disk is full") == true)
    #expect(try store.attempts(run: id, cell: 0).isEmpty)
    #expect(try store.load("1").cells == run.cells)

    try store.database.script("PRAGMA max_page_count = 10000")
    try store.record([attempt(1)], cell: cell, at: 0, run: id)
    #expect(try store.load("1").cells[0] == cell)
    #expect(try store.query("PRAGMA integrity_check") == ["ok"])
  }
}

@Test func aRunIsRunningOnlyWhileItsWriterLives() throws {
  try withFolder { folder in
    var writer: Store? = try Store(folder: folder, create: true)
    _ = try writer?.begin(plannedRun())
    let other = try Store(folder: folder, create: true)
    _ = try other.begin(plannedRun())
    #expect(try writer?.load("1").status == .running)
    #expect(try other.load("1").status == .running)
    #expect(throws: InputError.self) {
      try other.addJudgement(run: 1, cells: plannedRun().cells, attempts: [:], note: "")
    }
    // This process goes on, so the run's pid is still in use.
    writer = nil
    #expect(try other.list([1, 2]).map(\.run.status) == [.interrupted, .running])
    _ = try other.begin(plannedRun())
    #expect(try other.query("SELECT status FROM runs ORDER BY run") == ["interrupted", "running", "running"])
    #expect(try other.query("SELECT count(DISTINCT uuid) FROM runs") == ["3"])
  }
}

@Test func onlyAnInterruptedRunCanBeResumedAndOnlyOnce() throws {
  try withFolder { folder in
    let cell = plannedRun().cells[1]
    let (first, second) = (try Store(folder: folder, create: true), try Store(folder: folder, create: true))
    do {
      let killed = try Store(folder: folder, create: true)
      try killed.record(
        [attempt(1)], cell: judged(cell, seconds: [1]), at: 1, run: killed.begin(plannedRun()))
      #expect(throws: InputError.self) { try first.resume(1) }
    }
    var run = try first.resume(1)
    #expect(run.status == .running && run.cells[1] == judged(cell, seconds: [1]))
    #expect(throws: InputError.self) { try second.resume(1) }
    (run.cells[1], run.status) = (judged(cell, seconds: [1, 2]), .finished)
    try first.record([attempt(2)], cell: run.cells[1], at: 1, run: 1)
    try first.update(run)
    #expect(try second.load("1") == run)
    #expect(throws: InputError.self) { try second.resume(1) }
  }
}

@Test func aReaderDoesNotWaitForAWriter() throws {
  try withFolder { folder in
    let writer = try Store(folder: folder, create: true)
    let run = try finish(plannedRun(), in: writer)
    try writer.database.script("BEGIN EXCLUSIVE; DELETE FROM raw_run")
    #expect(try Store(folder: folder, create: false).load("1") == run)
  }
}

@Test func judgingAgainKeepsTheFirstJudgement() throws {
  try withFolder { folder in
    let run = try finish(plannedRun(), in: Store(folder: folder, create: true))
    let store = try Store(folder: folder, create: false)
    let cells = run.cells.map { judged($0, seconds: [1], verdict: .pass) }
    let imported = [attempt(1, saying: "imported")]
    #expect(try store.addJudgement(run: 1, cells: cells, attempts: [1: imported], note: "log") == 2)
    #expect(try store.addJudgement(run: 1, cells: cells, attempts: [:], note: "limits") == 3)
    #expect(try store.load("1").cells == cells)
    #expect(try store.load("1", judgement: 1) == run)
    #expect(try store.attempts(run: 1, cell: 1) == imported)
    #expect(try store.attempts(run: 1, cell: 1, judgement: 1) == [attempt(1)])
    #expect(try store.attempts(run: 1, cell: 0) == [attempt(1)])
    #expect(try store.judgements(of: 1).map(\.note) == ["", "log", "limits"])
    #expect(try store.list([1]).map(\.verdicts) == [[.pass: 2]])
    #expect(try store.query("SELECT verdict FROM cells") == ["pass", "pass"])
    #expect(throws: InputError.self) { try store.load("1", judgement: 4) }
    #expect(throws: StoreError.self) { try store.update(run) }
    #expect(throws: InputError.self) { try store.addJudgement(run: 1, cells: [], attempts: [:], note: "") }
  }
}

@Test func earlierResultsAreOfTheSameRigAndKind() throws {
  try withFolder { folder in
    let store = try Store(folder: folder, create: true)
    try finish(plannedRun(day: 1), in: store)
    var troubled = try finish(plannedRun(day: 2), in: store)
    troubled.cells[0].verdict = .error
    try store.update(troubled)
    try finish(plannedRun(isSimulated: true, day: 3), in: store)
    try finish(plannedRun(rig: "other", day: 4), in: store)
    let run = try finish(plannedRun(day: 5), in: store)
    try finish(plannedRun(day: 6), in: store)
    let earlier = try store.results(before: run, of: run.cells.map(\.key))
    #expect(earlier.map(\.id) == [1, 2])
    #expect(try store.results(before: run, of: run.cells.map(\.key), evenUndecided: true).map(\.id) == [2])
    #expect(earlier.map(\.cells) == [[run.cells[0]], [run.cells[1]]])
    #expect(try store.ids(rig: "bench", realism: Realism.all[0], limit: 3) == [6, 5, 2])
    #expect(try store.ids(since: run.started) == [6, 5])
  }
}

@Test func viewsRankMissesLast() throws {
  try withFolder { folder in
    let store = try Store(folder: folder, create: true)
    var run = try finish(plannedRun(), in: store)
    run.cells[1] = judged(run.cells[1], seconds: [1, nil, nil])
    try store.update(run)
    let measures =
      "SELECT counted, seen, met, median, within FROM measures WHERE measure = 'detect' ORDER BY cell"
    #expect(try store.query(measures, columns: 5) == ["4|3|3|3.0|5.0", "3|1|1||5.0"])
    #expect(try store.query("SELECT os, app_build FROM phones WHERE phone = 'pixel'", columns: 2) == ["14|7"])
    #expect(try store.query("SELECT started FROM runs") == [run.started.iso8601])
    #expect(try store.query("SELECT sum(seconds), count(*) FROM samples", columns: 2) == ["10.0|9"])
  }
}

@Test func storedJSONIsReadBackExactly() throws {
  try withFolder { folder in
    let database = try Store(folder: folder, create: true).database
    let values: [JSON] = [
      [
        "z": [[], [:], [[.integer(-1)], "\u{1b}\"\\\n\u{2028}🙂"]], "a": .number(1e-9),
        "": [.bool(true), .bool(false), .null],
      ],
      ["a": "nul\0here"], "alone",
    ]
    for value in values { #expect(try database.parse(value.text) == value) }
    #expect(try database.parse("{\"a\": [1") == nil)
  }
}
