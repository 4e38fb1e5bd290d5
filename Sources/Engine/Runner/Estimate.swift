import Basics
import Drivers
import EventLoop
import Plans
import Records
import Rigs

/// How long cells take on a real phone, from their plan and from what their driver's commands cost.
package struct Estimate: Equatable, Sendable {
  /// If each event comes at half of its limit, or with no limit at a quarter of its timeout.
  package var typical = TimeSpan.zero
  /// If every wait times out, with no rig fault.
  package var longest = TimeSpan.zero

  package init() {}

  package init(_ cells: [Cell]) {
    for cell in cells where cell.skipReason == nil {
      let whole = Estimate(trialOf: cell) * cell.trials
      add(whole.typical, atMost: whole.longest)
    }
  }

  package init(trialOf cell: Cell) {
    let pace = cell.pace
    // To restart the app, enter its state, and drain its log.
    let restart = cell.scenario.restartsApp ? pace.restart : .zero
    add(
      entering: cell.scenario.state, at: pace, after: restart + pace.log, least: (.seconds(5), .seconds(15)))
    add(cell.scenario.rest)
    if cell.scenario.restartsApp { add(cell.scenario.startup) }
    for step in cell.scenario.steps {
      switch step {
      case .wait(let range): add(range)
      // Between 20 and 2 kB a second.
      case .send(_, let value): add(.microseconds(50) * value.count, atMost: .microseconds(500) * value.count)
      case .phone(let state): add(entering: state, at: pace, least: (.seconds(2), .seconds(10)))
      case .ask: add(.seconds(15), atMost: .seconds(60))
      case .exec(_, let timeout): add(min(timeout, .seconds(1)), atMost: min(timeout, .seconds(10)))
      case .probe(let step): add(step.probe, rule: cell.questions.first { $0.name == step.probe.name }?.rule)
      case .start, .act, .mark, .tell, .notify: break
      }
    }
  }

  static func * (estimate: Estimate, count: Int) -> Estimate {
    var total = Estimate()
    total.add(estimate.typical * count, atMost: estimate.longest * count)
    return total
  }

  /// Commands vary, and some are repeated, so the worst case allows them twice their time.
  private mutating func add(
    entering state: PhoneState, at pace: PhonePace, after others: TimeSpan = .zero,
    least: (usual: TimeSpan, most: TimeSpan)
  ) {
    let commands = others + (pace.states[state] ?? .zero) + pace.check
    add(max(least.usual, commands), atMost: max(least.most, commands * 2))
    if state == .rebooted { add(.minutes(1), atMost: .minutes(6)) }
  }

  private mutating func add(_ probe: Probe, rule: Rule?) {
    if probe.kind == .verify { return add(.seconds(1), atMost: .seconds(10)) }
    let runsOut = probe.kind == .count || probe.kind == .battery || rule?.never == true || rule?.known != nil
    add(runsOut ? probe.length : rule?.within.map { $0 / 2 } ?? probe.length / 4, atMost: probe.length)
  }

  private mutating func add(_ range: ClosedRange<TimeSpan>) {
    add((range.lowerBound + range.upperBound) / 2, atMost: range.upperBound)
  }

  private mutating func add(_ usual: TimeSpan, atMost most: TimeSpan) {
    typical += usual
    longest += most
  }
}

extension [Cell] {
  /// With the pace of each cell's phone: as measured if it has been opened, and otherwise as is usual.
  @Loop package func paced(on rig: WiredRig) -> [Cell] {
    let paces = Dictionary(rig.handsets.map { ($0.spec.name, $0.phone.pace) }) { first, _ in first }
    return map { cell in
      var cell = cell
      cell.pace = paces[cell.phone] ?? cell.pace
      return cell
    }
  }
}
