import Basics
import EventLoop
import Lab
import Transports

extension Rig {
  /// What must be locked to use it. Built-in parts belong to one process anyway.
  @Loop package var resources: [Resource] {
    dongles.compactMap { $0.place.resource(label: "the dongle \($0.name.quoted)") }
      + phones.compactMap(\.resource)
  }
}

extension DongleSpec.Place {
  @Loop package func resource(label: String) -> Resource? {
    guard case .port(let address) = self else { return nil }
    let key =
      switch address {
      // Each network namespace has its own addresses.
      case .tcp: "\(address) in \(Files.inode(of: "/proc/self/ns/net") ?? 0)"
      case .serial: Files.absolute(address.device ?? "")
      case .hci, .usb: makePort(address).facts["usb-port"] ?? address.device ?? ""
      }
    return Resource(key: "dongle \(key)", label: label)
  }
}

extension PhoneEntry {
  package var resource: Resource? {
    guard simulated == nil else { return nil }
    let words = log.map { log in
      log.arguments.map { word in
        let path = Files.resolve(word, in: log.folder ?? ".")
        return Files.exists(path) ? Files.absolute(path) : word
      }
    }
    let key =
      spec.identifier ?? ((words ?? [spec.name]) + [spec.declared?.model ?? ""]).joined(separator: " ")
    return Resource(key: "phone \(key)", label: "the phone \(spec.name.quoted)")
  }
}
