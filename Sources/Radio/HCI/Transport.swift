import Basics
import EventLoop

/// An open pipe to one controller.
@Loop package protocol Transport: AnyObject, Sendable {
  /// Starts delivery, never from inside `send`. Each packet is stamped when it was read. `lost` comes
  /// at most once, and nothing follows it.
  func listen(packet: @escaping @Loop (Packet, Instant) -> Void, lost: @escaping @Loop (RigFault) -> Void)

  /// Never blocks. A failure arrives through `lost`.
  func send(_ packet: Packet)

  /// Gives the device back as it was found. Safe to repeat, and works in a cancelled task.
  func close() async
}

/// Where a dongle is plugged in. It outlives the device, so that a dongle can be found again.
@Loop package protocol DonglePort: AnyObject, Sendable {
  /// What is known without opening it: `usb-id`, `chip`, `driver`.
  var facts: Facts { get }

  /// One try. Throws a `RigFault` that says what to do about it.
  func open() async throws -> any Transport

  /// Resets the device on its bus while it is closed. False if this kind of port cannot.
  func resetDevice() async throws -> Bool
}
