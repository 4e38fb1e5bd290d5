import Basics
import EventLoop
import HCI

/// H4 over TCP: an emulator, or a dongle on another machine behind a bridge.
@Loop final class TCPPort: DonglePort {
  private let endpoint: TCPEndpoint

  init(host: String, port: UInt16) { endpoint = TCPEndpoint(host: host, port: port) }

  var facts: Facts { ["driver": "tcp"] }

  func resetDevice() -> Bool { false }

  func open() async throws -> any Transport {
    DescriptorTransport(
      try await endpoint.connect(fix: "check that an HCI server listens there"), medium: .tcp)
  }
}
