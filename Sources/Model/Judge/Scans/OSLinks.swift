import Basics
import Records
import RoleEvents

extension Timeline {
  package static let osLinkProof = "the connection is in the phone's own HCI log"
  /// The two ends of a link report it within a connection interval or so of each other.
  private static let osLinkSlack = TimeSpan.milliseconds(500)

  /// Notes each device as the phone whose connection to a role is in the phone's own log. If a role had two
  /// connections at about that time, it notes neither.
  package mutating func creditOSLinks() {
    guard events.contains(where: { $0.osKind == .connected }) else { return }
    // A crowd's strangers go by their role's name in the phone's log.
    let links = events.filter(\.isConnection).sorted { $0.at < $1.at }
    // The device that connected at the same moment may be among those that were left out.
    let cut = events.first {
      $0.lane == .role
        && [.connected, .strangerConnected].contains($0.omission.flatMap { RoleEventKind(rawValue: $0.name) })
    }?.at
    for own in events where own.osKind == .connected {
      let reach = own.bound + Self.osLinkSlack
      let near = links.during((own.at - reach)...(own.at + reach)).filter { $0.source == own.source }
      guard own.at + reach < cut ?? .longest, let peer = near.first?.peer,
        near.allSatisfy({ $0.peer == peer }),
        peer == own.fields["own-address"] ?? peer
      else { continue }
      precautions?.ownAddresses[peer] = Self.osLinkProof
    }
  }
}
