import Basics
import Plans
import Records

/// Builds one timeline in bounded memory. It keeps every event that a measurement could use, and only the
/// first few hundred of each other kind.
package struct Recorder {
  private static let measuredLimit = 50_000
  private static let otherLimit = 200
  /// A phone may start and stop its scan every few seconds.
  private static let osLimit = 5000
  /// Up to this many events of one kind are each kept as they came.
  private static let unfoldedLimit = 1000
  /// Of the fields of one kind, which a long line or a long write can make large.
  private static let mebibyteLimit = 64

  package var timeline: Timeline
  private let measured: Set<EventName>
  /// A `verify` program may look at anything.
  private let keepsAll: Bool
  /// By kind, its place in `totals`.
  private var kinds: [EventName: Int] = [:]
  /// How many of a kind have come, and the bytes of their fields.
  private var totals: [(count: Int, size: Int)] = []
  private var folder: LineFolder
  /// Its place in the timeline, if the app has not been launched since.
  private var lastCrash: Int?
  /// Each passing identifier with a name that it has been given.
  private var namings: Set<[String]> = []

  package init(_ timeline: Timeline) {
    self.timeline = timeline
    // Enough for a short trial, so that neither has to grow.
    self.timeline.events.reserveCapacity(32)
    kinds.reserveCapacity(24)
    folder = LineFolder(timeline.measurements)
    // In a pair, each phone's lines are the other's `partner` events.
    let asked = timeline.measurements.compactMap(\.event)
    let partners = asked.filter(\.isPartners)
    measured = Set(asked + partners.map { EventName(source: "app", name: $0.name) })
    keepsAll = timeline.measurements.contains { $0.kind == .verify }
  }

  /// Says whether it was kept.
  @discardableResult
  package mutating func add(_ event: Event) -> Bool {
    if event.lane == .phone, isKnownCrash(event) { return false }
    let isNamed = event.planName != nil
    let kind = EventName(source: isNamed ? event.source : "." + event.lane.rawValue, name: event.name)
    let place = kinds[kind] ?? totals.count
    if place == totals.count {
      kinds[kind] = place
      totals.append((0, 0))
    }
    let count = totals[place].count + 1
    if count > Self.unfoldedLimit, folder.fold(event, into: &timeline) { return false }
    if !keepsAll, timeline.peers != nil, !measured.contains(kind), isNewNaming(event) {
      timeline.events.append(event)
      return true
    }
    let matters =
      isNamed
      ? keepsAll || measured.contains(kind) || event.programHold != nil
      : event.lane == .step || event.lostLine != nil
    totals[place].count = count
    let lesserLimit = event.lane == .os ? Self.osLimit : Self.otherLimit
    let limit = matters ? Self.measuredLimit : lesserLimit
    if matters, count <= limit {
      totals[place].size += event.fields.reduce(0) { $0 + $1.value.utf8.count }
      guard totals[place].size <= Self.mebibyteLimit << 20 else {
        overflow(by: event, of: "\(Self.mebibyteLimit) MiB of")
        return false
      }
    }
    if count <= limit {
      timeline.events.append(event)
    } else if count == limit + 1, matters {
      overflow(by: event, of: "\(limit)")
    } else if count == limit + 1 {
      timeline.events.append(Event(omitting: event))
    }
    return count <= limit
  }

  /// The app's last words and the system's report tell of one crash. The one with a text is kept.
  private mutating func isKnownCrash(_ event: Event) -> Bool {
    if event.phoneKind == .launched || event.phoneKind == .restarted { lastCrash = nil }
    guard event.phoneKind == .crashed else { return false }
    guard let index = lastCrash, timeline.events.indices.contains(index),
      timeline.events[index].phoneKind == .crashed,
      (event.at - timeline.events[index].at).magnitude < .seconds(2)
    else {
      lastCrash = timeline.events.count
      return false
    }
    if timeline.events[index].text == nil { timeline.events[index] = event }
    return true
  }

  /// However late it comes, such a line decides whom others are about.
  private mutating func isNewNaming(_ event: Event) -> Bool {
    guard let name = timeline.peers?.names?.value(in: event), let id = event.passingID else { return false }
    return namings.count < Self.measuredLimit && namings.insert([id, name]).inserted
  }

  private mutating func overflow(by event: Event, of amount: String) {
    let cause = "more than \(amount) '\(event.name)' events came in one trial"
    add(Fault(part: event.lane == .role ? .dongle : .log, since: event.at, cause: cause))
  }

  package mutating func add(_ fault: Fault) {
    let isNews = !timeline.faults.contains { $0.part == fault.part && $0.since <= fault.since }
    if isNews { timeline.faults.append(fault) }
  }

  /// Moves time zero later by `offset`.
  package mutating func shift(by offset: TimeSpan) {
    timeline.start = timeline.start + offset
    for index in timeline.events.indices {
      timeline.events[index].at -= offset
      timeline.events[index].arrived? -= offset
    }
    for index in timeline.faults.indices {
      timeline.faults[index].since -= offset
      timeline.faults[index].at -= offset
    }
  }
}
