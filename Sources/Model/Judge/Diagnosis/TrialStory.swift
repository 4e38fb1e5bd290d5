import Basics
import Records

/// What one timeline shows of the app's progress, in the order of time. A `repeat` may break thousands of
/// samples, so each finds its few events by a search.
struct TrialStory {
  /// One connection of a role. Each time is that of the first such event.
  struct Link {
    let role: String
    let start: TimeSpan
    var discovered: TimeSpan?
    /// A read or a write.
    var used: TimeSpan?
    var subscribed: TimeSpan?
    /// The last ATT error or failed pairing. Earlier ones are often just the way to pairing.
    var trouble: Event?
    var end: Event?
  }

  /// The role events that tell of progress, by their stored names.
  private enum Name: String {
    case connected, disconnected, read, written, subscribed, heard
    case onAir = "on-air"
    case pairingFailed = "pairing-failed"
    case scanRequest = "scan-request"
    case serviceDiscovery = "service-discovery"
    case attError = "att-error"
  }

  /// Plans name the app's events as they like. One whose name has one of these is not taken for a detection.
  private static let otherNews = [
    "disconnect", "exit", "left", "lost", "launch", "start", "stop", "restor", "time", "error", "fail",
    "state",
    "power", "ready", "alive", "beat",
  ]
  /// What marks a line of the OS as a complaint.
  private static let complaints = [
    "too frequently", "permission", "denied", "not allowed", "anr in", "killing", "fail", "cannot",
  ]

  private(set) var links: [Link] = []
  private(set) var advertisers: Set<String> = []
  /// App events that show it noticing a peer, and a scanning role hearing somebody.
  private(set) var detections: [Event] = []
  private(set) var scanRequests: [Event] = []
  private(set) var appLines: [Event] = []
  private(set) var systemComplaints: [Event] = []
  private(set) var lifecycle: [Event] = []
  private(set) var named: [EventName: [Event]] = [:]
  /// From here on, the timeline leaves out some events of links.
  private(set) var cutShortAt: TimeSpan?

  init(_ timeline: Timeline) {
    var open: [[String?]: Int] = [:]
    for event in timeline.events.sorted(by: { $0.at < $1.at }) {
      if let name = event.planName, !event.isFromOwnRole { named[name, default: []].append(event) }
      switch (event.lane, event.phoneKind) {
      case (.role, _): add(roleEvent: event, open: &open)
      case (.app, _):
        if !Self.otherNews.contains(where: { event.name.contains($0) }) { detections.append(event) }
      case (_, .log): appLines.append(event)
      case (_, .system):
        let text = event.text?.lowercased() ?? ""
        if Self.complaints.contains(where: { text.contains($0) }) { systemComplaints.append(event) }
      case (_, .crashed), (_, .launched), (_, .restarted), (_, .exited): lifecycle.append(event)
      default: break
      }
    }
  }

  private mutating func add(roleEvent event: Event, open: inout [[String?]: Int]) {
    let key = [event.source, event.fields["peer"]]
    let name = Name(rawValue: event.name)
    switch name {
    case .onAir: advertisers.insert(event.source)
    case .scanRequest: scanRequests.append(event)
    case .heard: if !event.isFromOwnRole { detections.append(event) }
    case .connected:
      open[key] = links.count
      links.append(Link(role: event.source, start: event.at))
    case nil:
      let kinds = [Name.connected, .disconnected, .subscribed, .serviceDiscovery]
      if event.roleKind == .note, kinds.contains(where: { event.text?.contains("'\($0.rawValue)'") == true })
      {
        cutShortAt = cutShortAt ?? event.at
      }
    default: break
    }
    guard let index = open[key] else { return }
    switch name {
    case .serviceDiscovery: links[index].discovered = links[index].discovered ?? event.at
    case .read, .written: links[index].used = links[index].used ?? event.at
    case .subscribed: links[index].subscribed = links[index].subscribed ?? event.at
    case .attError, .pairingFailed: links[index].trouble = event
    case .disconnected: (links[index].end, open[key]) = (event, nil)
    default: break
    }
  }

  /// The links of a role, or of any, that began by `time`, newest first. Only the last few are looked at.
  func links(of role: String?, begunBy time: TimeSpan) -> [Link] {
    links[..<links.firstIndexOfTail { $0.start > time }].suffix(16).reversed().filter {
      $0.role == role ?? $0.role
    }
  }
}

extension [Event] {
  /// They must be in the order of their times.
  func during(_ window: ClosedRange<TimeSpan>) -> ArraySlice<Event> {
    self[firstIndexOfTail { $0.at >= window.lowerBound }..<firstIndexOfTail { $0.at > window.upperBound }]
  }

  func last(by time: TimeSpan) -> Event? { self[..<firstIndexOfTail { $0.at > time }].last }
}
