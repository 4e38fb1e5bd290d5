import Basics
import EventLoop
import Judge
import Planning
import Plans
import Records

/// Decides which of a bay's trials runs next, and when to stop.
///
/// Cells run in batches, in the order that `Agenda` gives. A batch is one scenario, on one phone or on
/// several at once. Each trial of a batch is attempted up to three times, until no rig fault spoils it.
/// A cell ends when it has all its trials, when more could not change its verdict, when the rig keeps
/// failing, or when the deadline is near. One that has to confirm a miss is paused while other cells run, since
/// the phone may be having a bad spell. One that could only repeat another's result is put off: see `Repeats`.
/// Where a trial would begin by idling, another cell's goes first: see `Fillers`.
/// The scheduler touches no device: `AttemptLauncher` does that.
@Loop final class RunScheduler {
  /// After this many trials in a row with no sample, a cell is given up.
  private static let lostTrialLimit = 3
  /// How long a cell is paused, where there is other work to do meanwhile.
  private static let longPause = TimeSpan.minutes(15)

  var scoreboard = RunScoreboard([])
  /// It may be moved while the cells run.
  var deadline: RunDeadline?
  /// Nil where no cell may be put off.
  var turns: Turns?
  /// For when other bays are in their trials meanwhile.
  var judgesOffLoop = false
  /// Returns once the trials so far are stored.
  var awaitStorage: @Loop () async throws -> Void = {}
  private let launcher: any Launcher
  private let updates: UpdateSender
  private let together: Bool
  /// By the plans' estimate, how much has been run and how much has not.
  private var done = TimeSpan.zero
  private var left = TimeSpan.zero
  /// Cells that have ended, but whose verdicts wait for a control that is still to run.
  private var unannounced: [Int] = []
  /// The cells that have been paused, each with the earliest time for its next trial.
  private var paused: [(position: Int, until: Instant)] = []

  /// Nil where the cells must keep their order.
  private var fillers: Fillers?

  init(_ launcher: any Launcher, updates: UpdateSender, together: Bool) {
    self.launcher = launcher
    self.updates = updates
    self.together = together
  }

  /// By the plans' estimate.
  var timeLeft: TimeSpan {
    let estimates = scoreboard.estimates
    return batches.reduce(.zero) { $0 + ($1.map { estimates[$0].typical }.max() ?? .zero) }
  }

  /// Runs every trial that the scoreboard lacks.
  func runOpenCells() async throws {
    left = timeLeft
    var order = WorkOrder(scoreboard.sharing.giversFirst(batches))
    let repeats = turns.map { Repeats(scoreboard.cells, turns: $0) }
    fillers = deadline == nil && !together ? Fillers(scoreboard.cells, repeats: repeats) : nil
    defer { fillers = nil }
    while !order.isEmpty {
      guard let batch = next(in: &order, repeats: repeats) else {
        // All that is left waits for a cell that has a miss to confirm.
        let first = paused.first?.position
        try await takeUp { $0.position == first }
        continue
      }
      try await takeUp { isDue($0, before: batch) }
      if let repeats { try putOff(batch, by: repeats) }
      try await runInTime(batch)
    }
    try await takeUp { _ in true }
    try announceEndedCells { _ in true }
    skipForLackOfTime(scoreboard.cells.indices.filter(scoreboard.isOpen))
  }

  /// Runs a pool's cell to its end, after its `controls`. `workLeft` is this bay's share of all that the pool has left.
  func runForPool(_ position: Int, controls: [Int], workLeft: TimeSpan) async throws {
    left = workLeft
    for part in deadline == nil ? controls + [position] : [position] + controls.reversed() {
      try await runInTime([part])
      guard deadline == nil || scoreboard.judge.finishedTrials(at: position) > 0 else { break }
    }
    try await takeUp { _ in true }
    unannounced = []
  }

  /// For cells that have not begun, once all others have ended.
  func skipForLackOfTime(_ positions: [Int]) {
    guard let deadline else { return }
    for position in positions {
      let longest = Estimate(scoreboard.cells[position], trials: scoreboard.cells[position].trials).longest
      scoreboard.judge.skip(
        position, because: "No time was left before \(deadline.label); it may take \(longest).")
    }
  }

  func needsOperator(at position: Int) -> Bool { launcher.prompts(scoreboard.cells[position]) > 0 }

  private func next(in order: inout WorkOrder, repeats: Repeats?) -> [Int]? {
    let sharing = scoreboard.sharing
    return order.next { position in
      guard scoreboard.isOpen(position), let bases = repeats?.bases(of: position), !bases.isEmpty else {
        return sharing.givers(to: position).prefix(1).filter(scoreboard.isOpen)
      }
      let takers = sharing.takers(from: position)
      return (sharing.givers(to: position) + bases.filter { !takers.contains($0) }).filter(scoreboard.isOpen)
    } isUnderWay: { position in
      paused.contains { $0.position == position }
    }
  }

  private func putOff(_ batch: [Int], by repeats: Repeats) throws {
    for position in batch where scoreboard.isOpen(position) {
      guard
        let reason = repeats.reasonToSkip(
          position, record: scoreboard.judge.record, isOver: { !scoreboard.isOpen($0) })
      else { continue }
      left = max(.zero, left - estimate([position]))
      scoreboard.judge.skip(position, because: reason.description)
      try updates.send(.cellEnded(scoreboard.judge.record(at: position)))
    }
  }

  private func runInTime(_ batch: [Int]) async throws {
    if let deadline { try await run(batch, ifOverBy: deadline.at) } else { try await run(batch) }
  }

  /// Goes on with the cells that were paused and are `due`, waiting if it must.
  private func takeUp(_ isDue: ((position: Int, until: Instant)) -> Bool) async throws {
    while let index = paused.firstIndex(where: isDue) {
      let (position, until) = paused.remove(at: index)
      let length = Estimate(trialOf: scoreboard.cells[position]).longest
      if scoreboard.isOpen(position), deadline.map({ max(Loop.now, until) + length <= $0.at }) != false {
        try await Loop.sleep(until: until)
        try await run([position], isAfterPause: true)
      } else if !unannounced.contains(position), scoreboard.isOpen(position) {
        unannounced.append(position)
      }
    }
  }

  /// A cell waits no longer if the operator is about to leave, or if the next batch might leave it no time.
  private func isDue(_ cell: (position: Int, until: Instant), before batch: [Int]) -> Bool {
    if Loop.now >= cell.until + Self.longPause { return true }
    if launcher.prompts(scoreboard.cells[cell.position]) > 0,
      batch.allSatisfy({ launcher.prompts(scoreboard.cells[$0]) == 0 })
    {
      return true
    }
    guard let deadline else { return false }
    let owed = paused.reduce(TimeSpan.zero) { $0 + scoreboard.estimate(at: $1.position).longest }
    return Loop.now + estimate(batch, \.longest) + owed > deadline.at
  }

  /// Pauses the cell if its next trial has to wait. One that already is stays so.
  private func isPaused(_ position: Int) -> Bool {
    if paused.contains(where: { $0.position == position }) { return true }
    guard let end = scoreboard.judge.pauseEnds(at: position) else { return false }
    // A run that is resumed in virtual time finds its earlier trials in the future.
    paused.append((position, min(Loop.instant(at: end), Loop.now + .minutes(2))))
    return true
  }

  private var batches: [[Int]] {
    Agenda.batches(
      of: scoreboard.cells, together: together, histories: deadline?.histories ?? [:],
      prompts: launcher.prompts)
  }

  /// How long the batch's remaining trials take.
  private func estimate(_ batch: [Int], _ figure: (Estimate) -> TimeSpan = \.typical) -> TimeSpan {
    batch.map { figure(scoreboard.estimate(at: $0)) }.max() ?? .zero
  }

  /// A cell is of no use without its controls, so they run first, and there must be time for them too.
  private func run(_ batch: [Int], ifOverBy end: Instant) async throws {
    let controls = batch.flatMap(scoreboard.cells.controls).filter { !batch.contains($0) }.uniqued
    let parts = controls.map { [$0] } + [batch]
    let longest = parts.reduce(TimeSpan.zero) { $0 + estimate($1, \.longest) }
    guard batch.contains(where: scoreboard.isOpen), Loop.now + longest <= end else {
      left = max(.zero, left - estimate(batch))
      return
    }
    for part in parts { try await run(part) }
  }

  private func run(_ batch: [Int], isAfterPause: Bool = false) async throws {
    var open = batch.filter { scoreboard.isOpen($0) && (isAfterPause || !isPaused($0)) }
    guard let first = open.first else { return }
    let step = Estimate(trialOf: scoreboard.cells[first])
    var leftAfter = max(.zero, left - estimate(batch))
    var lostInARow: [Int: Int] = [:]
    while let first = open.first {
      leftAfter = try await max(.zero, leftAfter - fillWait(before: first))
      let trial = try await runAndShareTrial(open)
      for position in open {
        lostInARow[position] = trial.lost.contains(position) ? lostInARow[position, default: 0] + 1 : 0
      }
      // Rig faults can make a cell outlast its estimate.
      let isLate = deadline.map { Loop.now + step.longest > $0.at } == true
      let ended = open.filter {
        trial.lacksDongles || isLate || !scoreboard.isOpen($0) || lostInARow[$0] == Self.lostTrialLimit
      }
      try announce(ended)
      open.removeAll { ended.contains($0) || isPaused($0) }
      done += step.typical
      left = open.isEmpty ? leftAfter : max(leftAfter, left - step.typical)
    }
  }

  /// Runs other cells' trials while this one's would only idle. Gives their length by the plans' estimate.
  private func fillWait(before position: Int) async throws -> TimeSpan {
    guard fillers != nil, scoreboard.cells[position].mayChangeOrder else { return .zero }
    let (cell, doneBefore) = (scoreboard.cells[position], done)
    var hasFilled = false
    while !needsOperator(at: position),
      let wait = Fillers.Wait(
        before: cell, awaitsExit: launcher.awaitsRegionExit(cell), hasFilled: hasFilled),
      let filler = fillers?.take(for: wait, before: position, on: scoreboard, needsOperator: needsOperator)
    {
      hasFilled = true
      _ = try await runAndShareTrial([filler])
      if !scoreboard.isOpen(filler) { try announce([filler]) }
      let length = Estimate(trialOf: scoreboard.cells[filler]).typical
      (done, left) = (done + length, max(.zero, left - length))
    }
    return done - doneBefore
  }

  /// Returns once the trial is stored.
  private func runAndShareTrial(_ positions: [Int]) async throws -> TrialOutcome {
    let number = scoreboard.nextTrial(at: positions[0])
    let progress = Run.Progress(
      cells: positions.map { scoreboard.cells[$0].key }, trial: number,
      trials: max(scoreboard.cells[positions[0]].trials, number), done: done, left: left)
    try updates.send(.trialBegan(progress))
    let trial = try await runTrial(positions)
    for position in positions { try end(trial, at: position) }
    for position in positions { try await share(trial.attempts[position] ?? [], of: position) }
    try launcher.flushCaptures()
    try await awaitStorage()
    return trial
  }

  private func announce(_ ended: [Int]) throws {
    guard !ended.isEmpty else { return }
    unannounced += ended
    try announceEndedCells { !scoreboard.cells.controls(of: $0).contains(where: scoreboard.isOpen) }
  }

  private func end(_ trial: TrialOutcome, at position: Int) throws {
    scoreboard.judge.endTrial(at: position)
    try updates.send(
      .trialEnded(
        position: position, attempts: trial.attempts[position] ?? [],
        cell: scoreboard.judge.record(at: position)))
  }

  /// Gives the first part of a trial to each open cell whose steps it holds.
  private func share(_ attempts: [Attempt], of giver: Int) async throws {
    for taker in scoreboard.sharing.takers(from: giver) where canTakeTrial(taker) {
      let (scenario, row) = (scoreboard.cells[taker].scenario, scoreboard.cells[giver].key.row)
      let parts = attempts.map {
        Attempt(
          trial: scoreboard.nextTrial(at: taker), number: $0.number,
          timeline: $0.timeline.firstPart(for: scenario, of: row))
      }
      try end(try await runTrial([taker], reusing: parts), at: taker)
      if !scoreboard.isOpen(taker) { unannounced.append(taker) }
    }
  }

  private func canTakeTrial(_ position: Int) -> Bool {
    scoreboard.isOpen(position) && scoreboard.judge.pauseEnds(at: position) == nil
  }

  private func announceEndedCells(where isSettled: (Int) -> Bool) throws {
    let settled = unannounced.filter(isSettled)
    unannounced.removeAll(where: settled.contains)
    for position in settled { try updates.send(.cellEnded(scoreboard.judge.record(at: position))) }
  }

  private struct TrialOutcome {
    var attempts: [Int: [Attempt]] = [:]
    /// The cells whose last attempt was spoiled too.
    var lost: [Int]
    var lacksDongles = false
  }

  /// One trial of each cell, tried again where a rig fault spoils it. Attempts that one cell has been `given`
  /// are used up first.
  private func runTrial(_ positions: [Int], reusing given: [Attempt] = []) async throws -> TrialOutcome {
    var trial = TrialOutcome(lost: positions)
    for number in 1...CellJudge.attemptLimit where !trial.lost.isEmpty && !trial.lacksDongles {
      let requests = trial.lost.map {
        AttemptLauncher.Request(
          cell: scoreboard.cells[$0], trial: scoreboard.nextTrial(at: $0),
          provenEvents: scoreboard.provenEvents(at: $0),
          takers: scoreboard.sharing.takers(from: $0).filter(canTakeTrial).map {
            scoreboard.cells[$0].scenario
          }, hasShownEnough: earlyEnd(at: $0, attempt: number))
      }
      let outcome =
        number <= given.count
        ? AttemptLauncher.Outcome(attempts: [given[number - 1]])
        : try await launcher.attempt(requests, number: number)
      trial.lacksDongles = outcome.lacksDongles
      var attempts = outcome.attempts
      for (index, request) in zip(attempts.indices, requests) where request.cell.pool != nil {
        attempts[index].timeline.handset = request.cell.phone
      }
      for (position, attempt) in zip(trial.lost, attempts) {
        trial.attempts[position, default: []].append(attempt)
      }
      trial.lost = try await judge(attempts, at: trial.lost)
    }
    return trial
  }
}
