import Basics
import Records

/// One timeline, arranged for judging. A `repeat` may make thousands of measurements, so each one finds its few
/// events by name and time, and none reads the whole timeline.
final class Evidence {
  /// An event, and its place in the timeline.
  typealias Entry = (id: Int, event: Event)

  let timeline: Timeline
  /// Recorded and derived.
  private(set) lazy var faults = timeline.allFaults(under: rules)
  let ids: ReportedIDs
  let ties: PeerTies
  /// The app's crashes, launches and restarts, earliest first.
  private lazy var lifecycle = timeline.lifecycle
  private let rules: [Rule]
  private let named: [EventName: EventList]
  /// By the app's event, the lines that could not be used.
  private let lost: [String: EventList]
  /// For each event that has answered a measurement, when that measurement's stimulus began.
  private var answered: [Int: TimeSpan] = [:]
  /// By `Measurement.repeatKey`, the events that have answered such a measurement.
  private var taken: [Measurement.RepeatKey: Set<Int>] = [:]

  init(_ timeline: Timeline, rules: [Rule]) {
    (self.timeline, self.rules) = (timeline, rules)
    ids = ReportedIDs(timeline)
    ties = timeline.peers.map { PeerTies($0, events: timeline.events) } ?? PeerTies(Peers())
    var named: [EventName: [Entry]] = [:]
    var lost: [String: [Entry]] = [:]
    for (id, event) in timeline.events.enumerated() {
      if let name = event.planName { named[name, default: []].append((id, event)) }
      if event.lostLine != nil, let name = event.fields["event"] {
        lost[name, default: []].append((id, event))
      }
    }
    self.named = named.mapValues(EventList.init)
    self.lost = lost.mapValues(EventList.init)
  }

  func hasAny(_ name: EventName) -> Bool { named[name] != nil }

  /// The events with the measurement's name from about its time, earliest first.
  func candidates(for measurement: Measurement) -> ArraySlice<Entry> {
    measurement.event.flatMap { named[$0]?.near(measurement) } ?? []
  }

  /// The events that answer the measurement, earliest first.
  func answers(to measurement: Measurement) -> LazyFilterSequence<ArraySlice<Entry>> {
    let taken = taken.isEmpty ? [] : taken[measurement.repeatKey] ?? []
    return candidates(for: measurement).lazy.filter { [self] in
      !taken.contains($0.id) && measurement.accepts($0.event)
        && !belongsToEarlierStimulus($0, than: measurement)
        && ids.standing(of: $0.event, for: measurement).answers
        && ties.allows($0.event, for: measurement, about: timeline.peers?.partners.first)
    }
  }

  /// The lines that an earlier measurement has taken, though their bounds reach into this one.
  func contestedLines(for measurement: Measurement) -> [Event] {
    guard let opens = measurement.stimulus?.opens else { return [] }
    return candidates(for: measurement).prefix { $0.event.at <= opens }.filter {
      measurement.accepts($0.event) && belongsToEarlierStimulus($0, than: measurement)
    }.map(\.event)
  }

  /// The lines that would answer a measurement about the partner, were they known to be about it. Earliest first.
  func untiedLines(for measurement: Measurement) -> [Event] {
    guard let field = measurement.partnerField else { return [] }
    return candidates(for: measurement).map(\.event).filter {
      measurement.accepts($0) && ties.tie(of: $0.fields[field]) == .untied
    }
  }

  /// An event that would answer the measurement, but for an id that is probably not the role's.
  func doubtfulReport(for measurement: Measurement) -> Event? {
    candidates(for: measurement).first {
      measurement.accepts($0.event) && ids.standing(of: $0.event, for: measurement) == .doubtful
    }?.event
  }

  /// Includes every event of that name which may have come in the span.
  func events(_ name: EventName, around span: ClosedRange<TimeSpan>) -> [Event] {
    named[name]?.near(from: span.lowerBound, until: span.upperBound).map(\.event) ?? []
  }

  func widestBound(of measurement: Measurement) -> TimeSpan {
    measurement.event.flatMap { named[$0]?.widestBound } ?? .zero
  }

  /// Lines from about the measurement's time that could not be used, and may have been its event. Earliest first.
  func lostLines(near measurement: Measurement) -> [Event] {
    (measurement.event.flatMap { $0.isApp ? lost[$0.name]?.near(measurement) : nil } ?? []).map(\.event)
  }

  /// The times of the lines before `end` that might have answered, had the phone not hidden a part. Earliest first.
  func blindings(of measurement: Measurement, before end: TimeSpan? = nil) -> [TimeSpan] {
    func isInTime(_ line: Event) -> Bool { end.map { line.at < $0 } != false }
    let readable = candidates(for: measurement).prefix { measurement.testsFields && isInTime($0.event) }
    return (lostLines(near: measurement).filter(isInTime) + readable.map(\.event))
      .filter(measurement.isBlinded).map(\.at).sorted()
  }

  func stalls(touching span: ClosedRange<TimeSpan>) -> ArraySlice<ClosedRange<TimeSpan>> {
    let start = timeline.stalls.firstIndexOfTail { $0.upperBound >= span.lowerBound }
    return timeline.stalls[start...].prefix { $0.lowerBound <= span.upperBound }
  }

  /// A crash that left the app dead for some of this time: one within it, or an earlier one with no launch since.
  func crash(during span: ClosedRange<TimeSpan>) -> Event? {
    let next = lifecycle.firstIndexOfTail { $0.lifecycleTime >= span.lowerBound }
    return lifecycle[max(0, next - 1)...].prefix { $0.at <= span.upperBound }.first {
      $0.phoneKind == .crashed
    }
  }

  /// Call it for each measurement in turn, once that has its sample. Gives the answers' places in the timeline.
  @discardableResult
  func markAnswers(of measurement: Measurement) -> [Int] {
    guard let opens = measurement.stimulus?.opens else { return [] }
    var ids: [Int] = []
    for answer in answers(to: measurement) {
      ids.append(answer.id)
      if measurement.kind != .count { break }
    }
    for id in ids where answered[id] == nil { answered[id] = opens }
    if measurement.kind != .count { taken[measurement.repeatKey, default: []].formUnion(ids) }
    return ids
  }

  /// A line's bound may reach past the next stimulus, or into the next count. Having answered one, it does not
  /// answer that one too.
  private func belongsToEarlierStimulus(_ entry: Entry, than measurement: Measurement) -> Bool {
    guard let earlier = answered[entry.id], let opens = measurement.stimulus?.opens else { return false }
    return earlier < opens && entry.event.at <= opens
  }
}

extension Event {
  /// A restart counts from its beginning, since the app may crash before the command has returned.
  var lifecycleTime: TimeSpan { phoneKind == .restarted ? at - bound : at }
}

/// Events in the order of their times.
private struct EventList {
  private let entries: [Evidence.Entry]
  let widestBound: TimeSpan

  init(_ unsorted: [Evidence.Entry]) {
    let isSorted = unsorted.indices.dropFirst().allSatisfy {
      unsorted[$0 - 1].event.at <= unsorted[$0].event.at
    }
    entries = isSorted ? unsorted : unsorted.sorted { ($0.event.at, $0.id) < ($1.event.at, $1.id) }
    widestBound = unsorted.map(\.event.bound).max() ?? .zero
  }

  /// Includes every event that may have come while the measurement was looking.
  func near(_ measurement: Measurement) -> ArraySlice<Evidence.Entry> {
    guard let opens = measurement.stimulus?.opens, let deadline = measurement.deadline else { return [] }
    return near(from: opens, until: deadline)
  }

  func near(from opens: TimeSpan, until deadline: TimeSpan) -> ArraySlice<Evidence.Entry> {
    let start = entries.firstIndexOfTail { $0.event.at + widestBound >= opens }
    return entries[start..<max(start, entries.firstIndexOfTail { $0.event.at > deadline })]
  }
}

extension Array {
  /// A binary search. `isInTail` must be false up to some element, and true from there on.
  package func firstIndexOfTail(where isInTail: (Element) -> Bool) -> Int {
    var (low, high) = (0, count)
    while low < high {
      let middle = (low + high) / 2
      if isInTail(self[middle]) { high = middle } else { low = middle + 1 }
    }
    return low
  }
}

extension Timeline {
  /// The measurements that count events, or have no answer. Their results depend on the rig having been able to hear one.
  package var silences: [Measurement] { measurements.filter { $0.kind == .count } + unanswered }

  /// Whether one of those was reached.
  package var restsOnSilence: Bool { silences.contains { $0.stimulus != nil } }

  /// For each measurement, the first event that answers it.
  package var answers: [Event?] {
    let evidence = Evidence(self, rules: [])
    return measurements.map { evidence.markAnswers(of: $0).first.map { events[$0] } }
  }

  /// The same as `answers.first`.
  package var answerToFirstMeasurement: Event? {
    measurements.first.flatMap { Evidence(self, rules: []).answers(to: $0).first?.event }
  }

  /// The measurements that no event answers.
  package var unanswered: [Measurement] { zip(measurements, answers).filter { $1 == nil }.map(\.0) }
}
