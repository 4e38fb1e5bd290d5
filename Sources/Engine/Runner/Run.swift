import Basics
import EventLoop
import Plans
import Records
import Rigs

/// One run of some plans on a rig. Call `open`, perhaps `resume`, then `perform`, and always `close`.
///
/// It opens the devices and lays out the cells. `RunScheduler` then chooses each trial,
/// `AttemptLauncher` carries it out, and the caller hears of the results through `onUpdate`.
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

  let scheduler: RunScheduler
  let phones: PhonePool
  let updates = UpdateSender()
  private let dongles: DonglePool
  private let launcher: AttemptLauncher
  private let options: Options
  private let plans: [Plan]
  private let rig: WiredRig
  private var hasPriority = false

  package init(_ plans: [Plan], on rig: WiredRig, options: Options) {
    self.plans = plans
    self.rig = rig
    self.options = options
    dongles = DonglePool(rig, warn: updates.warn)
    phones = PhonePool(rig, warn: updates.warn)
    launcher = AttemptLauncher(rig, dongles: dongles, phones: phones, options: options, updates: updates)
    scheduler = RunScheduler(launcher, updates: updates, together: options.together)
  }

  /// If this throws, the run stops, at the latest when the current trial ends.
  package var onUpdate: (RunUpdate) throws -> Void {
    get { updates.receiver }
    set { updates.receiver = newValue }
  }

  package var deadline: RunDeadline? {
    get { scheduler.deadline }
    set { scheduler.deadline = newValue }
  }

  package var scoreboard: RunScoreboard { scheduler.scoreboard }
  package var warnings: [String] { updates.warnings }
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
    for device in options.earlierPhones { phones[device.name]?.recall(device, for: first) }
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
    scheduler.scoreboard = RunScoreboard(cells)
    try await phones.readClocks(of: tested, as: .before)
  }

  /// Runs every trial that the scoreboard lacks.
  package func perform() async throws {
    hasPriority = Loop.raisePriority()
    try await scheduler.runOpenCells()
    try await phones.readClocks(of: tested, as: .after)
  }

  package var timing: Timing {
    Timing(launcher.lateness, hasPriority: hasPriority, cells: scoreboard.records)
  }

  /// By the plans' estimate.
  package var timeLeft: TimeSpan { scheduler.timeLeft }

  /// Leaves the dongles silent and the phones as they were. Works in a cancelled task.
  package func close() async {
    await Loop.shielded { await self.dongles.close() }
    await phones.close()
  }

  package func warn(_ text: String) { updates.warn(text) }

  private func obstacle(to cell: Cell) -> String? {
    guard let handset = phones[cell.phone]?.handset else { return nil }
    if let reason = rig.obstacle(to: cell.scenario, of: cell.plan, on: cell.phone) { return reason }
    if handset.person == nil, launcher.prompts(cell) > 0 {
      return "It needs an operator, and this run is unattended."
    }
    let verifies = cell.questions.contains { $0.kind == .verify } && !cell.plan.app.events.isEmpty
    return verifies && !handset.spec.hasLiveLog
      ? "Its 'verify' would not see the app's events, since this phone has no live log." : nil
  }
}
