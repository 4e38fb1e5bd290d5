import Adverts
import Basics
import EventLoop

/// The peripheral's side of LE Secure Connections with Just Works (Core, Vol 3, Part H, 2.3.5.6).
@Loop package final class SecurityManager {
  package enum Outcome: Equatable, Sendable {
    case paired(isBonded: Bool)
    case encrypted(withOldKey: Bool)
    case failed(String)
  }

  package var onOutcome: (@Loop (Outcome, Instant) -> Void)?

  private enum Code: UInt8 {
    case request = 0x01
    case response, confirm, random, failed
    case identityKey = 0x08
    case identityAddress
    case securityRequest = 0x0B
    case publicKey, check, keypress
  }

  private struct Failure: Error {
    let reason: UInt8
    let text: String
  }

  /// What has been said so far, most significant byte first.
  private struct Exchange {
    /// Nil while waiting for encryption.
    var awaited: Code? = .publicKey
    var request: Bytes
    var response: Bytes
    var secret = Bytes()
    var theirNonce = Bytes()
    let nonce = PairingMath.secret(16)
    var bond: Bond?

    var isBonding: Bool { response[2] & 1 == 1 }
  }

  private let link: Link
  private let server: GATTServer
  private let pairing: Pairing?
  private var exchange: Exchange?
  private var bond: Bond?

  init(_ link: Link, server: GATTServer, pairing: Pairing?) {
    (self.link, self.server, self.pairing) = (link, server, pairing)
    bond = pairing?.bond(with: link.peer)
    server.isBonded = bond != nil
    link.key = { self.key(at: $0) }
    link.onEncrypted = { self.encrypted(at: $0) }
  }

  /// Asks the central to pair, or to encrypt if it has a key.
  package func requestSecurity() { send(.securityRequest, [pairing?.bonds == true ? 0x09 : 0x08]) }

  func close() {
    if link.isEncrypted { keepBond() }
    onOutcome = nil
  }

  func receive(_ frame: Bytes, at: Instant) {
    let (code, body) = (Code(rawValue: frame[0]), Bytes(frame.dropFirst()))
    if code == .keypress { return }
    if code == .failed {
      if exchange.take() != nil {
        onOutcome?(.failed("the peer gave up with reason 0x\(body.prefix(1).hex)"), at)
      }
      return
    }
    do throws(Failure) {
      guard let pairing, !link.isCentral else {
        throw Failure(reason: 0x05, text: "the role has no 'pairing'")
      }
      if code == .request { return try begin(body, pairing) }
      guard let code, var state = exchange, code == state.awaited else {
        throw Failure(
          reason: code == nil ? 0x07 : 0x08, text: "the peer sent message \(frame[0]) out of turn")
      }
      try advance(&state, code, body)
      exchange = state
      if code == .identityAddress { finish(at: at) }
    } catch {
      exchange = nil
      send(.failed, [error.reason])
      onOutcome?(.failed(error.text), at)
    }
  }

  private func key(at: Instant) -> Bytes? {
    if let key = (exchange?.bond ?? bond)?.key { return key }
    onOutcome?(.failed("the phone has a bond whose key the role lacks; have it forget the device"), at)
    return nil
  }

  private func begin(_ request: Bytes, _ pairing: Pairing) throws(Failure) {
    try expect(request, size: 6)
    guard request[2] & 0x08 != 0 else {
      throw Failure(reason: 0x03, text: "the peer offers only legacy pairing")
    }
    guard request[3] == 16 else {
      throw Failure(reason: 0x06, text: "the peer wants a key of under 16 bytes")
    }
    let bonds = pairing.bonds && request[2] & 1 == 1
    // No input and no output; of the keys, only identities are exchanged.
    let keys: UInt8 = bonds ? 0x02 : 0
    // A controller that holds a device's IRK may ignore its fixed address (Core, Vol 6, Part B, 4.7).
    let ours = link.local.kind == .resolvable ? keys : 0
    let response: Bytes = [0x03, 0, bonds ? 0x09 : 0x08, 16, request[4] & keys, request[5] & ours]
    exchange = Exchange(request: request, response: response)
    send(.response, response)
  }

  private func advance(_ state: inout Exchange, _ code: Code, _ body: Bytes) throws(Failure) {
    try expect(body, size: code == .publicKey ? 64 : code == .identityAddress ? 7 : 16)
    switch code {
    case .publicKey:
      let theirs = Bytes(body[..<32].reversed() + body[32...].reversed())
      let scalar = PairingMath.secret(32)
      guard let ours = Crypto.p256(scalar), let shared = Crypto.p256(scalar, times: theirs) else {
        throw Failure(reason: 0x0B, text: "the peer's public key is not on the curve")
      }
      (state.secret, state.awaited) = (Bytes(shared[..<32]), .random)
      send(.publicKey, Bytes(ours[..<32].reversed() + ours[32...].reversed()))
      send(.confirm, PairingMath.f4(Bytes(ours[..<32]), Bytes(theirs[..<32]), state.nonce, 0).reversed())
    case .random:
      (state.theirNonce, state.awaited) = (body.reversed(), .check)
      send(.random, state.nonce.reversed())
    case .check:
      let (a, b) = (PairingMath.bytes(of: link.peer), PairingMath.bytes(of: link.local))
      let (macKey, key) = PairingMath.f5(state.secret, state.theirNonce, state.nonce, a, b)
      let zero = Bytes(repeating: 0, count: 16)
      let (theirIO, ourIO) = (Bytes(state.request[..<3].reversed()), Bytes(state.response[..<3].reversed()))
      guard
        PairingMath.f6(macKey, state.theirNonce, state.nonce, r: zero, io: theirIO, a, b) == body.reversed()
      else { throw Failure(reason: 0x0B, text: "the peer's key check is wrong") }
      (state.bond, state.awaited) = (Bond(peer: link.peer, key: key), nil)
      send(.check, PairingMath.f6(macKey, state.nonce, state.theirNonce, r: zero, io: ourIO, b, a).reversed())
    case .identityKey:
      state.bond?.irk = body.reversed()
      state.awaited = .identityAddress
    default: state.bond?.peer = Address(wire: Bytes(body[1...]), isRandom: body[0] == 1)
    }
  }

  private func encrypted(at: Instant) {
    guard let state = exchange, state.bond != nil, state.awaited == nil, let pairing else {
      guard let bond else { return }
      // A bonded client keeps its subscriptions and its cache between links.
      server.subscriptions.merge(bond.subscriptions) { now, _ in now }
      if bond.layout != server.table.layout { server.tableChanged() }
      onOutcome?(.encrypted(withOldKey: true), at)
      return
    }
    onOutcome?(.encrypted(withOldKey: false), at)
    if state.response[5] != 0 {
      let identity = pairing.identity ?? link.local
      send(.identityKey, pairing.irk.reversed())
      send(.identityAddress, [identity.isRandom ? 1 : 0] + identity.wire)
    }
    if state.response[4] == 0 { finish(at: at) } else { exchange?.awaited = .identityKey }
  }

  private func finish(at: Instant) {
    guard let state = exchange.take() else { return }
    bond = state.isBonding ? state.bond : nil
    keepBond()
    onOutcome?(.paired(isBonded: state.isBonding), at)
  }

  private func keepBond() {
    guard var bond else { return }
    (bond.layout, bond.subscriptions) = (server.table.layout, server.subscriptions)
    pairing?.storeBond(bond)
  }

  private func expect(_ body: Bytes, size: Int) throws(Failure) {
    guard body.count == size else {
      throw Failure(reason: 0x0A, text: "the peer sent a message of the wrong size")
    }
  }

  private func send(_ code: Code, _ body: Bytes) { link.send([code.rawValue] + body, on: .security) }
}
