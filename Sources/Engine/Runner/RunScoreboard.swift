import Basics
import Judge
import Records

/// A run's cells and what their attempts have shown. It is the same for a live run and a stored one.
package struct RunScoreboard: Sendable {
  package private(set) var cells: [Cell]
  /// Cells that have begun, but cannot go on in this run.
  var held: Set<Int> = []
  private var judges: [CellJudge]
  /// By phone: the patterns that have matched, and the kinds of role event that have come.
  private var seen: [String: Set<String>] = [:]

  package init(_ cells: [Cell]) {
    self.cells = cells
    judges = cells.map { CellJudge($0.record, questions: $0.questions) }
  }

  /// Says whether the trial needs another attempt.
  @discardableResult
  mutating func add(_ attempt: Attempt, at position: Int) -> Bool {
    let cell = cells[position]
    let names = attempt.timeline.events.lazy.filter {
      $0.lane == .app || ($0.lane == .role && (!$0.isFromOwnRole || attempt.timeline.asks(for: $0)))
    }
    .map { EventName(source: $0.lane == .app ? "app" : $0.source, name: $0.name) }
    seen[cell.phone, default: []].formUnion(Set(names).map { evidence(of: $0, in: cell) })
    return judges[position].add(attempt)
  }

  mutating func endTrial(at position: Int) { judges[position].endTrial() }

  func nextTrial(at position: Int) -> Int { judges[position].finishedTrials + 1 }

  /// The app's events whose patterns have matched a line on this cell's phone.
  func provenEvents(at position: Int) -> Set<String> {
    let cell = cells[position]
    return Set(
      cell.plan.app.events.map(\.name).filter { wasSeen(EventName(source: "app", name: $0), in: cell) })
  }

  /// Takes a cell's stored attempts.
  package mutating func replay(_ attempts: [Attempt], at position: Int) {
    for (index, attempt) in attempts.enumerated() {
      add(attempt, at: position)
      if attempts.dropFirst(index + 1).first?.trial != attempt.trial { judges[position].endTrial() }
    }
  }

  func isOpen(_ position: Int) -> Bool {
    cells[position].skipReason == nil && !held.contains(position) && !judges[position].isDone
  }

  package var openCount: Int { cells.indices.count(where: isOpen) }

  /// A cell that has begun keeps its samples.
  mutating func skip(_ position: Int, because reason: String) {
    if judges[position].finishedTrials == 0 { cells[position].skipReason = reason }
  }

  /// The trials that a cell still lacks.
  func estimate(at position: Int) -> Estimate {
    Estimate(trialOf: cells[position])
      * (isOpen(position) ? cells[position].trials - judges[position].finishedTrials : 0)
  }

  private func wasSeen(_ event: EventName, in cell: Cell) -> Bool {
    seen[cell.phone]?.contains(evidence(of: event, in: cell)) == true
  }

  func record(at position: Int) -> CellRecord {
    let cell = cells[position]
    guard let reason = cell.skipReason else { return judges[position].judged { wasSeen($0, in: cell) } }
    var record = cell.record
    (record.verdict, record.reason) = (.skipped, reason)
    return record
  }

  package var records: [CellRecord] { cells.indices.map(record) }

  /// Plans that share a pattern share the proof that it works.
  private func evidence(of event: EventName, in cell: Cell) -> String {
    guard event.isApp, let known = cell.plan.app.events.first(where: { $0.name == event.name }) else {
      return "role \(event.name)"
    }
    return "app \(cell.plan.app.id) \(known.process ?? "") \(known.pattern.text)"
  }
}

extension Timeline {
  fileprivate func asks(for event: Event) -> Bool { probes.contains { $0.accepts(event) } }
}
