import Basics
import FoundationEssentials

/// Finds dongles in the kernel's device tree.
package struct Sysfs: Sendable {
  private let root: String

  package init(root: String = "/sys") { self.root = root }

  /// Every USB device, by port.
  package var devices: [USBDevice] {
    list("bus/usb/devices").compactMap { USBPort($0) }.sorted().compactMap(device)
  }

  /// Every Bluetooth adapter that the kernel drives, on USB or not.
  package var adapters: [Adapter] {
    list("class/bluetooth").compactMap(Adapter.init(name:)).sorted { $0.index < $1.index }
  }

  package func device(at port: USBPort) -> USBDevice? {
    let folder = "bus/usb/devices/\(port)"
    guard let vendor: UInt16 = hex("\(folder)/idVendor"), let product: UInt16 = hex("\(folder)/idProduct")
    else { return nil }
    var device = USBDevice(port: port, vendor: vendor, product: product)
    device.isFixed = text("\(folder)/removable") == "fixed"
    device.bus = text("\(folder)/busnum").flatMap { UInt8($0) } ?? 0
    device.number = text("\(folder)/devnum").flatMap { UInt8($0) } ?? 0
    device.name = text("\(folder)/product")?.printable
    for name in list(folder) where name.hasPrefix("\(port):") {
      let interface = "\(folder)/\(name)"
      let kind: Bytes = ["Class", "SubClass", "Protocol"].compactMap { hex("\(interface)/bInterface\($0)") }
      let adapter = list("\(interface)/bluetooth").compactMap(Adapter.init(name:)).first
      let tty = (list("\(interface)/tty") + list(interface)).first { $0.hasPrefix("tty") && $0 != "tty" }
      let isFirstHCI = !device.isBluetooth && (device.speaksHCI(kind) || adapter != nil)
      if isFirstHCI || !device.isBluetooth && device.tty == nil && tty != nil {
        device.driver = target(of: "\(interface)/driver").last
      }
      device.isBluetooth = device.isBluetooth || isFirstHCI
      device.adapter = device.adapter ?? adapter
      device.tty = device.tty ?? tty
    }
    return device
  }

  func requireDevice(at port: USBPort) throws(RigFault) -> USBDevice {
    guard let device = device(at: port) else {
      throw RigFault("nothing is plugged into USB port \(port)", fix: "'blerig devices' shows what is where")
    }
    return device
  }

  /// Nil for an adapter that is not on USB.
  package func port(of adapter: Adapter) -> USBPort? {
    target(of: "class/bluetooth/\(adapter)").compactMap { USBPort($0) }.last
  }

  /// Whether rfkill has switched its radio off.
  package func isBlocked(_ adapter: Adapter) -> Bool {
    let folder = "class/bluetooth/\(adapter)"
    return list(folder).filter { $0.hasPrefix("rfkill") }.contains { name in
      ["soft", "hard"].contains { text("\(folder)/\(name)/\($0)") == "1" }
    }
  }

  private func list(_ folder: String) -> [String] {
    ((try? FileManager.default.contentsOfDirectory(atPath: "\(root)/\(folder)")) ?? []).sorted()
  }

  private func text(_ file: String) -> String? {
    (try? Files.read("\(root)/\(file)", limit: 4096)).map { String(decoding: $0, as: UTF8.self).trimmed }
  }

  private func hex<Value: FixedWidthInteger>(_ file: String) -> Value? {
    text(file).flatMap { Value($0, radix: 16) }
  }

  /// The parts of the path that a link leads to.
  private func target(of link: String) -> [String] {
    let path = try? FileManager.default.destinationOfSymbolicLink(atPath: "\(root)/\(link)")
    return path?.split(separator: "/").map(String.init) ?? []
  }
}
