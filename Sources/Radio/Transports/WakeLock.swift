import Glibc

/// Keeps the kernel from suspending a USB device, for as long as this object lives.
///
/// btusb suspends a dongle after two idle seconds unless the kernel knows of a link, and under the user
/// channel it knows of none. Events then come late, and some chips lose data. The kernel keeps a device
/// awake while its node in /dev/bus/usb is open. Reading the node needs no privilege, and even a process
/// that is killed leaves no setting behind.
final class WakeLock: Sendable {
  private let descriptor: Int32

  /// Nil if the node cannot be opened, as in a container without /dev/bus/usb.
  init?(node: String) {
    let descriptor = open(node, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { return nil }
    self.descriptor = descriptor
  }

  deinit { close(descriptor) }
}
