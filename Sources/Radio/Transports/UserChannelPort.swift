import Basics
import EventLoop
import Glibc
import HCI

/// The kernel's HCI user channel. The kernel loads the firmware and drives USB; we get the packets.
@Loop final class UserChannelPort: DonglePort {
  private let sysfs = Sysfs()
  private var name: PortAddress.AdapterName
  /// Held while the dongle is open.
  private var wakeLock: WakeLock?

  init(_ name: PortAddress.AdapterName) {
    self.name = name
    pinToPort()
  }

  var facts: Facts {
    var facts: Facts = [:]
    if let device {
      facts = device.facts
      if wakeLock == nil, access(device.node, R_OK) != 0 { facts["autosuspend"] = "possible" }
    }
    facts["driver"] = "user channel"
    return facts
  }

  func resetDevice() async throws -> Bool {
    guard case .port(let port) = name else { return false }
    return try await LibUSBPort(port).resetDevice()
  }

  func open() async throws -> any Transport {
    pinToPort()
    let adapter = try findAdapter()
    if sysfs.isBlocked(adapter) { throw RigFault("rfkill has switched \(adapter) off", fix: Advice.unblock) }
    let device = device
    // Opening the node waits for a suspended dongle to wake.
    let lock = try await offLoop { device.flatMap { WakeLock(node: $0.node) } }
    let (socket, wasUp) = try await offLoop { try Self.openUserChannel(adapter, of: device) }
    wakeLock = lock
    return DescriptorTransport(socket, medium: .userChannel) { [self] in
      // After an unplugging, the number may have passed to another dongle.
      let restores = wasUp && (try? findAdapter()) == adapter
      try? await offLoop {
        close(socket)
        if restores { try adapter.setUp(true) }
      }
      wakeLock = nil
    }
  }

  /// Nil for an adapter that is not on USB.
  private var device: USBDevice? {
    if case .port(let port) = name { sysfs.device(at: port) } else { nil }
  }

  /// After a replug `hci0` may be another dongle, so it is followed by its port.
  private func pinToPort() {
    if case .index(let index) = name, let port = sysfs.port(of: Adapter(index: index)) { name = .port(port) }
  }

  private func findAdapter() throws(RigFault) -> Adapter {
    switch name {
    case .index(let index):
      guard sysfs.adapters.contains(Adapter(index: index)) else {
        throw RigFault("there is no adapter hci\(index)", fix: "'blerig devices' shows what is plugged in")
      }
      return Adapter(index: index)
    case .port(let port):
      let device = try sysfs.requireDevice(at: port)
      if let adapter = device.adapter { return adapter }
      guard device.isBluetooth else { throw device.notADongle }
      if device.driver == "usbfs" { throw device.inUse }
      throw RigFault(
        "the kernel does not drive the dongle in USB port \(port)", fix: Advice.bindDriver(at: port))
    }
  }

  private nonisolated static func openUserChannel(_ adapter: Adapter, of device: USBDevice?) throws -> (
    socket: Int32, wasUp: Bool
  ) {
    var wasUp = false
    // A new adapter is busy while it gets its firmware, and bluetoothd may then bring it up again.
    var tries = 100
    while true {
      do throws(SystemError) {
        switch try adapter.state() {
        case .held: throw SystemError("open \(adapter)", code: EUSERS)
        case .up:
          try adapter.setUp(false)
          wasUp = true
        case .down: break
        }
        return (try adapter.openUserChannel(), wasUp)
      } catch {
        tries -= 1
        guard error.code == EBUSY, tries > 0 else {
          if wasUp { try? adapter.setUp(true) }
          throw explain(error, on: adapter, of: device)
        }
        usleep(50_000)
      }
    }
  }

  nonisolated static func explain(_ error: SystemError, on adapter: Adapter, of device: USBDevice?)
    -> RigFault
  {
    switch error.code {
    case EPERM, EACCES: RigFault("taking \(adapter) needs CAP_NET_ADMIN", fix: Advice.capability)
    case EUSERS: RigFault("another program has \(adapter)", fix: "stop it, or use another dongle")
    // It would open as usb:, but with no firmware it may hear nothing.
    case EBUSY where device?.isRealtek == true:
      RigFault(
        "\(adapter) stays busy, as a Realtek dongle does when its firmware file is missing",
        fix: "install or update firmware-realtek or linux-firmware (dmesg names the file), and replug it")
    case EBUSY:
      RigFault(
        "\(adapter) stays busy", fix: "look for a firmware error in dmesg, stop bluetoothd, or try usb:")
    case ERFKILL: RigFault("rfkill has switched \(adapter) off", fix: Advice.unblock)
    case EAFNOSUPPORT:
      RigFault(
        "there are no Bluetooth sockets here", fix: "in a container, share the host's network or use usb:")
    default: RigFault("\(error)", fix: "replug the dongle, and see dmesg")
    }
  }
}

extension USBDevice {
  var notADongle: RigFault {
    RigFault("the device in USB port \(port) (\(id)) is not a Bluetooth dongle", fix: "see 'blerig devices'")
  }

  var inUse: RigFault {
    RigFault("another program has the dongle in USB port \(port)", fix: "stop it, or use another dongle")
  }
}
