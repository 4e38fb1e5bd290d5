import Basics
import EventLoop

/// Something plugged in that is, or may be, a dongle.
package struct AttachedDongle: Sendable {
  /// The best way to open it.
  package let address: PortAddress
  package let usb: USBDevice?
  package let adapter: Adapter?

  /// The computer's own radio, on which a mouse or a headset may depend.
  package var isBuiltIn: Bool { usb.map { $0.isFixed || $0.vendor == USBDevice.intel } ?? true }

  /// Only its maker suggests that it speaks HCI.
  package var isGuess: Bool { if case .serial = address { true } else { false } }

  /// Who has it. Asking sends the controller nothing.
  package var state: Adapter.State { usb?.driver == "usbfs" ? .held : (try? adapter?.state()) ?? .down }

  /// The HCI version and the number of advertising sets of an adapter that is up, asked through the
  /// kernel's stack, which carries on. The second takes CAP_NET_RAW.
  @Loop package func askWhileUp() async -> (version: Int?, sets: Int?) {
    guard let adapter else { return (nil, nil) }
    let answers = try? await offLoop { () -> (Int?, Int?) in
      let version = adapter.ask(0x1001)?.first.map(Int.init)
      // The kernel uses the extended commands only where they are offered, and they must not be mixed.
      let isExtended = adapter.ask(0x2003)?.dropFirst().first.map { $0 & 0x10 != 0 }
      return (version, isExtended.flatMap { $0 ? adapter.ask(0x203B)?.first.map(Int.init) : 0 })
    }
    return answers ?? (nil, nil)
  }
}

extension Sysfs {
  /// By port, with those that are not on USB last.
  package var dongles: [AttachedDongle] {
    let onUSB = devices.filter { $0.isBluetooth || $0.mayBeSerialController }.map { device in
      let address: PortAddress =
        device.adapter != nil
        ? .hci(.port(device.port))
        : device.isBluetooth ? .usb(device.port) : .serial(SerialLine(port: device.port))
      return AttachedDongle(address: address, usb: device, adapter: device.adapter)
    }
    let others = adapters.filter { adapter in !onUSB.contains { $0.adapter == adapter } }
    return onUSB + others.map { AttachedDongle(address: .hci(.index($0.index)), usb: nil, adapter: $0) }
  }

  /// The one that a rig's address names, if it is plugged in.
  package func dongle(at address: PortAddress) -> AttachedDongle? {
    guard let device = address.device else { return nil }
    return dongles.first { $0.usb?.port.description == device || $0.adapter?.description == device }
  }
}
