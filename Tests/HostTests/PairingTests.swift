import Adverts
import Basics
import EventLoop
import FoundationEssentials
import Testing

@testable import Host

struct PairingTests {
  // Core, Vol 3, Part H, appendix D, and the P-256 sample of Vol 2, Part G, 7.1.2.
  let u = hex("20b003d2 f297be2c 5e2c83a7 e9f9a5b9 eff49111 acf4fddb cc030148 0e359de6")
  let v = hex("55188b3d 32f6bb9a 900afcfb eed4e72a 59cb9ac2 f19d7cfb 6b4fdd49 f47fc5fd")
  let w = hex("ec0234a3 57c8ad05 341010a6 0a397d9b 99796b13 b4f866f1 868d34f3 73bfa698")
  let n1 = hex("d5cb8454 d177733e ffffb2ec 712baeab")
  let n2 = hex("a6e8e7cc 25a75f6e 216583f7 ff3dc4cf")
  let debugKey = hex("3f49f6d4 a3c55f38 74c9b3e3 d2103f50 4aff607b eb40b799 5899b8a6 cd3c1abd")
  let debugY = hex("dc809c49 652aeb6d 63329abf 5a52155c 766345c2 8fed3024 741c8ed0 1589d28b")

  @Test func matchesTheSpecificationsVectors() {
    let (a1, a2) = (hex("00561237 37bfce"), hex("00a71370 2dcfc1"))
    #expect(
      Crypto.cmac(key: hex("2b7e1516 28aed2a6 abf71588 09cf4f3c"), [])
        == hex("bb1d6929 e9593728 7fa37d12 9b756746"))
    #expect(PairingMath.f4(u, v, n1, 0) == hex("f2c916f1 07a9bd1c f1eda1be a974872d"))
    let keys = PairingMath.f5(w, n1, n2, a1, a2)
    #expect(keys.macKey == hex("2965f176 a1084a02 fd3f6a20 ce636e20"))
    #expect(keys.ltk == hex("69867911 69d7cd23 980522b5 94750a38"))
    let check = PairingMath.f6(
      keys.macKey, n1, n2, r: hex("12a3343b b453bb54 08da42d2 0c2d0fc8"), io: [1, 1, 2], a1, a2)
    #expect(check == hex("e3c47398 9cd0e8c5 d26c0b09 da958f61"))
    #expect(PairingMath.g2(u, v, n1, n2) == 0x2F9E_D5BA)
    #expect(Crypto.p256(debugKey) == u + debugY)
    #expect(Crypto.p256(v, times: u + debugY)?.starts(with: w) == true)
    #expect(Crypto.p256(v, times: u + u) == nil)
  }

  /// An emulated controller encrypts with any key, so the key that the host hands over is checked here.
  @Test(arguments: [true, false]) func givesTheControllerTheAgreedKeyOnlyAfterAGoodCheck(isHonest: Bool)
    throws
  {
    try Loop.run(.virtual) {
      let pairing = try Pairing(
        irk: Bytes(0..<16), identity: Address(value: 0xC000_0000_0001, isRandom: true), file: nil)
      let served = try await Served(pairing: pairing, address: 0x4000_0000_0001)
      let response = try await served.ask("01 04 00 2d 10 00 0f", channel: 6)
      #expect(response == "02030009100002")
      let keyAndConfirm = hex(try await served.ask("0c" + (u.reversed() + debugY.reversed()).hex, channel: 6))
      let theirs = Bytes(keyAndConfirm[1...32].reversed() + keyAndConfirm[33...64].reversed())
      let nonce = Bytes(hex(try await served.ask("04" + n1.reversed().hex, channel: 6))[1...].reversed())
      #expect(keyAndConfirm[66...].reversed() == PairingMath.f4(Bytes(theirs[..<32]), u, nonce, 0))
      let (a, b) = (hex("01 112233445566"), hex("01 400000000001"))
      let keys = PairingMath.f5(
        Bytes((Crypto.p256(debugKey, times: theirs) ?? []).prefix(32)), n1, nonce, a, b)
      let zero = Bytes(repeating: 0, count: 16)
      let check = PairingMath.f6(keys.macKey, n1, nonce, r: zero, io: [0x2D, 0, isHonest ? 4 : 3], a, b)
      let answer = try await served.ask("0d" + check.reversed().hex, channel: 6)
      #expect(isHonest ? answer.hasPrefix("0d") : answer == "050b")
      served.dongle.event("3e0d 05 010e 0000000000000000 0000")
      _ = try await served.dongle.takeFrames()
      #expect(
        served.dongle.commands.last
          == (isHonest ? hex("1a20 12 010e") + keys.ltk.reversed() : hex("1b20 02 010e")))
      guard isHonest else { return }
      served.dongle.event("0804 00 010e 01")
      let identity = try await served.dongle.takeFrames()
      #expect(identity == ["08" + Bytes(0..<16).reversed().hex, "09010100000000c0"])
      #expect(served.outcomes == [.encrypted(withOldKey: false), .paired(isBonded: true)])
    }
  }

  @Test(arguments: [
    (["01 04 00 05 10 03 03"], "0503"), (["01 04 00 2d 07 03 03"], "0506"), (["01 04"], "050a"),
    (["0d" + Bytes(0..<16).hex], "0508"), (["01 04 00 2d 10 03 03", "0c" + Bytes(0..<64).hex], "050b"),
  ])
  func refusesWeakOrBrokenPairing(messages: [String], refusal: String) throws {
    try Loop.run(.virtual) {
      let served = try await Served(pairing: try Pairing(irk: Bytes(0..<16), identity: nil, file: nil))
      var answer = ""
      for message in messages { answer = try await served.ask(message, channel: 6) }
      #expect(answer == refusal)
    }
  }

  @Test(arguments: ["0f", "ff 01"]) func ignoresAReservedMessage(message: String) throws {
    try Loop.run(.virtual) {
      let served = try await Served(pairing: try Pairing(irk: n1, identity: nil, file: nil))
      let answer = try await served.ask(message, channel: 6)
      #expect(answer == "" && served.outcomes.isEmpty)
    }
  }

  @Test func givesNoIRKForAFixedAddress() throws {
    try Loop.run(.virtual) {
      let served = try await Served(pairing: try Pairing(irk: n1, identity: nil, file: nil))
      let response = try await served.ask("01 04 00 2d 10 0f 0f", channel: 6)
      #expect(response == "02030009100200")
    }
  }

  @Test func holdsARequestThatBeatsTheNewsOfEncryption() throws {
    try Loop.run(.virtual) {
      let pairing = try Pairing(irk: n1, identity: nil, file: nil)
      let layout = try await Served().table.layout
      pairing.storeBond(Bond(peer: Address(value: 0x1122_3344_5566, isRandom: true), key: n2, layout: layout))
      let served = try await Served(pairing: pairing)
      served.dongle.event("3e0d 05 010e 0000000000000000 0000")
      let early = try await served.ask("0a 1100")
      served.dongle.event("0804 00 010e 01")
      let late = try await served.dongle.takeFrames()
      #expect(early == "" && late == ["0b"])
    }
  }

  @Test func saysWhenThePhoneHasAKeyThatTheRoleLacks() throws {
    try Loop.run(.virtual) {
      let served = try await Served(pairing: try Pairing(irk: n1, identity: nil, file: nil))
      served.dongle.event("3e0d 05 010e 0000000000000000 0000")
      let answer = try await served.ask("0a 1100")
      #expect(
        answer == "010a110005" && served.outcomes.map { "\($0)".contains("forget the device") } == [true])
    }
  }

  @Test(arguments: [true, false]) func remembersABondedPhoneFromItsFile(tableIsSame: Bool) throws {
    let path = FileManager.default.temporaryDirectory.appending(path: "bonds-\(UUID())").path
    defer { try? FileManager.default.removeItem(atPath: path) }
    try Loop.run(.virtual) {
      let layout = tableIsSame ? try await Served().table.layout : "another"
      let peer = Address(value: 0x1122_3344_5566, isRandom: true)
      try Pairing(irk: n1, identity: nil, file: path)
        .storeBond(Bond(peer: peer, key: n2, layout: layout, subscriptions: [8: 2, 12: 1]))
      let served = try await Served(pairing: try Pairing(irk: n1, identity: nil, file: path))
      let unencrypted = try await served.peer?.server.notify("token", value: [1])
      served.dongle.event("0804 00 010e 01")
      _ = try await served.peer?.server.notify("token", value: [2])
      let frames = try await served.dongle.takeFrames()
      #expect(unencrypted == nil && frames == [tableIsSame ? "1b0c0002" : "1d08000100ffff"])

      var random = SeededRandom(seed: 6)
      let good = try Files.read(path, limit: 4096)
      var refusals = 0
      for _ in 0..<200 {
        var bytes = good
        bytes[Int(random.next() % UInt64(bytes.count))] = 0x20 + random.bytes(1)[0] % 0x5F
        try Files.write(bytes, to: path)
        do { _ = try Pairing(irk: n1, identity: nil, file: path).bond(with: peer) } catch is RigFault {
          refusals += 1
        }
      }
      #expect(refusals > 50)
    }
  }
}
