import Basics
import EventLoop
import Judge
import Planning
import Plans
import Records
import Roles

/// Picks another cell's trial to run while a trial would only idle at its start.
///
/// Both cells must say `share-trials`, which lets blerig change their order. A cell fills waits only until something
/// goes wrong in it, so a miss is always confirmed in trials that have the phone to themselves.
@Loop struct Fillers {
  struct Wait {
    /// The phone has yet to leave a region. That would wake an app that is not in the foreground.
    let awaitsExit: Bool
    /// The time to spare before a rotation that goes by the wall clock. Nil if the trial waits for none.
    let room: TimeSpan?

    /// Nil if there is nothing to fill. There are more exits than trials that suit one, so each gets only one.
    @Loop init?(before cell: Cell, awaitsExit: Bool, hasFilled: Bool) {
      let setUp =
        cell.scenario.rest.upperBound + cell.scenario.startup.upperBound + .seconds(awaitsExit ? 75 : 20)
      self.awaitsExit = awaitsExit
      room = cell.scenario.idleTime(ifBegunAt: Loop.unixTime(at: Loop.now), setUp: setUp)
      if room == nil, !awaitsExit || hasFilled { return nil }
    }
  }

  private struct Candidate {
    let position: Int
    let length: TimeSpan
    let suitsExit: Bool
  }

  /// Only so many are looked at for one wait, since a run may have thousands of cells.
  private static let searchLimit = 50

  private let cells: [Cell]
  private let repeats: Repeats?
  /// By phone, from the shortest trial to the longest. They are listed when that phone first has a wait.
  private var candidates: [String: [Candidate]] = [:]

  init(_ cells: [Cell], repeats: Repeats?) { (self.cells, self.repeats) = (cells, repeats) }

  /// The cell with the longest trial that suits the wait, of those that have nothing to wait for themselves.
  mutating func take(
    for wait: Wait, before position: Int, on board: RunScoreboard, needsOperator: (Int) -> Bool
  ) -> Int? {
    let waiting = cells[position]

    var list = candidates.removeValue(forKey: waiting.phone) ?? listCandidates(on: waiting.phone)
    defer { candidates[waiting.phone] = list }
    var (fallback, searched): (Int?, Int) = (nil, 0)
    for index in list.indices.reversed() {
      let candidate = list[index]
      guard wait.room.map({ candidate.length <= $0 }) ?? candidate.suitsExit else { continue }
      guard board.isOpen(candidate.position), !needsOperator(candidate.position),
        board.judge.record(at: candidate.position).isUntroubled
      else {
        list.remove(at: index)
        continue
      }
      searched += 1
      guard searched <= Self.searchLimit else { break }
      guard cells[candidate.position].plan.app.id == waiting.plan.app.id,
        isReady(candidate.position, on: board)
      else { continue }
      // Few trials suit an exit, so those are kept for one.
      if candidate.suitsExit == wait.awaitsExit { return candidate.position }
      fallback = fallback ?? candidate.position
    }
    return fallback
  }

  private func isReady(_ position: Int, on board: RunScoreboard) -> Bool {
    !(board.sharing.givers(to: position) + (repeats?.bases(of: position) ?? [])).contains(where: board.isOpen)
      && repeats?.reasonToSkip(position, record: board.judge.record, isOver: { !board.isOpen($0) }) == nil
  }

  private func listCandidates(on phone: String) -> [Candidate] {
    let now = Loop.unixTime(at: Loop.now)
    return cells.indices.reversed().compactMap { position -> Candidate? in
      let (cell, scenario) = (cells[position], cells[position].scenario)
      guard cell.phone == phone, cell.mayChangeOrder, !scenario.mustBeginOutsideRegion,
        scenario.idleTime(ifBegunAt: now, setUp: .zero) == nil
      else { return nil }
      // After a role has heard the phone, the app is stopped for a while, and may never log the exit.
      let suitsExit =
        scenario.states.allSatisfy { $0 == .foreground } && !scenario.roles.contains { $0.gives(.heard) }
      return Candidate(position: position, length: Estimate(trialOf: cell).typical, suitsExit: suitsExit)
    }.sorted { $0.length < $1.length }
  }
}

extension Cell {
  /// Its trials neither rest on what the last one left, nor mind which that was.
  var mayChangeOrder: Bool { scenario.sharesTrials && scenario.restartsApp && pairing == nil }
}

extension CellRecord {
  fileprivate var isUntroubled: Bool {
    spoiledAttempts == 0
      && measures.allSatisfy { $0.samples.allSatisfy { $0.outcome.isCounted && $0.meetsRule != false } }
  }
}
