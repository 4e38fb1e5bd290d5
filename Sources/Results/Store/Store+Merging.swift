import Basics
import Records

extension Store {
  package struct Merged: Sendable {
    package enum Outcome: Sendable {
      case added, updated, unchanged
      /// It is still running there, or here.
      case running
      /// Each copy has something that the other lacks, so ours is kept.
      case diverged
    }

    /// Its id here.
    package let id: Int?
    package let outcome: Outcome

    fileprivate var isWanted: Bool { outcome == .added || outcome == .updated }
  }

  /// Copies the runs of another folder, each in one transaction and with its captures. A run that is
  /// here already keeps its id, and is replaced only if it has since been resumed or judged again.
  package func merge(from other: Store) throws -> [Merged] {
    try other.database.checkIntegrity()
    return try other.read { abandoned in
      try other.database.rows("SELECT id, uuid FROM raw_run ORDER BY started_ns, id") {
        ($0.integer(), $0.text())
      }.map { source, uuid in
        let run = try other.header(of: source, abandoned: abandoned)
        func compare() throws -> Merged { try self.compare(run, of: other, uuid: uuid) }
        guard try compare().isWanted else { return try compare() }
        // Files first, since they can take longer than a run in this folder would wait for the database.
        let missing = try (run.dongles + run.phones).compactMap(\.file).filter {
          try !copy(file: $0, from: other)
        }
        return try write {
          let merged = try compare()
          guard merged.isWanted else { return merged }
          try database.run("DELETE FROM raw_run WHERE id = ?", merged.id)
          let id = try copy(run: source, from: other.database, as: merged.id)
          try database.run("UPDATE raw_run SET status = ? WHERE id = ?", run.status.rawValue, id)
          for file in missing {
            try database.run("UPDATE raw_device SET file = NULL WHERE run = ? AND file = ?", id, file)
          }
          return Merged(id: id, outcome: merged.outcome)
        }
      }
    }
  }

  private func compare(_ run: RunRecord, of other: Store, uuid: String) throws -> Merged {
    guard let own = try database.integer("SELECT id FROM raw_run WHERE uuid = ?", uuid) else {
      return Merged(id: nil, outcome: run.status == .running ? .running : .added)
    }
    guard run.status != .running, try header(of: own, abandoned: abandonedRuns()).status != .running else {
      return Merged(id: own, outcome: .running)
    }
    let (ours, theirs) = (try progress(of: own), try other.progress(of: run.id))
    if ours.covers(theirs) { return Merged(id: own, outcome: .unchanged) }
    return Merged(
      id: own, outcome: theirs.covers(ours) && theirs.timelines >= ours.timelines ? .updated : .diverged)
  }

  private struct Progress {
    var judgements: [Judgement]
    var isFinished = false
    var attempts = 0
    var timelines = 0

    func covers(_ other: Progress) -> Bool {
      judgements.starts(with: other.judgements) && attempts >= other.attempts
        && (isFinished || !other.isFinished)
    }
  }

  private func progress(of run: Int) throws -> Progress {
    var progress = Progress(judgements: try judgements(of: run))
    try database.each(
      """
      SELECT status = 'finished', (SELECT total(attempts) FROM raw_cell WHERE run = r.id AND judgement = 1),
        (SELECT count(*) FROM raw_attempt WHERE run = r.id) FROM raw_run r WHERE id = ?
      """, [run]
    ) {
      (progress.isFinished, progress.attempts, progress.timelines) = ($0.flag(), $0.integer(), $0.integer())
    }
    return progress
  }

  /// Whole rows are copied, so a later column needs no change here.
  private func copy(run source: Int, from other: Database, as own: Int?) throws -> Int {
    try database.copy("raw_run", from: other, where: "id", is: source, leading: [own])
    let id = database.lastID
    for table in ["raw_file", "raw_device", "raw_judgement", "raw_attempt"] {
      try database.copy(table, from: other, where: "run", is: source, leading: [id])
    }
    for cell in try other.rows(
      "SELECT id FROM raw_cell WHERE run = ? ORDER BY id", source, read: { $0.integer() })
    {
      try database.copy("raw_cell", from: other, where: "id", is: cell, leading: [nil, id])
      let copied = database.lastID
      for table in ["raw_measure", "raw_sample"] {
        try database.copy(table, from: other, where: "cell", is: cell, leading: [copied])
      }
    }
    return id
  }

  /// False if it is not there.
  private func copy(file: String, from other: Store) throws -> Bool {
    guard Self.runFolder(of: file) != nil, Files.exists("\(other.folder)/\(file)") else { return false }
    try Files.makeFolder(Files.folder(of: "\(folder)/\(file)"))
    try Files.copy("\(other.folder)/\(file)", to: "\(folder)/\(file)")
    return true
  }

  /// `runs/NAME`, for a file directly in one. A path from a database is not trusted to be anywhere else.
  static func runFolder(of file: String) -> String? {
    let parts = file.split(separator: "/", omittingEmptySubsequences: false)
    return parts.count == 3 && parts[0] == "runs" && parts.allSatisfy { !$0.isEmpty && !$0.hasPrefix(".") }
      ? "runs/\(parts[1])" : nil
  }
}

extension Database {
  /// Copies the rows in which `column` has a value, with their first columns replaced by `leading`.
  fileprivate func copy(
    _ table: String, from other: Database, where column: String, is value: Int, leading: [Int?]
  ) throws {
    let types = try rows("SELECT type FROM pragma_table_info(?)", table) { $0.text() }
    let insert = "INSERT INTO \(table) VALUES (\(types.map { _ in "?" }.joined(separator: ", ")))"
    try other.each("SELECT * FROM \(table) WHERE \(column) = ?", [value]) { row in
      let values = types.map { type -> any Bindable in
        if type == "INTEGER" {
          row.optionalInteger()
        } else if type == "REAL" {
          row.optionalNumber()
        } else {
          row.optionalText()
        }
      }
      try each(insert, leading + values.dropFirst(leading.count)) { _ in }
    }
  }
}
