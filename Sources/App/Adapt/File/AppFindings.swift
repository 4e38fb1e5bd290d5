import Basics
import Patterns
import PhoneLogs

/// One key of the app file, with the comments above it.
struct Setting: Sendable {
  let key: String
  /// As YAML.
  let value: String
  var remark: String?
  /// What could not be found out. It is marked TODO.
  var doubt: String?
}

/// What the visits to one phone show about the app, as the settings of an app file.
///
/// What was not seen is switched off and marked, so that its rows are skipped until a person has looked.
/// Left at the plans' defaults, they would fail a correct app.
struct AppFindings: Sendable {
  let app: String
  let phone: String
  let details: PhoneDetails
  private(set) var vars: [Setting] = []
  private(set) var events: [Setting] = []
  /// More lines that only the peer caused.
  private(set) var otherLines: [Proposal] = []
  private(set) var isDetected = false

  private let contacts: [Visit]

  init(_ visits: [Visit], of peer: CopiedPeer, app: String, phone: String, details: PhoneDetails) {
    (self.app, self.phone, self.details) = (app, phone, details)
    contacts = visits.filter { $0.kind == .contact }
    let finder = PatternFinder(visits, name: peer.name, service: peer.service?.description)
    let isSilent = visits.allSatisfy(\.lines.isEmpty)
    let detected = finder.detected
    addDetection(detected, isSilent: isSilent)
    addLinks()
    let identity = always(\.read).lazy.compactMap { name -> (token: Bytes, proposal: Proposal)? in
      guard let token = peer.characteristics.first(where: { $0.name == name })?.recorded.value else {
        return nil
      }
      return finder.identified(by: token).map { (token, $0) }
    }.first
    if let identity {
      let doubt =
        "The app logs this value of the table. If it does so for strangers too, set identifies-contacts to false."
      vars.append(Setting(key: "contact-id", value: identity.token.hex.singleQuoted, doubt: doubt))
    } else {
      switchOff(
        "identifies-contacts",
        "The app logged no value of the table in hex. Set contact-id if it names a peer otherwise.")
    }
    let (value, disconnected) = (finder.value, finder.disconnected)
    add(
      "identified", identity?.proposal,
      else: "No line held a value of the table. Capture the peer's id as (?<id>...).")
    add("value", value, else: "No line held a notified value in hex. Capture it as (?<value>...).")
    add("disconnected", disconnected, else: "No line came only when the peer ended the link.")
    for name in ["launched", "restored", "entered", "exited"] {
      events.append(Setting(key: name, value: "~"))
    }
    events[events.count - 4].doubt =
      "A peer cannot cause these: the app's launch, its restoration by iOS, and entering and leaving a region."
    let used = [detected?.proposal, identity?.proposal, value, disconnected].compactMap(\.self)
    otherLines = Array(
      finder.whileConnected.filter { other in !used.contains { $0.matches(other.example) } }.prefix(8))
  }

  private mutating func addDetection(_ found: (proposal: Proposal, needsConnectable: Bool)?, isSilent: Bool) {
    isDetected = found != nil
    let doubt =
      isSilent
      ? "The app logged nothing at all. Check it with 'blerig logs'."
      : "No line came each time that the peer appeared, and never without it. Check that the app scans when it is "
        + "launched, that the real device is off, and that 'blerig doctor' hears the dongles; or try a longer --watch."
    add("detected", found?.proposal, else: doubt)
    events.append(Setting(key: "present", value: events[0].value, remark: "Any sign that a peer is near."))
    if found?.needsConnectable == true {
      let remark = "The app reported only a peer that it could connect to."
      vars.append(Setting(key: "connectable-advertisers", value: "true", remark: remark))
    }
  }

  private mutating func addLinks() {
    let connections = contacts.count(where: \.didConnect)
    guard connections > 0 else {
      return switchOff(
        "connects",
        contacts.isEmpty ? "The device takes no connections." : "The app never connected to the peer.")
    }
    if connections < contacts.count {
      let doubt =
        "The app connected in only \(connections) of \(contacts.count) visits, so little else could be learned."
      vars.append(Setting(key: "connects", value: "true", doubt: doubt))
    }
    let signs = [
      ("subscribed", always(\.subscribed)), ("written", always(\.written)), ("read", always(\.read)),
    ]
    if let (event, names) = signs.first(where: { !$0.1.isEmpty }) {
      let remark =
        "The app has \(event == "subscribed" ? "subscribed to" : event) \(names.joined(separator: ", ")) each time."
      vars.append(Setting(key: "ready-event", value: event, remark: remark))
    } else {
      let doubt = "The app connected, but used no characteristic. The peer may have to speak first."
      vars.append(Setting(key: "ready-event", value: "connected", doubt: doubt))
    }
    if always(\.read).isEmpty, let sign = vars.last?.value {
      vars.append(Setting(key: "read-event", value: sign))
    }
    if !contacts.filter(\.didConnect).allSatisfy(\.heldLink) {
      switchOff(
        "holds-links",
        "The app ended a link by itself. It may have waited for an answer that the copy does not give.")
    }
    if let notified = always(\.subscribed).first {
      vars.append(Setting(key: "notify-characteristic", value: notified))
    } else {
      switchOff("takes-notifications", "The app did not subscribe.")
    }
  }

  /// The characteristics that the app used in that way on every connection.
  private func always(_ use: (Visit) -> [String]) -> [String] {
    let uses = contacts.filter(\.didConnect).map(use)
    return uses.first?.filter { name in uses.allSatisfy { $0.contains(name) } } ?? []
  }

  private mutating func switchOff(_ variable: String, _ doubt: String) {
    vars.append(Setting(key: variable, value: "false", doubt: doubt))
  }

  private mutating func add(_ event: String, _ proposal: Proposal?, else doubt: String) {
    events.append(
      proposal.map {
        Setting(key: event, value: $0.pattern.text.singleQuoted, remark: "As in: \($0.example)")
      }
        ?? Setting(key: event, value: "~", doubt: doubt))
  }
}
