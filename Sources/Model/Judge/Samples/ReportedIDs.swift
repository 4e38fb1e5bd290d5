import Basics
import Drivers
import Records

/// Works out which device an app's event is about, from the `id` or `address` that the app logs.
///
/// Android gives apps a device's address, which can be held against the roles'. iOS gives them a UUID for
/// each address, so a UUID that was logged for one identity cannot stand for the next. Any other id may be
/// the app's own name for a contact, and says nothing here. The runner and the judge both use this, so that
/// a trial waits for just the event that will count.
package struct ReportedIDs {
  package enum Standing: Sendable {
    /// Its id says nothing either way.
    case unknown
    /// It names an address of the rig's.
    case ours
    /// It is about an earlier time: an address that a role has given up, an advertisement that has since
    /// changed, or what the app remembers when it is launched.
    case earlier
    /// It names an address that the app had reported while the rig was silent.
    case stranger
    /// It seems to be about an earlier identity or another device. It answers nothing, but leaves no miss.
    case doubtful

    package var answers: Bool { self == .unknown || self == .ours }
  }

  private struct Report: Hashable {
    let event: String
    let id: String

    init(event: String, id: String) { (self.event, self.id) = (event, id) }

    init(like line: Event) { self.init(event: line.name, id: line.reportedID ?? "") }
  }

  /// A timeline keeps only about this many `on-air` events of a role, so later addresses are not known.
  private static let airingLimit = 200

  /// An app has said what it remembers within this time of its launch.
  private static let launchTime = TimeSpan.seconds(5)

  /// The addresses that the roles have had, in lower case.
  package var addresses: Set<String> { Set(firstAirings.keys) }
  /// The app's events that have been seen to carry one of those, now or in an earlier attempt.
  package private(set) var logsAddresses: Set<String>
  package var openLinks: Int { links.openLinks }
  /// When the first role began to start.
  package private(set) var firstStart: TimeSpan?
  private let precautions: Precautions?
  private let earlier: Set<String>
  /// The roles' UUIDs and other values, which an app may log as an id.
  private var roleValues: Set<String> = []
  /// By when each id had surely been logged.
  private var firstReports: [Report: TimeSpan] = [:]
  /// When each of the app's events came. The id is empty where the line has none.
  private var reports: [Report: LineTimes] = [:]
  /// The ends of the `start` and `rotate` steps, each with the end of the stimulus before it, and of the last one that
  /// changed what was on the air.
  private var advertChanges: [TimeSpan: (stimulus: TimeSpan, onAir: TimeSpan)] = [:]
  /// The ends of the `start` steps that added a new device to those that had played, and whether one of those was
  /// still on the air.
  private var newcomers: [TimeSpan: Bool] = [:]
  private var rolesOnAir: Set<String> = []
  /// When each address first came on the air.
  private var firstAirings: [String: TimeSpan] = [:]
  private var startedRoles: Set<String> = []
  private var last: (stimulus: TimeSpan, onAir: TimeSpan)?
  /// When the steps launched the app, or the system did.
  private var launches: [TimeSpan] = []
  private var isAppEnded = false
  private let meanings: [String: EventMeaning]
  private var airings = 0
  private var links = LinkHistory()
  /// A phone knows a bonded peer by one id, whatever its address.
  private var isBonded = false
  private var reusesAddress = false

  package init(_ timeline: Timeline) {
    (precautions, meanings) = (timeline.precautions, timeline.meanings)
    earlier = Set(precautions?.earlierIDs ?? [])
    logsAddresses = Set(precautions?.logsAddresses ?? [])
    let events = timeline.events
    for index in events.indices where events[index].lane != .app { note(events[index]) }
    for index in events.indices where events[index].lane == .app { note(events[index]) }
  }

  package mutating func note(_ event: Event) {
    let id = event.reportedID
    noteTime(of: event, id: id)
    if let id {
      let report = Report(event: event.name, id: id)
      firstReports[report] = min(firstReports[report] ?? .longest, event.latest)
      if isOurs(id) { logsAddresses.insert(event.name) }
    } else if event.stepKind == .start || event.stepKind == .rotate {
      if event.stepKind == .start { noteStart(event) }
      for field in event.fields { roleValues.insert(field.value.lowerCase) }
    } else if event.lane == .role {
      noteRole(event)
    }
  }

  private mutating func noteStart(_ step: Event) {
    let isSameDevice = step.fields["address"].map { roleValues.contains($0.lowerCase) } == true
    let roles = step.roles
    if firstStart != nil, !isSameDevice, startedRoles.isDisjoint(with: roles) {
      newcomers[step.at] = !rolesOnAir.subtracting(roles).isEmpty
    }
    firstStart = firstStart ?? step.at - step.bound
    startedRoles.formUnion(roles)
  }

  private mutating func noteTime(of event: Event, id: String?) {
    if event.lane == .app {
      reports[Report(event: event.name, id: id ?? ""), default: LineTimes()].add(event)
    } else if event.isStimulus {
      if event.stepKind == .start || event.stepKind == .rotate { advertChanges[event.at] = last }
      let changesAir = [.start, .rotate, .stop, .vanish].contains(event.stepKind)
      last = (event.at, changesAir ? event.at : last?.onAir ?? event.at)
    } else if let state = event.enteredState, state != .bluetoothOff {
      if isAppEnded, !state.endsApp { launches.append(event.at - event.bound) }
      isAppEnded = state.endsApp
    }
    if event.at > .zero, event.phoneKind == .launched || meaning(of: event) == .launched {
      launches.append(event.at)
    }
  }

  private func meaning(of event: Event) -> EventMeaning? {
    event.lane == .app ? meanings[event.name] ?? EventMeaning(rawValue: event.name) : nil
  }

  /// The times of the lines with the same name and id, from `start` on.
  func lines(like event: Event, from start: TimeSpan) -> ArraySlice<TimeSpan> {
    reports[Report(like: event)]?.from(start) ?? []
  }

  /// Whether the app was logging this line again and again when a step changed the advertisement. The next few
  /// may then be about packets from before, as on Android, which reports each one. So a line counts only once they
  /// have gone on coming for a while.
  package func wasAlreadyComing(_ event: Event, for measurement: Measurement) -> Bool {
    standingOfFirstLines(like: event, for: measurement) != nil
  }

  /// Nil unless they were already coming. A backlog may have the answer in it.
  private func standingOfFirstLines(like event: Event, for measurement: Measurement) -> Standing? {
    guard measurement.kind != .count, !measurement.namesRole, let stimulus = measurement.stimulus,
      let previous = advertChanges[stimulus.end], let times = reports[Report(like: event)]
    else { return nil }
    // Other steps may cause a line each, so it takes more lines to show a stream that has gone on through them.
    if times.wasComing(since: previous.stimulus, at: stimulus.opens, atLeast: 2)
      || times.wasComing(since: previous.onAir, at: stimulus.opens, atLeast: 5)
    {
      return .earlier
    }
    return times.hasBacklog(since: previous.onAir, at: stimulus.opens) ? .doubtful : nil
  }

  /// An app that logs this line whenever it is launched has done so once among these, if it was launched just before.
  func linesSinceLaunch(like event: Event) -> ArraySlice<TimeSpan> {
    guard precautions?.launchTalk.contains(event.name) == true, event.reportedID == nil,
      let launch = launches.filter({ $0 <= event.at && event.at - $0 < Self.launchTime }).min()
    else { return [] }
    return lines(like: event, from: launch)
  }

  private mutating func noteRole(_ event: Event) {
    links.note(event)
    switch event.roleKind {
    case .onAir:
      guard let address = event.fields["address"]?.lowerCase else { return }
      rolesOnAir.insert(event.source)
      firstAirings[address] = firstAirings[address] ?? event.at
      airings += 1
      reusesAddress = reusesAddress || earlier.contains(address)
    case .offAir: rolesOnAir.remove(event.source)
    case .paired, .encrypted: isBonded = true
    default: break
    }
  }

  package func standing(of event: Event, for measurement: Measurement) -> Standing {
    guard let precautions, precautions.policy != .ignored, event.lane == .app,
      let stimulus = measurement.stimulus,
      let firstStart, stimulus.end >= firstStart
    else { return .unknown }
    if let standing = standingOfFirstLines(like: event, for: measurement),
      lines(like: event, from: stimulus.opens).first.map({ event.at - $0 < LineTimes.reportDelay }) != false
    {
      return standing
    }
    if linesSinceLaunch(like: event).first == event.at { return .earlier }
    // A phone may hand an app the last link's value long after that link has ended.
    if meaning(of: event) == .value, event.at + event.bound >= stimulus.opens,
      links.sentNothing(during: stimulus.opens...(event.at + event.bound))
    {
      return .doubtful
    }
    if let standing = standing(ofRepeat: event, for: measurement, after: stimulus) { return standing }
    guard let id = event.reportedID, !measurement.asksForID else { return .unknown }
    let firstReport = firstReports[Report(like: event)] ?? event.latest
    let isRepeat = firstReport < stimulus.opens
    guard Self.isAddress(id) else {
      guard Self.isUUID(id), !precautions.keepsIDs, !isBonded, !roleValues.contains(id) else {
        return .unknown
      }
      let wasRetired = !stimulus.retired.isEmpty && isRepeat && firstReport >= firstStart
      let isOlder =
        earlier.contains(id) || (firstReport < firstStart && precautions.launchTalk.contains(event.name))
      return wasRetired || (isOlder && !reusesAddress) ? .doubtful : .unknown
    }
    // The first line of some other kind about an old address may well be an answer, as "lost" is.
    if isRepeat || meaning(of: event) == .detected,
      stimulus.retired.contains(where: { ShownValue.text(id, is: $0) == true })
    {
      return .earlier
    }
    if isOurs(id) { return .ours }
    if isBonded || airings >= Self.airingLimit { return .unknown }
    if earlier.contains(id), logsAddresses.contains(event.name) { return .earlier }
    guard logsAddresses.contains(event.name) else { return .unknown }
    return firstReport < firstStart ? .stranger : .doubtful
  }

  /// The role that was there first may be reported again at any time, and that is no answer to the start of another.
  /// Nil unless this may be such a line.
  private func standing(ofRepeat event: Event, for measurement: Measurement, after stimulus: Stimulus)
    -> Standing?
  {
    guard let hasRival = newcomers[stimulus.end], measurement.kind == .measure,
      meaning(of: event) == .detected,
      !measurement.namesRole, !measurement.asksForID,
      reports[Report(like: event)]?.came(after: firstStart ?? .zero, before: stimulus.opens) == true
        || firstReports[Report(like: event)].map({ $0 < stimulus.opens }) == true
    else { return nil }
    if let id = event.reportedID, namesOneDevice(id, besidesThoseFrom: stimulus.opens) { return .earlier }
    return hasRival || wasAlreadyComing(event, for: measurement) ? .doubtful : nil
  }

  /// A masked address may fit a new role too.
  private func namesOneDevice(_ id: String, besidesThoseFrom start: TimeSpan) -> Bool {
    guard id.hasPrefix("xx:") else {
      return Self.isAddress(id) || (Self.isUUID(id) && !roleValues.contains(id))
    }
    return !firstAirings.contains { $0.value >= start && ShownValue.text(id, is: $0.key) != false }
  }

  /// Whether the event names an address that is not the rig's, though the app has not been seen to log the rig's.
  package func mayBeStrangers(_ event: Event, for measurement: Measurement) -> Bool {
    guard let id = event.reportedID, Self.isAddress(id), let firstStart else { return false }
    return precautions?.policy != .ignored && !measurement.asksForID
      && standing(of: event, for: measurement) == .unknown
      && firstReports[Report(like: event)].map { $0 < firstStart } == true
  }

  /// The ids that the app logged only once a role had started.
  package var idsOfRoles: Set<String> {
    let start = firstStart ?? .longest
    let before = firstReports.compactMap { $0.value < start ? $0.key.id : nil }
    return Set(firstReports.keys.map(\.id).filter { Self.isUUID($0) || isOurs($0) }).subtracting(before)
  }

  package func isOurs(_ id: String) -> Bool {
    if firstAirings[id] != nil { return true }
    return id.hasPrefix("xx:") && firstAirings.keys.contains { ShownValue.text(id, is: $0) == true }
  }

  static func isAddress(_ id: String) -> Bool {
    id.utf8.count == 17 && id.utf8.count { $0 == UInt8(ascii: ":") } == 5
  }

  private static func isUUID(_ id: String) -> Bool { id.utf8.count == 36 && hexDigits(of: id)?.count == 32 }
}

extension Measurement {
  /// Its step says which id it wants, or does not want.
  var asksForID: Bool {
    partnerField != nil
      || ["id", "address"].contains { field in
        match[field] ?? exclude[field] != nil || partialMatches.contains { $0.field == field }
      }
  }
}

extension Event {
  /// It had happened by then, however far off its stamp is.
  var latest: TimeSpan { min(at + bound, arrived ?? .longest) }

  /// For the event that says so.
  package var enteredState: PhoneState? {
    phoneKind == .state ? fields["state"].flatMap(PhoneState.init) : nil
  }

  /// The phone has entered a state in which the app is ended, or Bluetooth is off.
  package var stopsAppOrRadio: Bool { enteredState.map { $0.endsApp || !$0.hasBluetooth } == true }
}
