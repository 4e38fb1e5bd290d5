import Adverts
import Basics
import Testing

let epoch = UnixTime(sinceEpoch: .zero)

func hex(_ text: String) -> Bytes { (try? Bytes(hex: text)) ?? Bytes("bad hex in a test".utf8) }

struct PayloadTests {
  /// Core, Vol 3, Part H, appendix D.7.
  @Test func makesTheSpecificationsResolvableAddress() {
    let irk = hex("ec0234a357c8ad05341010a60a397d9b")
    #expect(
      Crypto.aes(key: irk, block: hex("00000000000000000000000000708194")).hex
        == "159d5fb72ebe2311a48c1bdcc40dfbaa")
    let address = Address(prand: 0x708194, irk: irk)
    #expect(address.description == "70:81:94:0D:FB:AA")
    #expect(address.wire.hex == "aafb0d948170")
    #expect(address.resolves(with: irk) && !address.resolves(with: irk.reversed()))
  }

  @Test(arguments: [(Address.Kind.static, 3), (.resolvable, 1), (.nonResolvable, 0)])
  func drawsAddressesOfEachKind(kind: Address.Kind, topBits: Int) {
    var random = SeededRandom(seed: 2)
    let irk = random.bytes(16)
    let drawn = (0..<100).map { _ in Address(kind, irk: irk, using: &random) }
    #expect(Set(drawn).count == 100)
    #expect(
      drawn.allSatisfy { Int($0.value >> 46) == topBits && $0.resolves(with: irk) == (kind == .resolvable) })
  }

  /// From TestVectors.java in google/exposure-notifications-internals.
  @Test func makesExposureNotifications() {
    let key = hex("75c734c6dd1a782de7a965da5eb93125")
    #expect(Crypto.derivedKey(from: key, info: "EN-RPIK").hex == "185ad91db69ec7dd048960f1f3ba6175")
    #expect(Crypto.derivedKey(from: key, info: "EN-AEMK").hex == "d57c46af7a1d83965b9bed8bd152936a")
    let field = AdvertField.exposure(key: key, metadata: hex("40080000"))
    let start = epoch + .seconds(2_642_976 * 600)
    #expect(
      field.bytes(at: start + .seconds(599)).hex == "03036ffd17166ffd8be6cd371c5c891604bfbe49df84509672033874"
    )
    #expect(
      field.bytes(at: start + .seconds(600)).hex == "03036ffd17166ffd3c9a1de5dd6b02afa7fded7b570b3e56c29211b1"
    )
  }

  /// Computed from Eddystone's description with another AES; it publishes no vector.
  @Test func makesAnEphemeralIdentifier() {
    let origin = epoch + .seconds(1000)
    let frame = Eddystone.eid(key: Bytes(0..<16), exponent: 10, epoch: origin, power: -18)
    #expect(frame.frame(at: origin + .seconds(0x1234_5678)).hex == "30eedbb4dc143e0cf3f3")
  }

  /// RFC 4231, test case 2.
  @Test func keysValuesWithHMAC() {
    let digest = Crypto.hmacSHA256(key: Bytes("Jefe".utf8), Bytes("what do ya want for nothing?".utf8))
    #expect(digest.hex == "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843")
    #expect(keyedBytes(key: Bytes(0..<16), window: 1_969_573, count: 2).hex == "71c4")
  }

  @Test func compressesURLs() throws {
    #expect(try Eddystone.compress("https://www.a.org/b.com").hex == "0161016207")
    #expect(throws: InputError.self) { try Eddystone.compress("ftp://a.org") }
    #expect(throws: InputError.self) { try Eddystone.compress("http://eighteen-letters-x") }
    #expect(throws: InputError.self) { try Eddystone.compress("http://é.org") }
  }

  /// A pair that an iPhone sent, from cheoljun99/bluetooth-pcap-test.
  @Test func decodesARealIPhone() {
    let heard = AdvertisingData(
      hex("02011a020a110aff4c001005091c0b8533"),
      scanResponse: hex("14ff4c000100000000000000000000000080000000"))
    #expect(
      heard.facts.text
        == "kind=manufacturer overflow, overflow=103, company=0x004c, data=1005091c0b8533, tx-power=17, flags=1a"
    )
  }

  @Test(arguments: [
    (
      "0201061aff4c000215000102030405060708090a0b0c0d0e0f0102fffec5",
      "kind=ibeacon, uuid=00010203-0405-0607-0809-0A0B0C0D0E0F, major=258, minor=65534, power=-59, flags=06"
    ),
    (
      "1bff1801beac000102030405060708090a0b0c0d0e0f00010002c500",
      "kind=altbeacon, uuid=00010203-0405-0607-0809-0A0B0C0D0E0F, major=1, minor=2, power=-59"
    ),
    ("0a16aafe10ee0361006207", "kind=eddystone-url, service=FEAA, power=-18, url=https://a.com/b.com"),
    (
      "1116aafe20000bb8fe800000000500000064",
      "kind=eddystone-tlm, service=FEAA, millivolts=3000, celsius=-1.5, count=5, uptime=10"
    ),
    ("05020d180f18 0000 0408616263", "kind=service name, name=abc, service=180D 180F"),
    ("03030d18 09ff4c", "kind=service malformed, service=180D"),
  ])
  func decodes(bytes: String, facts: String) { #expect(AdvertisingData(hex(bytes)).facts.text == facts) }

  @Test func decodesAnythingWithoutTrapping() {
    var random = SeededRandom(seed: 3)
    let seeds = [
      "1aff4c000215000102030405060708090a0b0c0d0e0f0102fffec5", "14ff4c000100000000000000000000000080000000",
      "0a16aafe10ee0361006207", "1116aafe20000bb8fe800000000500000064", "05020d180f180408616263020a00",
    ].map(hex)
    var kinds = Set<String>()
    for round in 0..<3000 {
      var bytes = seeds[round % seeds.count]
      for _ in 0..<2 { bytes[Int(random.next() % UInt64(bytes.count))] = random.bytes(1)[0] >> (round % 5) }
      let facts = AdvertisingData(bytes).facts
      #expect(facts.allSatisfy { AdvertisingData.factNames.contains($0.name) })
      kinds.insert(facts["kind"] ?? "")
    }
    #expect(kinds.isSuperset(of: ["malformed", "ibeacon", "overflow", "manufacturer", "service-data"]))
  }
}
