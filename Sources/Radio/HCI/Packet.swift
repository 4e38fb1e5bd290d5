import Basics

/// One whole HCI packet.
package struct Packet: Equatable, Sendable {
  /// The H4 type byte (Core, Vol 4, Part A, 2).
  package enum Kind: UInt8, Sendable {
    case command = 1, acl, sco, event, iso

    package var headerSize: Int {
      switch self {
      case .event: 2
      case .command, .sco: 3
      case .acl, .iso: 4
      }
    }

    /// The size of the packet that `bytes` begins, once they hold its header.
    package func packetSize(_ bytes: ArraySlice<UInt8>) -> Int? {
      guard bytes.count >= headerSize else { return nil }
      let last = Int(bytes[bytes.startIndex + headerSize - 1])
      switch self {
      case .command, .sco, .event: return headerSize + last
      case .acl: return headerSize + (last << 8 | Int(bytes[bytes.startIndex + 2]))
      case .iso: return headerSize + ((last & 0x3F) << 8 | Int(bytes[bytes.startIndex + 2]))
      }
    }
  }

  package var kind: Kind
  /// Header and payload, without the type byte.
  package var bytes: Bytes

  package init(_ kind: Kind, _ bytes: Bytes) {
    self.kind = kind
    self.bytes = bytes
  }

  package var h4: Bytes { [kind.rawValue] + bytes }
}
