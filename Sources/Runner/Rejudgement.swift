import Basics
import Judge
import Phones
import Plans
import Records

/// A stored run's timelines, held against other expectations or filled from a log pulled afterwards.
package struct Rejudgement {
  private let run: RunRecord
  private let planned: [Cell]
  private var attempts: [[Attempt]]
  private var imported: Set<Int> = []

  /// Refuses plans that ask what the stored timelines cannot answer.
  package init(_ run: RunRecord, plans: [Plan], attempts load: (_ position: Int) throws -> [Attempt]) throws {
    self.run = run
    attempts = try run.cells.indices.map { try run.whole(load($0), at: $0) }
    planned = try zip(run.cells, attempts).map { stored, attempts in
      guard let plan = plans.first(where: { $0.name == stored.key.plan }),
        let scenario = plan.scenarios.first(where: {
          $0.name == stored.key.scenario && $0.matrix == stored.key.matrix
        })
      else {
        throw InputError(
          "the plan \(stored.key.plan.quoted) no longer has \(stored.key.row.quoted), which run \(run.id) has"
        )
      }
      let phone = run.phones.first { $0.name == stored.key.phone }.flatMap { PhoneDetails($0.facts) }
      var cell = Cell(
        plan: plan, scenario: scenario, phone: stored.key.phone, details: phone, trials: stored.plannedTrials)
      cell.skipReason = stored.verdict == .skipped ? stored.reason : nil
      if let recorded = attempts.first?.timeline.probes { try Self.check(cell, against: recorded) }
      return cell
    }
  }

  private static func check(_ cell: Cell, against recorded: [Probe]) throws(InputError) {
    let asked = cell.scenario.probes.map(\.probe)
    let place = "\(cell.scenario.location): \(cell.key.row.quoted)"
    guard asked.elementsEqual(recorded, by: { ($0.kind, $0.name, $0.event) == ($1.kind, $1.name, $1.event) })
    else {
      throw InputError("\(place) measures other things than it did in the run; only expectations can change")
    }
    guard zip(cell.scenario.probes, recorded).allSatisfy({ $1.stimulus == nil || $0.matches(as: $1) }) else {
      throw InputError("\(place) has another 'match' than it had in the run; only expectations can change")
    }
    for (now, then) in zip(asked, recorded) where now.kind != .precondition {
      let rule = cell.questions.first { $0.name == now.name }?.rule
      let needed =
        rule?.never == true || now.kind == .count ? now.length : rule?.within ?? rule?.notBefore ?? .zero
      guard needed > then.length || (now.kind == .count && needed != then.length) else { continue }
      throw InputError(
        "\(place) watched \(now.name.quoted) for \(then.length) in the run, so it cannot be judged over \(needed)"
      )
    }
  }

  package var cells: [CellRecord] {
    var ledger = Ledger(planned)
    for (position, attempts) in attempts.enumerated() { ledger.replay(attempts, at: position) }
    return ledger.records
  }

  package var changedAttempts: [Int: [Attempt]] { imported.reduce(into: [:]) { $0[$1] = attempts[$1] } }

  /// Stored events came from the patterns of their day, and only a log can be matched again.
  package var warnings: [String] {
    let isStale = attempts.indices.contains { position in
      !imported.contains(position)
        && attempts[position].contains { attempt in
          attempt.timeline.events.contains { event in
            guard event.lane == .app, let text = event.text, !text.hasSuffix("…") else { return false }
            return
              (try? planned[position].plan.app.events.first { $0.name == event.name }?.pattern.search(text))
              == nil
          }
        }
    }
    return isStale
      ? ["The patterns have changed, but without --log the events stay as they were recorded."] : []
  }

  /// Replaces the app's events on one phone with those of the file. Gives the reader's warnings.
  package mutating func read(log path: String, of name: String, zone: LogZone) throws -> [String] {
    guard let phone = run.phones.first(where: { $0.name == name }) else {
      throw InputError(
        "run \(run.id) has no phone \(name.quoted)\(name.suggestion(from: run.phones.map(\.name)))")
    }
    var warnings: [String] = []
    for plan in planned.map(\.plan.name).uniqued {
      let positions = planned.indices.filter { planned[$0].phone == name && planned[$0].plan.name == plan }
      guard let app = positions.first.map({ planned[$0].plan.app }) else { continue }
      var windows = positions.flatMap { position in
        attempts[position].enumerated().map { Window(position, $0, $1.timeline) }
      }
      windows.sort { $0.span.lowerBound < $1.span.lowerBound }
      guard let first = windows.first?.span.lowerBound, let last = windows.last?.span.upperBound else {
        continue
      }
      var matcher = LineMatcher(app: app)
      let summary = try LogImport.read(
        path: path, app: app.id, process: phone.facts["app-process"], clock: ClockRecord.readings(of: phone),
        zone: zone, near: first
      ) { line in
        for index in windows.indices(near: line) { windows[index].add(line, with: &matcher) }
      }
      guard summary.covers.overlaps(first...last) else {
        let covered = "\(summary.covers.lowerBound.iso8601) to \(summary.covers.upperBound.iso8601)"
        throw InputError(
          "\(path.printable) covers \(covered), but the trials ran from \(first.iso8601) to \(last.iso8601); is it the right log, and --zone right?"
        )
      }
      for window in windows {
        attempts[window.position][window.index].timeline = window.timeline(covered: summary.covers)
      }
      imported.formUnion(positions)
      warnings += summary.warnings
    }
    return warnings.uniqued
  }
}

/// One attempt's share of a pulled log.
private struct Window {
  let position: Int
  let index: Int
  let span: ClosedRange<UnixTime>
  private var recorder: Recorder

  init(_ position: Int, _ index: Int, _ stored: Timeline) {
    self.position = position
    self.index = index
    var timeline = stored
    timeline.events.removeAll {
      $0.lane == .app || ($0.lane == .phone && ["log", "redacted"].contains($0.name))
    }
    timeline.awaitsLog = false
    let end = (stored.probes.compactMap(\.deadline) + [.zero]).max() ?? .zero
    let lastStep = timeline.events.filter { $0.lane != .phone }.map(\.at).max() ?? .zero
    // A tethered trial went on as soon as it had its event, and the next trial's lines are not its own.
    span =
      stored
      .start...(stored.start
      + max(.zero, stored.awaitsLog ? end : min(end, stored.logCompleteUntil ?? lastStep)))
    recorder = Recorder(timeline)
  }

  mutating func add(_ line: ImportedLine, with matcher: inout LineMatcher) {
    let at = line.at - span.lowerBound
    do {
      for event in try matcher.events(
        message: line.message, process: line.process, isApp: line.isApp, at: at, bound: line.bound)
      {
        recorder.add(event)
      }
    } catch {
      recorder.add(Fault(part: .log, since: at - line.bound, cause: error.description))
    }
  }

  /// A file proves silence only between its first line and its last.
  func timeline(covered: ClosedRange<UnixTime>) -> Timeline {
    var timeline = recorder.timeline
    let watched =
      timeline.probes.compactMap(\.deadline).max().map { span.upperBound < span.lowerBound + $0 } == true
    timeline.logCompleteUntil =
      (watched ? min(covered.upperBound, span.upperBound) : covered.upperBound) - timeline.start
    let firstAppProbe = timeline.probes.first { $0.event?.isApp == true }?.stimulus?.opens ?? .zero
    let begins = covered.lowerBound - timeline.start
    // A file that holds nothing but events starts with its first one, which is no gap.
    let beginsWithEvent = timeline.events.contains { $0.lane == .app && $0.at - $0.bound <= begins }
    if begins > firstAppProbe, !beginsWithEvent {
      timeline.faults.append(
        Fault(part: .log, since: .zero, cause: "the pulled log begins after this trial did"))
    }
    return timeline
  }
}

extension ProbeStep {
  fileprivate func matches(as recorded: Probe) -> Bool {
    matches.count == recorded.match.count + recorded.exclude.count
      && matches.allSatisfy { match in
        guard let then = (match.isNegated ? recorded.exclude : recorded.match)[match.field] else {
          return false
        }
        if case .literal(let now) = match.value { return sameValue(now, then) }
        return true
      }
  }
}

extension [Window] {
  /// The windows that the line may belong to. They are sorted, and do not overlap.
  fileprivate func indices(near line: ImportedLine) -> [Int] {
    var (low, high) = (0, count)
    while low < high {
      let middle = (low + high) / 2
      if self[middle].span.upperBound < line.at - line.bound { low = middle + 1 } else { high = middle }
    }
    return (low..<count).prefix { self[$0].span.lowerBound <= line.at + line.bound }.map(\.self)
  }
}

extension PhoneDetails {
  package init?(_ facts: Facts) {
    guard let platform = facts["platform"].flatMap(Platform.init), let os = facts["os"],
      let model = facts["model"]
    else { return nil }
    self.init(platform: platform, os: os, model: model, appBuild: facts["app-build"])
  }
}
