import Basics
import EventLoop

/// Something that a role did or noticed. docs/roles.md lists the names and their fields.
package struct RoleEvent: Equatable, Sendable {
  /// The events that blerig itself gives. Plans and stored timelines use these spellings, so none may change.
  package enum Kind: String, CaseIterable, Sendable {
    case onAir = "on-air"
    case offAir = "off-air"
    case started, rotated, heard, note, answered
    case connected, disconnected, parameters, updated
    case pairing, paired, encrypted
    case pairingNumber = "pairing-number"
    case pairingFailed = "pairing-failed"
    case opened, received, closed
    case read, written, subscribed, notified
    case strangerConnected = "stranger-connected"
    case strangerDisconnected = "stranger-disconnected"
    case strangerRead = "stranger-read"
    case strangerWritten = "stranger-written"
    case strangerSubscribed = "stranger-subscribed"

    /// The same event on a stranger's link, if that has one. The names differ so that a plan which waits for
    /// the role itself is never answered by a stranger.
    var forStranger: Kind? {
      switch self {
      case .connected: .strangerConnected
      case .disconnected: .strangerDisconnected
      case .read: .strangerRead
      case .written: .strangerWritten
      case .subscribed: .strangerSubscribed
      default: nil
      }
    }
  }

  /// Events that only explain a result. No step can wait for one, and a program may use these names itself.
  package enum Clue: String, CaseIterable, Sendable {
    case scanRequest = "scan-request"
    case serviceDiscovery = "service-discovery"
    case attError = "att-error"
  }

  package var at: Instant
  package let name: String
  package var fields: Facts

  package init(at: Instant, _ kind: Kind, fields: Facts) {
    (self.at, name, self.fields) = (at, kind.rawValue, fields)
  }

  /// An event of the role's program.
  init(at: Instant, emitted name: String, fields: Facts) {
    (self.at, self.name, self.fields) = (at, name, fields)
  }

  /// Nil for a clue, or an event of the role's program.
  package var kind: Kind? { Kind(rawValue: name) }
}

/// What a step did to the air.
package struct RoleStimulus: Equatable, Sendable {
  /// The first command that a phone can notice.
  package var opens: Instant
  /// The last command.
  package var interval: Interval
  /// False when a disconnect or a notification found nobody.
  package var hadPeer: Bool
  /// The role was to advertise, but a connection keeps it off the air.
  package var isHeldOff = false

  package init(opens: Instant, interval: Interval, hadPeer: Bool) {
    self.opens = opens
    self.interval = interval
    self.hadPeer = hadPeer
  }

  /// With no interval there was nothing to do, and the step counts from now.
  @Loop init(_ interval: Interval?, opens: Instant? = nil, hadPeer: Bool = true) {
    let interval = interval ?? Interval(start: Loop.now, end: Loop.now)
    self.init(opens: opens ?? interval.start, interval: interval, hadPeer: hadPeer)
  }
}

package struct RoleContext: Sendable {
  package var payloads: SeededRandom
  package var addresses: SeededRandom
  package var bondFolder: String?
  package var emit: @Loop (RoleEvent) -> Void
  /// A failure between steps, as of a timed rotation.
  package var fault: @Loop (RigFault) -> Void
  /// A failure of the role's program, with the last time that it is known to have worked. Without this,
  /// such a failure goes to `fault`.
  package var programFault: (@Loop (RigFault, _ since: Instant) -> Void)?
  /// Given what the role's program writes to standard error.
  package var programErrors: (@Loop (Bytes) -> Void)?
  package var pairingHelp = PairingHelp()
  /// The role of this rig that advertises from an address, if one does.
  package var roleAt: @Loop (String) -> String? = { _ in nil }

  package init(
    payloads: SeededRandom, addresses: SeededRandom, bondFolder: String?,
    emit: @escaping @Loop (RoleEvent) -> Void, fault: @escaping @Loop (RigFault) -> Void
  ) {
    self.payloads = payloads
    self.addresses = addresses
    self.bondFolder = bondFolder
    self.emit = emit
    self.fault = fault
  }

  /// Reports a failure of what the user wrote for the role, for which its dongle is not to blame.
  @Loop func blameScript(_ failure: RigFault, since: Instant) {
    if let programFault { programFault(failure, since) } else { fault(failure) }
  }

  @Loop func note(_ text: String) { emit(RoleEvent(at: Loop.now, .note, fields: ["text": text])) }
}
