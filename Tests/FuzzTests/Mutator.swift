import Basics

/// What a target is given: packets, records or lines, in order.
typealias Input = [Bytes]

func hex(_ text: String) -> Bytes { (try? Bytes(hex: text)) ?? Bytes("bad hex in a test".utf8) }

/// Packets in hex, with a bar between them.
func packets(_ text: String) -> Input { text.split(separator: "|").map { hex(String($0)) } }

func lines(_ text: String) -> Input { text.utf8.split(separator: 0x0A).map(Bytes.init) }

extension Input {
  var file: Bytes { flatMap { $0 + [0x0A] } }
  var text: String { String(decoding: file, as: UTF8.self) }
}

/// Makes new inputs from old ones, by changing their order, their bytes and their words.
struct Mutator {
  private static let mostParts = 400
  private static let longestPart = 1200
  private static let edges: Bytes = [0, 0, 1, 2, 3, 4, 0x10, 0x1F, 0x20, 0x40, 0x7F, 0x80, 0xFE, 0xFF, 0xFF]
  private static let separators = Set(" ,:[]{}()<>\"".utf8)
  private static let words = """
    0 -1 1 00 60 255 256 65535 65536 2147483648 9223372036854775807 -9223372036854775808 \
    99999999999999999999 1e308 -1e308 1e-308 nan inf 0.0000000001 0x 0s 0ms 0.001ms 8784h 0% 100% 9s..1s \
    0s..0s 9999-12-31 0000-00-00 02-30 +9999 [] {} [[1]] '' "" ~ true false random 180D $ $$ ${ $service \
    *a &a << ( ) (?<a> \\ \\M- \\u0000 \\ud800 é e\u{301} \u{301} 𝄞 \u{FEFF} \u{202E} ٣ ½ \t \r
    """.utf8.split(separator: 0x20).map(Bytes.init)

  let isText: Bool
  var random: SeededRandom

  mutating func input(from corpus: [Input]) -> Input {
    var input = pick(corpus)
    for _ in 0...below(1 << below(4)) {
      if input.isEmpty { input = [[]] }
      let (index, other) = (below(input.count), pick(corpus))
      let donor = other.isEmpty ? [] : pick(other)
      switch below(16) {
      case 0: input.remove(at: index)
      case 1: input.insert(contentsOf: repeatElement(input[index], count: 1 << below(9)), at: index)
      case 2: input.swapAt(index, below(input.count))
      case 3: input.insert(donor, at: index)
      case 4...11 where isText: changeWord(of: &input[index], donor: donor)
      default: changeBytes(of: &input[index], donor: donor)
      }
    }
    return input.prefix(Self.mostParts).map { Bytes($0.prefix(Self.longestPart)) }
  }

  private mutating func changeBytes(of bytes: inout Bytes, donor: Bytes) {
    let start = below(bytes.count + 1)
    func upTo(_ count: Int) -> Range<Int> { start..<min(bytes.count, start + count) }
    switch below(10) {
    case 0: bytes.removeSubrange(start...)
    case 1: bytes.removeSubrange(upTo(1 + below(4)))
    case 2: bytes.insert(contentsOf: random.bytes(1 << below(10)), at: start)
    case 3: bytes.replaceSubrange(start..., with: donor[below(donor.count + 1)...])
    case 4, 5:
      let range = upTo(1 << below(4))
      bytes.replaceSubrange(range, with: repeatElement(pick(Self.edges), count: range.count))
    case 6: for index in upTo(1) { bytes[index] &+= pick([1, 2, 0xFE, 0xFF]) }
    case 7: for index in upTo(1) { bytes[index] ^= 1 << below(8) }
    default: bytes.replaceSubrange(upTo(1), with: random.bytes(1))
    }
  }

  private mutating func changeWord(of line: inout Bytes, donor: Bytes) {
    let own = line.split { Self.separators.contains($0) }
    let others = donor.split { Self.separators.contains($0) }
    guard !own.isEmpty else { return }
    let word = others.isEmpty || below(3) > 0 ? pick(Self.words) : Bytes(pick(others))
    line.replaceSubrange(pick(own).indices, with: word)
  }

  private mutating func below(_ limit: Int) -> Int { Int(random.next() % UInt64(limit)) }
  private mutating func pick<Item>(_ items: [Item]) -> Item { items[below(items.count)] }
}
