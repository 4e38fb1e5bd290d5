import Adverts
import Basics
import Testing

struct OverflowTests {
  /// Masks that other people saw iPhones send, from the notes and tests of ios-overflow-area, covidsafescan,
  /// Herald, Crownstone, Android Automotive and MeshLink.
  static let observed: [(uuid: String, bit: Int, mask: String)] = [
    ("2F234454-CF6D-4A0F-ADF2-F4911BA9FFA6", 83, "00000000000000000000080000000000"),
    ("B82AB3FC-1595-4F6A-80F0-FE094CC218F9", 0, "01000000000000000000000000000000"),
    ("17E033D3-490E-4BC9-9FE8-2F567643F4D3", 23, "00008000000000000000000000000000"),
    ("428132AF-4746-42D3-801E-4572D65BFD9B", 85, "00000000000000000000200000000000"),
    ("9AA4730F-B25C-4CC3-B821-C931559FC196", 66, "00000000000000000400000000000000"),
    ("69567322-4669-60DB-4D4C-303100D85BD9", 119, "00000000000000000000000000008000"),
    ("6E4B00FF-8F3C-4D2A-9B61-2C7A5D3E9F10", 34, "00000000040000000000000000000000"),
    ("6E4B00FF-8F3C-4D2A-9B61-2C7A5D3E9F11", 43, "00000000000800000000000000000000"),
    ("5FD176A4-5E9C-CD4D-4D4C-303100B3F4BB", 105, "00000000000000000000000000020000"),
    ("E48F45AF-508A-E16C-4D4C-30310054E614", 107, "00000000000000000000000000080000"),
    ("8AF369F9-6A63-8695-4D4C-303100CDE0AF", 45, "00000000002000000000000000000000"),
    ("00003AC5-0000-1000-8000-00805F9B34FB", 109, "00000000000000000000000000200000"),
    ("C007", 36, "00000000100000000000000000000000"),
    ("C008", 59, "00000000000000080000000000000000"),
    ("1001", 57, "00000000000000020000000000000000"),
    ("3333", 57, "00000000000000020000000000000000"),
    ("180D", 61, "00000000000000200000000000000000"),
    ("180F", 115, "00000000000000000000000000000800"),
    ("FEAA", 84, "00000000000000000000100000000000"),
    ("4D455348", 123, "00000000000000000000000000000008"),
    ("12345678", 34, "00000000040000000000000000000000"),
    ("DEADBEEF", 56, "00000000000000010000000000000000"),
    ("A1B2C3D4", 82, "00000000000000000000040000000000"),
  ]

  /// From D. G. Young's table: for each bit in turn, the last byte of a UUID that is otherwise zero.
  static let lastBytes = """
    004b1259256e377c4a0158136f247d36105b0249357e276c5a1148037f346d26
    216a3378044f165d6b2079324e055c17317a2368145f064d7b3069225e154c07
    4209501b672c753e08431a512d663f745219400b773c652e18530a413d762f64
    6328713a460d541f29623b700c471e557338612a561d440f39722b601c570e45
    """

  @Test(arguments: observed) func givesWhatIPhonesSent(vector: (uuid: String, bit: Int, mask: String)) throws
  {
    let uuid = try BluetoothUUID(parsing: vector.uuid)
    #expect(overflowBit(of: uuid) == vector.bit)
    let bytes = AdvertField.overflow([uuid], bits: []).bytes(at: epoch)
    #expect(bytes.hex == "14ff4c0001" + vector.mask)
    #expect(AdvertisingData(bytes).overflowBits == [vector.bit])
  }

  @Test func givesEveryBitOfYoungsTable() throws {
    let uuids = try Bytes(hex: Self.lastBytes).compactMap {
      BluetoothUUID(written: Bytes(repeating: 0, count: 15) + [$0])
    }
    #expect(uuids.map(overflowBit) == Array(0..<128))
  }

  @Test(arguments: [
    ("00004240-0000-1000-8000-00805F9B34FB", 58), ("FCF6", 61), ("0022D481-83FE-1F13-0000-000000000000", 54),
  ])
  func givesTheBitsOfBertyHeraldAndC19X(uuid: String, bit: Int) throws {
    #expect(overflowBit(of: try BluetoothUUID(parsing: uuid)) == bit)
  }

  @Test func joinsSeveralUUIDs() {
    let field = AdvertField.overflow([BluetoothUUID(0xC007), BluetoothUUID(0xC008)], bits: [0])
    #expect(field.bytes(at: epoch).hex == "14ff4c0001" + "01000000100000080000000000000000")
  }

  @Test func findsACollisionForAnyUUID() throws {
    var random = SeededRandom(seed: 1)
    for size in (0..<90).map({ [2, 4, 16][$0 % 3] }) {
      let uuid = try #require(BluetoothUUID(written: random.bytes(size)))
      let other = Overflow.colliding(with: uuid)
      #expect(other != uuid && overflowBit(of: other) == overflowBit(of: uuid))
    }
  }
}
