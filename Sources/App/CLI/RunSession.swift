import Basics
import Drivers
import EventLoop
import Lab
import Records
import Reports
import Rigs
import Runner
import Store

/// One `run` or `trigger`: joins the runner to the locks, the store and the terminal.
struct RunSession: Sendable {
  var showsTimeline = false
  /// The run that this one goes on with.
  var resumed: RunRecord?
  var options = Run.Options()
  let rig: Rig
  private let input: PlanInput
  private let arguments: Arguments
  private let until: TimeOfDay?

  init(_ arguments: Arguments) throws {
    try self.init(
      PlanInput(arguments, plans: arguments.positionals, rig: arguments.required("rig")), arguments)
  }

  init(_ input: PlanInput, _ arguments: Arguments) throws {
    guard let rig = input.rig else { throw InputError("--rig is needed") }
    self.input = input
    self.arguments = arguments
    self.rig = rig
    until = try arguments.value("until").map(TimeOfDay.init(parsing:))
    options.selection = input.selection
    options.seed = try arguments.integer("seed", in: 0 ... .max) ?? Int.random(in: 0..<1_000_000)
    options.together = arguments.has("together")
    options.bondFolder = "\(arguments.resultsFolder)/bonds"
  }

  /// Prints the matrix. There is no record if a signal came before the run had begun.
  func perform() throws -> (status: ExitStatus, record: RunRecord?) {
    for warning in input.warnings { Console.errors.say("\(warning)") }
    let end = until?.next(after: .host)
    let waits = arguments.has("wait") || arguments.has("scheduled")
    let patience = waits ? end.map { $0 - .host } ?? Lease.longestWait : .zero
    Signals.hold()
    let (result, signal) = try Loop.run(rig.isVirtual ? .virtual : .real) {
      try await Signals.cancelling {
        try await Lease.hold(rig, patience: patience) { try await conduct(until: end, claim: $0) }
      }
    }
    if let signal, case .failure(is CancellationError) = result { return (.interrupted(by: signal), nil) }
    let record = try result.get()
    try Console.output.write(
      TextReport.render(record, color: Console.output.usesColor, width: Console.output.columns))
    if record.status == .interrupted, !showsTimeline {
      Console.errors.say(record.resumeHint(results: arguments.resultsFolder))
    }
    return (signal.map(ExitStatus.interrupted) ?? ExitStatus(of: record), record)
  }

  @Loop private func conduct(until end: UnixTime?, claim: DeviceLock) async throws -> RunRecord {
    let store = try Store(folder: arguments.resultsFolder, create: true)
    store.isDurable = !rig.isVirtual
    var record = RunRecord(
      rig: rig.name, seed: options.seed, isSimulated: rig.isSimulated, started: .host,
      version: CommandLineTool.version)
    record.host = ThisHost.name
    record.arguments = arguments.line
    record.files = input.files
    record.witness = rig.witness
    let keeper = try RunKeeper(store, record: record, resuming: resumed?.id)
    defer { keeper.tidy() }

    let progress = ProgressView(isLive: !showsTimeline, claim: claim)
    let isAttended =
      !arguments.has("unattended") && !arguments.has("scheduled") && TerminalOperator.isAvailable
    let bench = try WiredRig(
      rig, seed: options.seed, folder: keeper.folder, person: isAttended ? QuietOperator(progress) : nil)
    defer { bench.close() }
    var settings = options
    settings.earlierPhones = keeper.record.phones
    let run = Run(input.plans, on: bench, options: settings)
    connect(run, to: keeper, progress: progress)
    let outcome = await Result(running: {
      try await run.open()
      try keeper.begin(run)
      if let until, let end {
        run.deadline = RunDeadline(
          label: until.description, at: Loop.now + (end - .host), lastRun: try keeper.lastRuns())
      }
      progress.begin(
        keeper.record, open: run.scoreboard.openCount, results: store.folder,
        estimate: rig.isVirtual ? nil : run.timeLeft)
      try await run.perform()
    })
    await run.close()
    progress.end()
    guard keeper.hasBegun else { return try outcome.map { record }.get() }
    do { try bench.flush() } catch { run.warn("A capture is incomplete: \(error)") }
    for violation in bench.violations.prefix(5) { run.warn("blerig broke a rule of HCI: \(violation)") }
    return try keeper.end(run, outcome: outcome)
  }

  @Loop private func connect(_ run: Run, to keeper: RunKeeper, progress: ProgressView) {
    run.onUpdate = { [unowned run] update in
      switch update {
      case .warning(let text): progress.say("warning: \(text.printable)")
      case .trialBegan(let trial) where showsTimeline:
        progress.say("\n" + trial.cells.map(\.description.printable).joined(separator: ", "))
      case .trialBegan(let trial): progress.show(trial)
      case .event(_, let event):
        if showsTimeline { progress.say(TextReport.line(for: event, color: Console.errors.usesColor)) }
      case .trialEnded(let position, let attempts, let cell):
        try keeper.add(attempts, cell: cell, at: position)
      case .cellEnded(let cell):
        progress.finish(cell)
        try keeper.checkpoint(run)
      }
    }
  }
}

extension ExitStatus {
  init(of run: RunRecord) {
    let verdicts = Set(run.cells.map(\.verdict))
    if verdicts.contains(.fail) {
      self = .failed
    } else {
      let isTested = run.cells.contains { cell in
        cell.verdict != .skipped
          && (cell.measures.isEmpty
            || cell.measures.contains { $0.samples.contains(where: \.outcome.isCounted) })
      }
      self = verdicts.isDisjoint(with: [.error, .inconclusive]) && isTested ? .success : .undecided
    }
  }
}
