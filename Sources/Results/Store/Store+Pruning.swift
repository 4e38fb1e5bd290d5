import Basics
import Records

extension Store {
  /// Something that can go without any verdict or sample going.
  package struct Clutter: Sendable {
    package enum Kind: Sendable, Equatable {
      /// Captures and logs, in this folder of the results.
      case files(String)
      case timelines
    }

    /// Nil for the files of a run that was killed before it had an id.
    package let run: Int?
    package let started: UnixTime
    package let kind: Kind
    package let bytes: Int
  }

  /// Everything that the results folder holds, in bytes. SQLite's side files do not count, since they
  /// go when the database is closed; what a killed run left in them is moved into it first.
  package var size: Int {
    try? database.script("PRAGMA wal_checkpoint(PASSIVE)")
    return Files.size(of: folder) - Files.size(of: path + "-wal") - Files.size(of: path + "-shm")
  }

  /// In the order in which it should go: all files before any timeline, and the oldest first. Runs
  /// that are under way are left out.
  package func clutter(now: UnixTime) throws -> [Clutter] {
    try read { abandoned in
      var (files, timelines): ([Clutter], [Clutter]) = ([], [])
      var owned: Set<String> = []
      for id in try ids().reversed() {
        let run = try header(of: id, abandoned: abandoned)
        let folders = Self.runFolder(of: run).map { [$0] } ?? []
        owned.formUnion(folders)
        guard run.status != .running else { continue }
        files += folders.map {
          Clutter(run: id, started: run.started, kind: .files($0), bytes: Files.size(of: "\(folder)/\($0)"))
        }
        let bytes = try database.integer(
          "SELECT sum(length(CAST(timeline AS BLOB))) FROM raw_attempt WHERE run = ?", id)
        if let bytes {
          timelines.append(Clutter(run: id, started: run.started, kind: .timelines, bytes: bytes))
        }
      }
      // A younger folder may belong to a run that is just opening its rig.
      let strays = Files.names(in: "\(folder)/runs").map { "runs/\($0)" }.compactMap { name -> Clutter? in
        guard !owned.contains(name), Self.isRunFolder(name), let time = Files.modified("\(folder)/\(name)"),
          now - time > .hours(24)
        else { return nil }
        return Clutter(
          run: nil, started: time, kind: .files(name), bytes: Files.size(of: "\(folder)/\(name)"))
      }
      return strays + files + timelines
    }
  }

  package func remove(_ clutter: Clutter) throws {
    switch clutter.kind {
    case .files(let name):
      // Files first, since on a full disk that is what makes room for the database to be written.
      Files.removeFolder("\(folder)/\(name)")
      guard !Files.exists("\(folder)/\(name)") else {
        throw StoreError(description: "cannot remove \("\(folder)/\(name)".printable)")
      }
      try database.run("UPDATE raw_device SET file = NULL WHERE run = ?", clutter.run)
    case .timelines:
      try database.run("DELETE FROM raw_attempt WHERE run = ?", clutter.run)
      // In steps, so that a run in this folder is never kept waiting for long.
      for _ in 0...(try database.integer("PRAGMA freelist_count") ?? 0) / 2000 {
        try database.script("PRAGMA incremental_vacuum(2000)")
      }
      try database.script("PRAGMA wal_checkpoint(PASSIVE)")
    }
  }

  /// A new name for a run's captures and logs, within the results. A run has no id until its rig has
  /// opened, and the captures begin before that.
  package static func newRunFolder(at time: UnixTime) -> String {
    "runs/\(time.formatted("%Y%m%d-%H%M%S", local: false))-\(UInt32.random(in: 0 ... .max).bigEndianBytes.hex)"
  }

  /// Where a stored run's captures and logs are, unless they have been pruned.
  package static func runFolder(of run: RunRecord) -> String? {
    (run.dongles + run.phones).compactMap(\.file).compactMap(runFolder).first
  }

  private static func isRunFolder(_ name: String) -> Bool {
    let parts = name.dropFirst("runs/".count).split(separator: "-")
    return parts.map(\.count) == [8, 6, 8] && parts.joined().allSatisfy(\.isHexDigit)
  }
}
