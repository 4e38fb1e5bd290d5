import Basics
import EventLoop

/// Something that a role did or noticed. docs/roles.md lists the names and their fields.
package struct RoleEvent: Equatable, Sendable {
  package var at: Instant
  package var name: String
  package var fields: Facts

  package init(at: Instant, name: String, fields: Facts) {
    self.at = at
    self.name = name
    self.fields = fields
  }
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

  @Loop func note(_ text: String) { emit(RoleEvent(at: Loop.now, name: "note", fields: ["text": text])) }
}
