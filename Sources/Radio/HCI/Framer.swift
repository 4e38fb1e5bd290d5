import Basics

/// Cuts a byte stream into packets by their length fields, however reads split or join them.
package struct Framer: Sendable {
  /// Nil where each packet has an H4 type byte.
  private let onlyKind: Packet.Kind?
  private var pending = Bytes()

  /// True while everything is being dropped that comes before the answer to an HCI Reset.
  package private(set) var awaitsReset: Bool

  /// A USB endpoint carries one `kind`, with no type bytes. A device that outlives its hosts may be
  /// in the middle of an old packet: `awaitsReset` finds the first sure boundary.
  package init(only kind: Packet.Kind? = nil, awaitsReset: Bool = false) {
    onlyKind = kind
    self.awaitsReset = awaitsReset
  }

  /// The bytes of a packet that is not yet whole.
  package var partial: Bytes { pending }

  package mutating func dropPartial() { pending = [] }

  /// Hands over each packet that `bytes` complete. H4 cannot find its place again after a bad type byte.
  package mutating func feed(_ bytes: some Sequence<UInt8>, into packets: inout [Packet]) throws(RigFault) {
    pending += bytes
    if awaitsReset { seekResetAnswer() }
    if awaitsReset { return }
    var rest = pending[...]
    defer { pending = Bytes(rest) }
    while let first = rest.first {
      guard let kind = onlyKind ?? Packet.Kind(rawValue: first) else {
        throw RigFault("the controller sent 0x\([first].hex) where an H4 packet type belongs")
      }
      let body = onlyKind == nil ? rest.dropFirst() : rest
      guard let size = kind.packetSize(body), size <= body.count else { return }
      packets.append(Packet(kind, Bytes(body.prefix(size))))
      rest = body.dropFirst(size)
    }
  }

  private mutating func seekResetAnswer() {
    // Command Complete, four bytes, any number of credits, opcode 0x0C03.
    let answer: [UInt8?] = (onlyKind == nil ? [Packet.Kind.event.rawValue] : []) + [0x0E, 4, nil, 0x03, 0x0C]
    let start = pending.indices.first { start in
      zip(pending[start...], answer).allSatisfy { $1 == nil || $0 == $1 }
    }
    pending.removeFirst(start ?? pending.count)
    awaitsReset = pending.count < answer.count
  }
}
