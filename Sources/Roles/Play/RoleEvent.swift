import Basics
import EventLoop

/// Something that a role did or noticed. docs/roles.md lists the names and their fields.
package struct RoleEvent: Equatable, Sendable {
  package var at: Instant
  package var name: String
  package var fields: Facts
}

/// What a step did to the air.
package struct RoleStimulus: Equatable, Sendable {
  /// The first command that a phone can notice.
  package var opens: Instant
  /// The last command.
  package var interval: Interval
  /// False when a disconnect or a notification found nobody.
  package var hadPeer: Bool

  /// With no interval there was nothing to do, and the step counts from now.
  @Loop init(_ interval: Interval?, opens: Instant? = nil, hadPeer: Bool = true) {
    self.interval = interval ?? Interval(start: Loop.now, end: Loop.now)
    self.opens = opens ?? self.interval.start
    self.hadPeer = hadPeer
  }
}

package struct RoleContext: Sendable {
  package var payloads: SeededRandom
  package var addresses: SeededRandom
  package var bondFolder: String?
  package var emit: @Loop (RoleEvent) -> Void
  /// A failure between steps, as of a timed rotation.
  package var fault: @Loop (RigFault) -> Void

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
