import Basics
import EventLoop
import Glibc
import Phones
import Plans
import Records
import Reports
import Rigs
import Runner
import Store

/// One `run` or `trigger`: joins the runner to the store and the terminal.
struct RunSession: Sendable {
  var showsTimeline = false
  private let input: PlanInput
  private let arguments: Arguments
  private let rig: Rig
  private var options = Run.Options()

  init(_ input: PlanInput, _ arguments: Arguments) throws {
    guard let rig = input.rig else { throw InputError("--rig is needed") }
    self.input = input
    self.arguments = arguments
    self.rig = rig
    options.selection = input.selection
    options.seed = try arguments.integer("seed", in: 0 ... .max) ?? Int.random(in: 0..<1_000_000)
    options.together = arguments.has("together")
    options.bondFolder = "\(arguments.resultsFolder)/bonds"
  }

  func perform() throws -> ExitStatus {
    for warning in input.warnings { Console.errors.say("\(warning)") }
    Signals.hold()
    let (result, signal) = try Loop.run(rig.isVirtual ? .virtual : .real) {
      try await Signals.cancelling(conduct)
    }
    if let signal, case .failure(is CancellationError) = result { return .interrupted(by: signal) }
    let record = try result.get()
    try Console.output.write(
      TextReport.render(record, color: Console.output.usesColor, width: Console.output.columns))
    return signal.map(ExitStatus.interrupted) ?? ExitStatus(of: record)
  }

  @Loop private func conduct() async throws -> RunRecord {
    let store = try Store(folder: arguments.resultsFolder, create: true)
    store.isDurable = !rig.isVirtual
    var record = RunRecord(
      rig: rig.name, seed: options.seed, isSimulated: rig.isSimulated, started: .host, version: Main.version)
    // The run has no id until its rig has opened, and the captures begin before that.
    let subfolder =
      "runs/\(record.started.formatted("%Y%m%d-%H%M%S", local: false))-\(UInt32.random(in: 0 ... .max).bigEndianBytes.hex)"
    let folder = "\(arguments.resultsFolder)/\(subfolder)"
    try Files.makeFolder(folder)
    defer { if record.id == 0 { Files.removeFolder(folder) } }

    let progress = ProgressView(isLive: !showsTimeline)
    let person = arguments.has("unattended") || !TerminalOperator.isAvailable ? nil : QuietOperator(progress)
    let bench = try Bench(rig, seed: options.seed, folder: folder, person: person)
    defer { bench.close() }
    let run = Run(input.plans, on: bench, options: options)
    run.onWarning = { progress.say("warning: \($0.printable)") }
    let start = Loop.now
    let outcome = await Result(running: {
      try await run.open()
      describe(run, in: &record, subfolder: subfolder)
      record.id = try store.begin(record)
      progress.begin(record, estimate: rig.isVirtual ? nil : Estimate(run.ledger.cells))
      connect(run, to: store, id: record.id, progress: progress)
      try await run.perform()
    })
    await run.close()
    progress.end()
    guard record.id != 0 else { return try outcome.map { record }.get() }

    do { try bench.flush() } catch { run.warn("A capture is incomplete: \(error)") }
    for violation in bench.violations.prefix(5) { run.warn("blerig broke a rule of HCI: \(violation)") }
    describe(run, in: &record, subfolder: subfolder)
    record.status = (try? outcome.get()) == nil ? .interrupted : .finished
    record.ended = .host
    record.duration = Loop.now - start
    if case .failure(let error) = outcome, !(error is CancellationError) {
      try? store.update(record)
      throw error
    }
    try store.update(record)
    return record
  }

  @Loop private func describe(_ run: Run, in record: inout RunRecord, subfolder: String) {
    func filed(_ device: Device) -> Device {
      Device(name: device.name, facts: device.facts, file: device.file.map { "\(subfolder)/\($0)" })
    }
    var seen: Set<String> = []
    record.host = hostName()
    record.arguments = arguments.line
    record.files = (input.plans.flatMap(\.files) + [rig.file]).filter { seen.insert($0.path).inserted }
    record.witness = rig.witness
    record.dongles = run.dongleDevices.map(filed)
    record.phones = run.phoneDevices.map(filed)
    record.warnings = run.warnings
    record.cells = run.ledger.records
  }

  @Loop private func connect(_ run: Run, to store: Store, id: Int, progress: ProgressView) {
    run.onTrial = progress.show
    run.onCellEnd = progress.finish
    run.onResult = { try store.record($0, cell: $1, at: $2, run: id) }
    guard showsTimeline else { return }
    run.onTrial = { progress.say("\n" + $0.cells.map(\.description.printable).joined(separator: ", ")) }
    run.onEvent = { _, event in progress.say(TextReport.line(for: event, color: Console.errors.usesColor)) }
  }
}

extension ExitStatus {
  init(of run: RunRecord) {
    let verdicts = Set(run.cells.map(\.verdict))
    if verdicts.contains(.fail) {
      self = .failed
    } else {
      self =
        verdicts.isDisjoint(with: [.error, .inconclusive]) && !verdicts.isSubset(of: [.skipped])
        ? .success : .undecided
    }
  }
}

private func hostName() -> String {
  var name = [CChar](repeating: 0, count: 256)
  gethostname(&name, 255)
  return String(decoding: name.prefix { $0 != 0 }.map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
}
