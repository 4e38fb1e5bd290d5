import Adverts
import Basics
import EventLoop
import HCI

/// The protocols on one link: ATT both ways, signaling and pairing.
@Loop package final class Peer {
  package let link: Link
  package let server: GATTServer
  package let client: GATTClient
  package let security: SecurityManager
  package var onEnd: (@Loop (Link.Ending, Instant) -> Void)?
  /// Whether the central accepted what `request` asked for.
  package var onParametersAnswered: (@Loop (Bool, Instant) -> Void)?

  /// With no `pairing`, requests to pair are refused. `mtu` is the largest to agree to.
  package init(_ link: Link, table: GATTTable, mtu: Int, pairing: Pairing?) {
    self.link = link
    let bearer = Bearer(link, largestMTU: mtu)
    server = GATTServer(bearer, table: table)
    client = GATTClient(bearer)
    security = SecurityManager(link, server: server, pairing: pairing)
    link.onFrame = { channel, frame, at in
      switch channel {
      // What a server sends has an odd opcode.
      case .attributes where frame[0] & 1 == 1 && frame[0] <= 0x23: self.client.receive(frame, at: at)
      case .attributes: self.server.receive(frame, at: at)
      case .signaling: self.receive(signal: frame, at: at)
      case .security: self.security.receive(frame, at: at)
      }
    }
    link.onEnd = { ending, at in
      self.security.close()
      self.server.close()
      self.client.onValue = nil
      self.onParametersAnswered = nil
      self.onEnd.take()?(ending, at)
    }
  }

  /// Asks the central for other timing (Core, Vol 3, Part A, 4.20).
  package func request(_ parameters: LinkParameters) { signal(0x12, identifier: 1, parameters.bytes) }

  private func signal(_ code: UInt8, identifier: UInt8, _ data: Bytes) {
    link.send([code, identifier] + UInt16(data.count).littleEndianBytes + data, on: .signaling)
  }

  private func receive(signal frame: Bytes, at: Instant) {
    guard frame.count >= 4, frame[1] != 0 else { return }
    var reader = ByteReader(frame[4...])
    let identifier = frame[1]
    switch frame[0] {
    case 0x12 where link.isCentral:
      let asked = (try? LinkParameters(from: &reader, isRequest: true)).flatMap { $0.flaw == nil ? $0 : nil }
      signal(0x13, identifier: identifier, [asked == nil ? 1 : 0, 0])
      if let asked { link.update(to: asked) }
    case 0x13: onParametersAnswered?(reader.rest() == [0, 0], at)
    // Credit-based channels get "protocol not supported", with no channel for each one asked for.
    case 0x14: signal(0x15, identifier: identifier, Bytes(repeating: 0, count: 8) + [2, 0])
    case 0x17:
      let channels = min(5, max(0, reader.remaining - 8) / 2)
      signal(
        0x18, identifier: identifier, [0, 0, 0, 0, 0, 0, 2, 0] + Bytes(repeating: 0, count: 2 * channels))
    // Answers and credits are never answered.
    case 0x01, 0x07, 0x15, 0x16, 0x18, 0x1A: break
    default: signal(0x01, identifier: identifier, [0, 0])
    }
  }
}
