import Basics
import EventLoop
import Judge
import Plans
import Records
import Rigs

/// Takes a bench through the cells of some plans.
@Loop package final class Run {
  package struct Options: Sendable {
    package var selection = Selection()
    package var seed = 0
    /// Scenarios that suit it run on all phones at once.
    package var together = false
    /// Where pairing keys are kept.
    package var bondFolder: String?
    /// As the run that is being resumed found them.
    package var earlierPhones: [Device] = []

    package init() {}
  }

  package struct Progress: Sendable {
    package let cells: [CellKey]
    package let trial: Int
    package let trials: Int
    /// By the plans' estimate: what has been run, and what has not.
    package let done: TimeSpan
    package let left: TimeSpan
  }

  package var onTrial: (Progress) -> Void = { _ in }
  package var onEvent: (_ phone: String, Event) -> Void = { _, _ in }
  /// A trial has ended. If this throws, the run stops.
  package var onResult: ([Attempt], CellRecord, _ position: Int) throws -> Void = { _, _, _ in }
  package var onCellEnd: (CellRecord) throws -> Void = { _ in }
  package var onWarning: (String) -> Void = { _ in }
  package var curfew: RunDeadline?
  package internal(set) var ledger = RunScoreboard([])
  package private(set) var warnings: [String] = []

  let options: Options
  let bench: WiredRig
  let lateness = Lateness()
  private var hasPriority = false
  private let plans: [Plan]
  private(set) lazy var dongles = DonglePool(bench) { [unowned self] in warn($0) }
  private(set) lazy var phones = PhonePool(bench) { [unowned self] in warn($0) }
  private var done = TimeSpan.zero
  private var left = TimeSpan.zero

  /// After this many trials in a row with no sample, a cell is given up.
  private static let lostTrialLimit = 3

  package init(_ plans: [Plan], on bench: WiredRig, options: Options) {
    self.plans = plans
    self.bench = bench
    self.options = options
  }

  package var dongleDevices: [Device] { dongles.dongles.map(\.device) }
  package var phoneDevices: [Device] { tested.map(\.device) }
  private var tested: [PhonePool.Member] {
    phones.members.filter { options.selection.includes(phone: $0.name) }
  }

  /// Opens the rig and lays out the cells. Throws an `InputError` if the dongles cannot play them, and
  /// a `RigFault` if the rig cannot be opened. Call `close` in any case.
  package func open() async throws {
    guard let first = plans.first, !tested.isEmpty else {
      throw InputError("the rig has no phone; add one under 'phones'")
    }
    try await dongles.open()
    try await phones.open(for: first)
    for device in options.earlierPhones { phones[device.name]?.recall(device, app: first.app.id) }
    var cells = options.selection.cells(
      of: plans, on: tested.map { ($0.name, $0.details) }, cabled: tested.map(\.handset.spec).cabled)
    for index in cells.indices where cells[index].skipReason == nil {
      cells[index].skipReason = obstacle(to: cells[index])
    }
    try dongles.check(cells)
    let troubles = tested.compactMap(\.trouble?.description)
    if troubles.count == tested.count {
      throw RigFault("cannot open " + troubles.joined(separator: "\ncannot open "))
    }
    for trouble in phones.members.compactMap(\.trouble) {
      warn("Could not open \(trouble)")
    }
    ledger = RunScoreboard(cells)
    try await phones.readClocks(of: tested, as: .before)
  }

  /// Runs every trial that the ledger lacks.
  package func perform() async throws {
    hasPriority = Loop.raisePriority()
    left = timeLeft
    for batch in batches {
      guard let curfew else {
        try await perform(batch)
        continue
      }
      let controls = batch.flatMap(ledger.cells.controls).filter { !batch.contains($0) }.uniqued
      let parts = controls.map { [$0] } + [batch]
      guard batch.contains(where: ledger.isOpen),
        Loop.now + parts.reduce(.zero, { $0 + estimate($1, \.longest) }) <= curfew.at
      else {
        left -= estimate(batch)
        continue
      }
      for part in parts { try await perform(part) }
    }
    for position in ledger.cells.indices where ledger.isOpen(position) {
      guard let curfew else { break }
      ledger.skip(
        position,
        because:
          "No time was left before \(curfew.label); it may take \(ledger.estimate(at: position).longest).")
    }
    try await phones.readClocks(of: tested, as: .after)
  }

  package var timing: Timing { Timing(lateness, hasPriority: hasPriority, cells: ledger.judges.map(\.cell)) }

  /// By the plans' estimate.
  package var timeLeft: TimeSpan { batches.reduce(.zero) { $0 + estimate($1) } }

  private var batches: [[Int]] {
    Agenda.batches(
      of: ledger.cells, together: options.together, lastRun: curfew?.lastRun ?? [:], prompts: prompts)
  }

  /// Leaves the dongles silent and the phones as they were. Works in a cancelled task.
  package func close() async {
    await Loop.shielded { await self.dongles.close() }
    await phones.close()
  }

  package func warn(_ text: String) {
    if addWarning(text) { onWarning(text) }
  }

  /// Says whether the warning is new.
  @discardableResult
  func addWarning(_ warning: String) -> Bool {
    guard warnings.count < 100, !warnings.contains(warning) else { return false }
    warnings.append(warning)
    return true
  }

  private func obstacle(to cell: Cell) -> String? {
    guard let handset = phones[cell.phone]?.handset else { return nil }
    if handset.person == nil, prompts(cell) > 0 { return "It needs an operator, and this run is unattended." }
    let verifies = cell.questions.contains { $0.kind == .verify } && !cell.plan.app.events.isEmpty
    return verifies && !handset.spec.hasLiveLog
      ? "Its 'verify' would not see the app's events, since this phone has no live log." : nil
  }

  private func prompts(_ cell: Cell) -> Int { phones[cell.phone].map { cell.prompts(on: $0.handset) } ?? 0 }

  /// How long the batch's remaining trials take.
  private func estimate(_ batch: [Int], _ figure: (Estimate) -> TimeSpan = \.typical) -> TimeSpan {
    batch.map { figure(ledger.estimate(at: $0)) }.max() ?? .zero
  }

  private func perform(_ batch: [Int]) async throws {
    var open = batch.filter(ledger.isOpen)
    guard let first = open.first else { return }
    let step = Estimate(trialOf: ledger.cells[first])
    let leftAfter = left - estimate(batch)
    var lostInARow: [Int: Int] = [:]
    while let first = open.first {
      let trial = ledger.judges[first].finishedTrials + 1
      onTrial(
        Progress(
          cells: open.map { ledger.cells[$0].key }, trial: trial, trials: ledger.cells[first].trials,
          done: done, left: left))
      let (attempts, lost, isHopeless) = try await performTrial(open)
      for position in open {
        ledger.judges[position].endTrial()
        lostInARow[position] = lost.contains(position) ? lostInARow[position, default: 0] + 1 : 0
        try onResult(attempts[position] ?? [], ledger.record(at: position), position)
      }
      try bench.flush()
      // Rig faults can make a cell outlast its estimate.
      let isLate = curfew.map { Loop.now + step.longest > $0.at } == true
      let ended = open.filter {
        isHopeless || isLate || !ledger.isOpen($0) || lostInARow[$0] == Self.lostTrialLimit
      }
      for position in ended { try onCellEnd(ledger.record(at: position)) }
      open.removeAll(where: ended.contains)
      done += step.typical
      left = open.isEmpty ? leftAfter : max(leftAfter, left - step.typical)
    }
  }

  /// One trial of each cell, tried again where a rig fault spoils it.
  private func performTrial(_ positions: [Int]) async throws -> (
    attempts: [Int: [Attempt]], lost: [Int], isHopeless: Bool
  ) {
    var attempts: [Int: [Attempt]] = [:]
    var pending = positions
    for number in 1...CellJudge.attemptLimit where !pending.isEmpty {
      let (made, isHopeless) = try await attempt(pending, number: number)
      pending = zip(pending, made).compactMap { position, attempt in
        attempts[position, default: []].append(attempt)
        return ledger.add(attempt, at: position) ? position : nil
      }
      if isHopeless { return (attempts, pending, true) }
    }
    return (attempts, pending, false)
  }
}
