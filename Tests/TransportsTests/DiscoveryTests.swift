import Basics
import FoundationEssentials
import Testing

@testable import Transports

/// A device tree laid out as Linux does it.
private final class Tree {
  let root = FileManager.default.temporaryDirectory.appending(path: "sysfs-\(UUID())").path

  deinit { try? FileManager.default.removeItem(atPath: root) }

  func write(_ path: String, _ text: String) throws {
    try Files.makeFolder(Files.folder(of: "\(root)/\(path)"))
    try Files.write(Bytes("\(text)\n".utf8), to: "\(root)/\(path)")
  }

  func link(_ path: String, to target: String) throws {
    try Files.makeFolder(Files.folder(of: "\(root)/\(path)"))
    try FileManager.default.createSymbolicLink(
      atPath: "\(root)/\(path)", withDestinationPath: "\(root)/\(target)")
  }

  func plug(_ port: String, id: String, kind: String, driver: String?, child: String? = nil) throws {
    let folder = "devices/pci0000:00/usb1/1-2/\(port)"
    let interface = "\(folder)/\(port):1.0"
    let files: [String: Substring] = [
      "idVendor": id.prefix(4), "idProduct": id.suffix(4), "busnum": "1", "devnum": "17",
    ]
    for (name, value) in files { try write("\(folder)/\(name)", String(value)) }
    for (name, value) in zip(["Class", "SubClass", "Protocol"], kind.split(separator: "/")) {
      try write("\(interface)/bInterface\(name)", String(value))
    }
    try link("bus/usb/devices/\(port)", to: folder)
    try link("bus/usb/devices/\(port):1.0", to: interface)
    if let driver { try link("\(interface)/driver", to: "bus/usb/drivers/\(driver)") }
    guard let child else { return }
    try write("\(interface)/\(child)/uevent", "")
    try link("class/\(child)", to: "\(interface)/\(child)")
  }
}

@Suite struct DiscoveryTests {
  @Test func findsDonglesByPort() throws {
    let tree = Tree()
    try tree.plug("1-2.10", id: "0a12:0001", kind: "e0/01/01", driver: "btusb", child: "bluetooth/hci3")
    try tree.plug("1-2.2", id: "0b05:17cb", kind: "ff/01/01", driver: nil)
    try tree.plug("1-2.3", id: "2fe3:0004", kind: "02/02/00", driver: "cdc_acm", child: "tty/ttyACM1")
    try tree.plug("1-2.4", id: "1234:5678", kind: "ff/01/01", driver: "other")
    try tree.plug("1-2.5", id: "18d1:4ee3", kind: "e0/01/03", driver: "rndis_host")
    try tree.write("class/bluetooth/hci3/rfkill7/soft", "1")
    try tree.write("class/bluetooth/hci3:64/uevent", "")
    let sysfs = Sysfs(root: tree.root)
    let devices = sysfs.devices
    #expect(devices.map(\.port.description) == ["1-2.2", "1-2.3", "1-2.4", "1-2.5", "1-2.10"])
    #expect(devices.map(\.isBluetooth) == [true, false, false, false, true])
    #expect(devices.map(\.chip) == ["BCM20702", "Zephyr", nil, nil, "CSR8510"])
    #expect(devices.map(\.driver) == [nil, "cdc_acm", nil, nil, "btusb"])
    #expect(devices.filter(\.mayBeSerialController).map(\.tty) == ["ttyACM1"])
    #expect(devices.last?.adapter == Adapter(index: 3))
    #expect(devices.last?.node == "/dev/bus/usb/001/017")
    #expect(sysfs.adapters == [Adapter(index: 3)])
    #expect(sysfs.port(of: Adapter(index: 3)) == USBPort("1-2.10"))
    #expect(sysfs.dongles.map(\.address.description) == ["usb:1-2.2", "serial:1-2.3", "hci:1-2.10"])
    #expect(sysfs.dongle(at: .hci(.index(3)))?.usb == devices.last)
    #expect(sysfs.isBlocked(Adapter(index: 3)))
    try tree.write("class/bluetooth/hci3/rfkill7/soft", "0")
    #expect(!sysfs.isBlocked(Adapter(index: 3)))
    withExtendedLifetime(tree) {}
  }

  @Test func readsEndpointsFromTheDescriptors() throws {
    let port = try #require(USBPort("1-1"))
    let endpoints: [USBLayout.Endpoint] = [
      .init(address: 0x04, attributes: 2, size: 64), .init(address: 0x85, attributes: 2, size: 32),
      .init(address: 0x83, attributes: 3, size: 16),
    ]
    let composite: [USBLayout.Interface] = [
      .init(number: 0, kind: [0xFF, 0xFF, 0xFF], endpoints: endpoints),
      .init(number: 1, kind: [0xFF, 1, 1], endpoints: [.init(address: 0x81, attributes: 1, size: 9)]),
      .init(number: 2, kind: [0xFF, 1, 1], endpoints: endpoints),
    ]
    let layout = try #require(
      USBLayout(composite, of: USBDevice(port: port, vendor: 0x0A5C, product: 0x21E8)))
    #expect([layout.events, layout.dataIn, layout.dataOut].map(\.address) == [0x83, 0x85, 0x04])
    #expect(layout.controlTransfer(for: [3, 0x0C, 0]).hex == "2100000002000300030c00")

    let other = USBDevice(port: port, vendor: 0x1234, product: 1)
    #expect(USBLayout(composite, of: other) == nil)
    let plain = USBLayout([.init(number: 0, kind: [0xE0, 1, 1], endpoints: endpoints)], of: other)
    #expect(plain?.controlTransfer(for: [3, 0x0C, 0]).hex == "2000000000000300030c00")
  }
}
