import Basics
import PhoneLogs
import Records

/// One attempt's share of a pulled log.
struct PulledLogSlice {
  let position: Int
  let index: Int
  let span: ClosedRange<UnixTime>
  private var recorder: Recorder
  /// The steps are known to have gone on until then.
  private let stepsEnd: TimeSpan

  init(_ position: Int, _ index: Int, _ stored: Timeline) {
    self.position = position
    self.index = index
    var timeline = stored
    timeline.events.removeAll {
      $0.lane == .app || $0.lostLine != nil || [.log, .screen].contains($0.phoneKind)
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
    // A step that has no answer waits until its deadline, as does each for the app with no live log.
    let waits = stored.probes.filter { $0.kind == .count || !stored.events.contains(where: $0.accepts) }
    stepsEnd = waits.filter { $0.kind != .verify && $0.stimulus?.hadPeer == true }.compactMap(\.deadline)
      .reduce(lastStep, max)
  }

  mutating func add(_ line: DamagedLine, with matcher: LineMatcher) {
    guard line.between.overlaps(span) else { return }
    let (from, until) = (line.between.lowerBound - span.lowerBound, line.between.upperBound - span.lowerBound)
    for event in matcher.events(lost: .damaged, line.text, between: from...until) { recorder.add(event) }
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
  func timeline(covered: ClosedRange<UnixTime>, rules: [Rule]) -> Timeline {
    var timeline = recorder.timeline
    let watched =
      timeline.probes.compactMap(\.deadline).max().map { span.upperBound < span.lowerBound + $0 } == true
    timeline.logCompleteUntil =
      (watched ? min(covered.upperBound, span.upperBound) : covered.upperBound) - timeline.start
    if let departure = timeline.departure(by: stepsEnd) { timeline.faults.append(departure) }
    let firstAppProbe = timeline.probes.first { $0.event?.isApp == true }?.stimulus?.opens ?? .zero
    let begins = covered.lowerBound - timeline.start
    // A file that holds nothing but events starts with its first one, which is no gap. One that has lost
    // its start may look the same, so that is believed only where an earlier event would change nothing.
    let beginsWithEvent = timeline.events.contains { $0.lane == .app && $0.at - $0.bound <= begins }
    let isHarmless = rules.allSatisfy { rule in
      rule.notBefore == nil && rule.within.map { begins - firstAppProbe <= $0 } == true
    }
    if begins > firstAppProbe, !(beginsWithEvent && isHarmless) {
      timeline.faults.append(
        Fault(part: .log, since: .zero, cause: "the pulled log begins after this trial did"))
    }
    return timeline
  }
}

extension [PulledLogSlice] {
  /// The windows that the line may belong to. They are sorted, and do not overlap.
  func indices(near line: ImportedLine) -> [Int] {
    var (low, high) = (0, count)
    while low < high {
      let middle = (low + high) / 2
      if self[middle].span.upperBound < line.at - line.bound { low = middle + 1 } else { high = middle }
    }
    return (low..<count).prefix { self[$0].span.lowerBound <= line.at + line.bound }.map(\.self)
  }
}
