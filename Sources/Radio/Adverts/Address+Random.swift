import Basics

extension Address {
  /// What the top two bits of a random address say (Core, Vol 6, Part B, 1.3.2).
  package enum Kind: String, CaseIterable, Sendable {
    case `static`, resolvable
    case nonResolvable = "non-resolvable"
  }

  /// Nil for a public address, and for the reserved bits.
  package var kind: Kind? { isRandom ? [.nonResolvable, .resolvable, nil, .static][Int(value >> 46)] : nil }

  /// A random address, written as `C0:11:22:33:44:55`.
  package init(parsing text: String) throws(InputError) {
    guard let bytes = try? Bytes(hex: text), bytes.count == 6 else {
      throw InputError("\(text.quoted) is not an address like C0:11:22:33:44:55")
    }
    self.init(wire: bytes.reversed(), isRandom: true)
  }

  /// `irk` has 16 bytes, and matters only to a resolvable address.
  package init(_ kind: Kind, irk: Bytes, using random: inout SeededRandom) {
    // The random part may be neither all zeros nor all ones.
    func draw(bits: UInt64) -> UInt64 { 1 + random.next() % (1 << bits - 2) }
    switch kind {
    case .static: self.init(value: 3 << 46 | draw(bits: 46), isRandom: true)
    case .nonResolvable: self.init(value: draw(bits: 46), isRandom: true)
    case .resolvable: self.init(prand: 1 << 22 | draw(bits: 22), irk: irk)
    }
  }

  /// The specification's `ah` gives the lower half (Core, Vol 3, Part H, 2.2.2).
  package init(prand: UInt64, irk: Bytes) {
    let upper = prand.bigEndianBytes.suffix(3)
    let hash = Crypto.aes(key: irk, block: Bytes(repeating: 0, count: 13) + upper).suffix(3)
    self.init(wire: (upper + hash).reversed(), isRandom: true)
  }

  package func resolves(with irk: Bytes) -> Bool {
    kind == .resolvable && irk.count == 16 && Address(prand: value >> 24, irk: irk) == self
  }
}
