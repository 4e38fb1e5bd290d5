import Adverts
import Basics
import Testing

@testable import Host

struct KeyAgreementTests {
  private static let phone = Address(value: 0x1122_3344_5566, isRandom: true)
  private static let role = Address(value: 0xC000_0000_0001, isRandom: true)

  /// A role's agreement, and a phone's side that is written out from the specification's diagrams.
  private struct Meeting {
    var agreement: KeyAgreement
    let isCentral: Bool
    let privateKey = Bytes(1...32)
    var (phoneX, roleX, secret) = (Bytes(), Bytes(), Bytes())
    var (phoneFeatures, roleFeatures) = (hex("04 00 0d 10 02 02"), Bytes())
    var (phoneNonce, roleNonce) = (Bytes(16..<32), Bytes())
    /// What the role has sent and the phone has not yet read.
    var inbox: [PairingMessage] = []

    /// Runs up to the end of the public keys.
    init(_ method: PairingMethod, isCentral: Bool) throws {
      self.isCentral = isCentral
      agreement = KeyAgreement(method, wantsBond: true, isCentral: isCentral, local: role, peer: phone)
      if isCentral { inbox = [agreement.start()] }
      try send(isCentral ? .response : .request, phoneFeatures)
      roleFeatures = try take(isCentral ? .request : .response)
      let point = try #require(Crypto.p256(privateKey))
      try send(.publicKey, Bytes(point[..<32].reversed()) + Bytes(point[32...].reversed()))
      let wire = try take(.publicKey)
      (phoneX, roleX) = (Bytes(point[..<32]), wire[..<32].reversed())
      secret = Bytes(try #require(Crypto.p256(privateKey, times: roleX + wire[32...].reversed())).prefix(32))
    }

    mutating func send(_ code: PairingMessage.Code, _ body: Bytes) throws {
      inbox += try agreement.receive(PairingMessage(code, body))
    }

    mutating func take(_ code: PairingMessage.Code) throws -> Bytes {
      try #require(inbox.first?.code == code)
      return inbox.removeFirst().body
    }

    /// With no bit, only the peripheral confirms.
    mutating func round(bit: Int?) throws {
      let z = bit.map { 0x80 + UInt8($0) } ?? 0
      if bit != nil || isCentral {
        try send(.confirm, PairingMath.f4(phoneX, roleX, phoneNonce, z).reversed())
      }
      let confirm = bit != nil || !isCentral ? try take(.confirm) : nil
      try send(.random, phoneNonce.reversed())
      let before = roleNonce
      roleNonce = try take(.random).reversed()
      #expect(roleNonce != before)
      if let confirm { #expect(confirm.reversed() == PairingMath.f4(roleX, phoneX, roleNonce, z)) }
    }

    /// Gives the phone's key.
    mutating func check(r: String) throws -> Bytes {
      let (a, b) = (hex("01 112233445566"), hex("01 c00000000001"))
      let keys =
        isCentral
        ? PairingMath.f5(secret, roleNonce, phoneNonce, b, a)
        : PairingMath.f5(secret, phoneNonce, roleNonce, a, b)
      let r = Bytes(repeating: 0, count: 12) + hex(r)
      #expect(agreement.key == nil)
      try send(
        .check, PairingMath.f6(keys.macKey, phoneNonce, roleNonce, r: r, io: [0x0D, 0, 4], a, b).reversed())
      let io = Bytes(roleFeatures[..<3].reversed())
      let check = try take(.check)
      #expect(check.reversed() == PairingMath.f6(keys.macKey, roleNonce, phoneNonce, r: r, io: io, b, a))
      return keys.ltk
    }
  }

  @Test(arguments: [true, false]) func provesEachBitOfAPasskey(isCentral: Bool) throws {
    var meeting = try Meeting(.passkey(987_654), isCentral: isCentral)
    #expect(meeting.roleFeatures.starts(with: [0x00, 0, 0x0D]))
    for index in 0..<20 { try meeting.round(bit: 987_654 >> index & 1) }
    let key = try meeting.check(r: "000f1206")
    #expect(meeting.agreement.key == key && meeting.inbox.isEmpty)
  }

  @Test(arguments: [true, false], [0, 19]) func stopsAtTheFirstWrongBit(isCentral: Bool, wrong: Int) throws {
    var meeting = try Meeting(.passkey(0), isCentral: isCentral)
    for _ in 0..<wrong { try meeting.round(bit: 0) }
    let failure = #expect(throws: PairingFailure.self) { try meeting.round(bit: 1) }
    #expect(failure?.reason.rawValue == 0x04 && meeting.agreement.key == nil)
  }

  @Test(arguments: [true, false], [PairingMethod.compare, .justWorks])
  func agreesInOneRound(isCentral: Bool, method: PairingMethod) throws {
    var meeting = try Meeting(method, isCentral: isCentral)
    #expect(meeting.roleFeatures.starts(with: method == .compare ? [0x01, 0, 0x0D] : [0x03, 0, 0x09]))
    try meeting.round(bit: nil)
    let value =
      isCentral
      ? PairingMath.g2(meeting.roleX, meeting.phoneX, meeting.roleNonce, meeting.phoneNonce)
      : PairingMath.g2(meeting.phoneX, meeting.roleX, meeting.phoneNonce, meeting.roleNonce)
    #expect(meeting.agreement.numberToCompare == (method == .compare ? Int(value % 1_000_000) : nil))
    let key = try meeting.check(r: "00000000")
    #expect(meeting.agreement.key == key)
  }

  @Test(arguments: [(PairingMethod.passkey(1), [2, 4]), (.compare, [1, 4]), (.justWorks, [0, 1, 2, 3, 4])])
  func neverFallsBackToAWeakerMethod(method: PairingMethod, capabilities: [Int]) {
    let accepted = (0...4).filter { capability in
      var agreement = KeyAgreement(
        method, wantsBond: true, isCentral: false, local: Self.role, peer: Self.phone)
      return (try? agreement.receive(PairingMessage(.request, [UInt8(capability), 0, 0x0D, 16, 0, 0]))) != nil
    }
    #expect(accepted == capabilities)
  }

  @Test func refusesItsOwnPublicKey() throws {
    var agreement = KeyAgreement(
      .passkey(1), wantsBond: true, isCentral: true, local: Self.role, peer: Self.phone)
    _ = agreement.start()
    let ours = try agreement.receive(PairingMessage(.response, hex("04 00 0d 10 00 00")))
    #expect(throws: PairingFailure.self) { try agreement.receive(ours[0]) }
  }

  @Test func showsSixDigits() {
    #expect([0, 4711, 999_999].map(PairingMethod.digits) == ["000000", "004711", "999999"])
  }
}
