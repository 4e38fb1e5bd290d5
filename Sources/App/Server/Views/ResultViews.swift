import Basics
import Operations
import Records
import Reports
import Store

/// The replies that are made from stored results. Each opens the store afresh, and none runs on the loop.
struct ResultViews: Sendable {
  let folder: String

  /// Nil before the first run.
  func store() throws -> Store? {
    do { return try Store(folder: folder, create: false) } catch is InputError where !hasDatabase {
      return nil
    }
  }

  /// The first run makes an empty file, and fills it a moment later.
  private var hasDatabase: Bool { Files.size(of: "\(folder)/blerig.sqlite") > 0 }

  /// `name` is an id or `last`.
  func find(_ name: String) throws -> (store: Store, id: Int) {
    guard let store = try store() else { throw Refusal(404, "there are no runs yet") }
    do { return (store, try store.id(of: name)) } catch is InputError {
      throw Refusal(404, "there is no run \(name.quoted)")
    }
  }

  func load(_ name: String) throws -> RunRecord {
    let (store, id) = try find(name)
    return try store.load(String(id))
  }

  func runs(last: Int) throws -> Reply {
    var list = RunList()
    if let store = try store() {
      for item in try store.list(store.ids(limit: last).reversed()) {
        list.add(item.run, plans: item.plans, verdicts: item.verdicts)
      }
    }
    return .json(text: list.json)
  }

  func report(of name: String) throws -> Reply { .json(text: try operation(find(name).id, .json).render()) }

  func export(of name: String, as formatName: String) throws -> Reply {
    guard let format = ReportFormat(rawValue: formatName) else {
      let choices = ReportFormat.allCases.map(\.rawValue)
      throw Refusal(404, "there is no format \(formatName.quoted)\(formatName.suggestion(from: choices))")
    }
    let id = try find(name).id
    return Reply(.text(try operation(id, format).render()), type: "application/octet-stream")
      .saved(as: "run-\(id)\(format.fileEnding)")
  }

  /// The matrix as markup. `bays` says which cells are being tested, if the run is going on.
  func overview(of name: String, bays: [BayProgress]) throws -> Reply {
    let run = try load(name)
    guard run.status == .running else { return .html(Fragments.overview(of: try operation(run.id).gather())) }
    return .html(Fragments.overview(of: ResultMatrix(run), unfinished: Self.unfinished(in: run, bays: bays)))
  }

  /// A cell is stored with its verdict so far, which must not be shown as its verdict.
  static func unfinished(in run: RunRecord, bays: [BayProgress]) -> [CellKey: Fragments.Unfinished] {
    run.cells.reduce(into: [:]) { states, cell in
      if bays.contains(where: { $0.isTesting(cell.key) }) {
        states[cell.key] = .running
      } else if cell.verdict != .skipped, cell.attempts == 0 {
        states[cell.key] = .waiting
      } else if bays.isEmpty, cell.verdict == .inconclusive, cell.attempts < cell.plannedTrials {
        // The run's feed is out of reach, as that of another user is.
        states[cell.key] = .running
      }
    }
  }

  /// `number` counts from 1, in the order of the JSON report's cells.
  func panel(of name: String, cell number: String) throws -> Reply {
    let (store, id) = try find(name)
    let matrix = try operation(id).gather()
    guard let position = Self.position(number),
      let panel = try Fragments.panel(at: position, of: matrix, timelines: store.timelines(judgement: nil))
    else { throw Self.noCell(number, in: id) }
    return .html(panel)
  }

  func cell(_ number: String, of run: RunRecord) throws(Refusal) -> CellKey {
    guard let position = Self.position(number), position < run.cells.count else {
      throw Self.noCell(number, in: run.id)
    }
    return run.cells[position].key
  }

  /// Real runs, or simulated ones if there are no others.
  func trends(last: Int, scenario: String?) throws -> Reply {
    var trends = Trends()
    if let store = try store(), try !store.ids(limit: 1).isEmpty {
      for id in try store.ids(matching: RunFilter()).prefix(last).reversed() {
        try trends.add(store.load(String(id))) { scenario == nil || $0.scenario == scenario }
      }
    }
    return .json(text: trends.json)
  }

  func comparison(from before: String, to after: String, asMarkup: Bool) throws -> Reply {
    let (before, after) = (try load(before), try load(after))
    do {
      return asMarkup
        ? .html(try Fragments.comparison(before: before, after: after))
        : .json(text: try ComparisonReport(before: before, after: after).json)
    } catch { throw Refusal(409, "\(error)") }
  }

  private func operation(_ id: Int, _ format: ReportFormat = .html) throws -> ReportOperation {
    var request = ReportRequest(results: folder, runs: .ids([id]))
    request.format = format
    return try ReportOperation(request)
  }

  private static func position(_ number: String) -> Int? { Int(number).flatMap { $0 >= 1 ? $0 - 1 : nil } }

  private static func noCell(_ number: String, in run: Int) -> Refusal {
    Refusal(404, "run \(run) has no cell \(number.quoted)")
  }
}
