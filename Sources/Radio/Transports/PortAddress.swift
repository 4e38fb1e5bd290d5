import Basics
import EventLoop
import HCI

/// Where a dongle is, as a rig file says it.
package enum PortAddress: Hashable, Sendable {
  /// The kernel's user channel.
  case hci(AdapterName)
  /// libusb.
  case usb(USBPort)
  case serial(SerialLine)
  case tcp(host: String, port: UInt16)

  package enum AdapterName: Hashable, Sendable {
    case port(USBPort)
    /// The N of `hciN`, which follows the order of plugging.
    case index(Int)
  }

  package init(parsing text: String) throws(InputError) {
    let kind = String(text.prefix { $0 != ":" })
    let rest = String(text.dropFirst(kind.count + 1))
    func refuse(_ advice: String) -> InputError { InputError("\(text.quoted) is not a dongle; \(advice)") }
    switch kind {
    case "hci":
      guard let name = USBPort(rest).map(AdapterName.port) ?? Adapter(name: rest).map({ .index($0.index) })
      else { throw refuse("write a USB port or an adapter, as in hci:1-2.1 or hci:hci0") }
      self = .hci(name)
    case "usb":
      guard let port = USBPort(rest) else {
        throw refuse("write the USB port that 'blerig devices' shows, as in usb:1-2.1")
      }
      self = .usb(port)
    case "serial":
      self = .serial(try SerialLine(parsing: rest))
    case "tcp":
      guard let endpoint = TCPEndpoint(rest) else {
        throw refuse("write a host and a port, as in tcp:127.0.0.1:6402")
      }
      self = .tcp(host: endpoint.host, port: endpoint.port)
    default:
      let kinds = ["hci:", "usb:", "serial:", "tcp:", "sim:"]
      throw refuse(
        text.contains(":")
          ? "its kind is unknown" + "\(kind):".suggestion(from: kinds)
          : "it must begin with one of \(kinds.joined(separator: " ")), as in hci:1-2.1")
    }
  }

  /// The same for two addresses that name one device, such as `hci:1-2` and `usb:1-2`. Nil for `tcp:`,
  /// where each connection may be a controller of its own. It touches no hardware.
  package var device: String? {
    switch self {
    case .hci(.port(let port)), .usb(let port): "\(port)"
    case .hci(.index(let index)): "hci\(index)"
    case .serial(let line): line.device
    case .tcp: nil
    }
  }
}

extension PortAddress: CustomStringConvertible {
  package var description: String {
    switch self {
    case .hci(.port(let port)): "hci:\(port)"
    case .hci(.index(let index)): "hci:hci\(index)"
    case .usb(let port): "usb:\(port)"
    case .serial(let line): "serial:\(line)"
    case .tcp(let host, let port): "tcp:\(host.contains(":") ? "[\(host)]" : host):\(port)"
    }
  }
}

@Loop package func makePort(_ address: PortAddress) -> any DonglePort {
  switch address {
  case .hci(let name): UserChannelPort(name)
  case .usb(let port): LibUSBPort(port)
  case .serial(let line): SerialPort(line)
  case .tcp(let host, let port): TCPPort(host: host, port: port)
  }
}
