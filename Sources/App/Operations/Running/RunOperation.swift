import Basics
import Drivers
import EventLoop
import Lab
import Planning
import Records
import Rigs
import Runner
import Store
import YAML

/// Carries out a `RunRequest`: takes the rig, runs the trials, and stores each one as it ends.
///
/// Making one reads and checks the files, and touches neither the rig nor the results. `perform` does the
/// rest, on a loop with this operation's `clock`. Cancelling its task stops the run cleanly and leaves it
/// `interrupted`, which `resuming` can take up again. It prints nothing: all news comes as updates.
package struct RunOperation: Sendable {
  /// What belongs to one sitting, and is not inherited when the run is resumed.
  package struct Context: Sendable {
    package var results: String
    /// Queue for a busy rig, and do not give up at once.
    package var waits = false
    /// Prompts wait for an answer from the page of `blerig serve`, even with nobody at a terminal.
    package var hasRemoteOperator = false
    /// Kept with a new run, for people to read.
    package var commandLine: [String] = []
    var lease: LeaseOperation?

    package init(results: String) { self.results = results }
  }

  package enum Update: Sendable {
    case hold(RigHold.Update)
    /// The rig is open, and the run has its id. There is no `estimate` in virtual time.
    indirect case began(RunRecord, RunStanding, estimate: TimeSpan?)
    case trialBegan(RunStanding)
    case stepsBegan(phone: String)
    case event(phone: String, Event)
    indirect case cellEnded(CellRecord, RunStanding)
    /// A bay has nothing more to run. A rig with no `bays` does not give this.
    case bayEnded(RunStanding)
    case warning(String)
  }

  package static let programVersion = "0.2.0"

  package let request: RunRequest
  /// Only the bays in use, so the others are neither locked nor opened.
  package let rig: Rig
  package let context: Context
  private let input: PlanInput
  /// The run that this one goes on with.
  private let resumed: RunRecord?
  private let environment: EnvironmentValues
  private let disclosure: Disclosure

  package init(_ request: RunRequest, context: Context) throws {
    try self.init(request, input: PlanInput(request), context: context, resumed: nil)
    // Better now than after hours in the queue. But `on-start` may yet fetch the files.
    for package in try packages where rig.onStart == nil { try package.checkFile() }
  }

  init(_ request: RunRequest, input: PlanInput, context: Context, resumed: RunRecord?) throws {
    guard let rig = input.rig else { throw InputError("--rig is needed") }
    self.request = request
    self.input = input
    self.context = context
    self.resumed = resumed
    environment = EnvironmentValues(files: input.files, settings: request.settings)
    disclosure = Disclosure(files: input.files, settings: request.settings, extra: environment.values)
    try input.refuseInMatrix(environment)
    if let resumed { try environment.checkUnchanged(since: resumed) }
    self.rig =
      try context.lease?.terms.part(of: rig) ?? rig.keepingBays(ofPhones: input.selection.includes(phone:))
  }

  /// What is doubtful in the files, but does not stop the run.
  package var warnings: [Problem] { input.warnings }
  package var clock: Loop.Clock { rig.isVirtual ? .virtual : .real }

  /// Gives the run as it was stored, finished or interrupted. Throws if it could not begin, or if the
  /// results could not be written. With no `person`, cells that need an operator are skipped.
  /// The run, the updates and the errors have their secrets left out.
  @Loop package func perform(person: (any Operator)? = nil, updates: @escaping @Loop (Update) -> Void)
    async throws -> RunRecord
  {
    let end = request.until?.next(after: .host)
    let patience = context.waits ? end.map { $0 - .host } ?? RigHold.longestWait : .zero
    return try await RigHold.hold(rig, patience: patience, updates: { updates(.hold($0)) }) { lock in
      let feed = try RunFeed(beside: lock, isNeeded: context.hasRemoteOperator)
      defer { feed.close() }
      let isAttended = !request.isUnattended && (person != nil || context.hasRemoteOperator)
      let shared = isAttended ? SharedOperator(feed, local: person) : nil
      feed.screen = disclosure.text
      do {
        let record = try await conduct(until: end, lock: lock, person: shared) {
          let shown = $0.shown(by: disclosure)
          feed.add(shown)
          updates(shown)
        }
        return disclosure.run(record)
      } catch let fault as RigFault {
        throw RigFault(disclosure.text(fault.problem), fix: fault.fix.map(disclosure.text))
      } catch let error as InputError {
        throw InputError(disclosure.text(error.description))
      }
    }
  }

  @Loop private func conduct(
    until end: UnixTime?, lock: DeviceLock, person: (any Operator)?, updates: @escaping @Loop (Update) -> Void
  ) async throws -> RunRecord {
    let store = try Store(folder: context.results, create: true)
    store.isDurable = !rig.isVirtual
    let keeper = try RunKeeper(store, record: newRecord(), resuming: resumed?.id, environment: environment)
    defer { keeper.tidy() }
    let lease = try context.lease.map { (operation: $0, reader: try $0.reader(of: input)) }
    let wired = try WiredRig(
      context.lease?.terms.opened(of: rig) ?? rig, seed: keeper.record.seed, folder: keeper.folder,
      person: person)
    defer { wired.close() }

    var options = Run.Options()
    options.selection = context.lease?.selection ?? input.selection
    options.seed = keeper.record.seed
    options.together = request.together
    options.bondFolder = try PrivateFiles.bondFolder(results: context.results, isVirtual: rig.isVirtual)
    options.references = input.references
    options.earlierPhones = keeper.record.phones
    let run = Run(lease.map { [$0.reader.plan] } ?? input.plans, on: wired, options: options)
    let tracker = RunTracker(lock: lock, isRealTime: !rig.isVirtual, disclosure: disclosure)
    connect(run, to: keeper, tracker: tracker, updates: updates)

    let outcome = await Result(running: {
      try await prepare(run, as: keeper.record, on: wired, in: store, isResumed: resumed != nil)
      try await run.open()
      try keeper.begin(run)
      run.turns = try store.turns(of: run.scoreboard.cells, in: keeper.record)
      if let until = request.until, let end {
        try limit(run, to: until, at: end, histories: keeper.histories())
      }
      if wired.hasSimultaneousTrials { keeper.writeOffLoop(for: run) }
      try environment.remember(for: keeper.record)
      tracker.begin(keeper.record, of: run, results: store.folder)
      updates(.began(keeper.record, tracker.standing, estimate: rig.isVirtual ? nil : run.timeLeft))
      if let lease {
        return try await lease.operation.perform(
          run, reading: lease.reader, keeper: keeper, disclosure: disclosure)
      }
      try await run.perform()
      if run.heldCount > 0 {
        updates(
          .warning(
            "\(run.heldCount.counted("cell")) cannot run without an operator, and will stay open. "
              + "Resume the run at a terminal, or with --remote-operator."))
      }
    })
    await run.close()
    guard keeper.hasBegun else { return try outcome.map { keeper.record }.get() }
    do { try wired.flush() } catch { run.warn("A capture is incomplete: \(error)") }
    do { try environment.blank(filesIn: keeper.folder) } catch {
      run.warn("A capture or a log may still hold a value from the environment: \(error)")
    }
    wired.captureWarnings.forEach(run.warn)
    for violation in wired.violations.prefix(5) { run.warn("blerig broke a rule of HCI: \(violation)") }
    let record = try await keeper.end(run, outcome: outcome)
    if record.status == .finished { EnvironmentValues.forget(record) }
    return record
  }

  /// Applies `--until`. `end` is the moment at which that time of day next comes.
  @Loop private func limit(
    _ run: Run, to until: TimeOfDay, at end: UnixTime, histories: [CellKey: CellHistory]
  ) {
    let deadline = { @Loop in
      RunDeadline(label: until.description, at: Loop.now + (end - .host), histories: histories)
    }
    run.deadline = deadline()
    if resumed == nil,
      let warning = run.scoreboard.cells.warningOfCells(longerThan: end - .host, until: until)
    {
      run.warn(warning)
    }
    guard !rig.isVirtual else { return }
    // The loop's clock stands still while the host sleeps, and does not notice the wall clock being set.
    run.onUpdate = { [unowned run, passOn = run.onUpdate] update in
      try passOn(update)
      if case .trialEnded = update { run.deadline = deadline() }
    }
  }

  private func newRecord() -> RunRecord {
    var record = RunRecord(
      rig: rig.name, seed: request.seed ?? Int.random(in: 0..<1_000_000), isSimulated: rig.isSimulated,
      started: .host, version: Self.programVersion)
    record.host = ThisHost.name
    record.request = request.rooted
    record.arguments = context.commandLine
    record.files = input.files
    let witnesses = rig.bays.compactMap(\.witness)
    record.witness = witnesses.count == rig.bays.count ? witnesses.joined(separator: ", ") : nil
    return record
  }

  @Loop private func connect(
    _ run: Run, to keeper: RunKeeper, tracker: RunTracker, updates: @escaping @Loop (Update) -> Void
  ) {
    run.onUpdate = { [unowned run] update in
      switch update {
      case .warning(let text): updates(.warning(text))
      case .trialBegan(let trial):
        tracker.trialBegan(trial)
        updates(.trialBegan(tracker.standing))
      case .stepsBegan(let phone): updates(.stepsBegan(phone: phone))
      case .event(let phone, let event): updates(.event(phone: phone, event))
      case .trialEnded(let position, let attempts, let cell):
        try keeper.add(attempts, cell: cell, at: position)
      case .referenceEnded: try keeper.checkpoint(run)
      case .cellEnded(let cell):
        tracker.cellEnded()
        updates(.cellEnded(cell, tracker.standing))
        try keeper.checkpoint(run)
      case .bayEnded(let name):
        tracker.bayEnded(name)
        if name != nil { updates(.bayEnded(tracker.standing)) }
      }
    }
  }
}

extension RunOperation.Update {
  fileprivate func shown(by disclosure: Disclosure) -> Self {
    switch self {
    case .began(let run, let standing, let estimate):
      .began(disclosure.run(run), standing, estimate: estimate)
    case .event(let phone, let event): .event(phone: phone, event.changingTexts(disclosure.text))
    case .cellEnded(let cell, let standing): .cellEnded(disclosure.cell(cell), standing)
    case .warning(let text): .warning(disclosure.text(text))
    case .hold, .trialBegan, .stepsBegan, .bayEnded: self
    }
  }
}
