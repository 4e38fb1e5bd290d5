import Adverts
import Basics
import EventLoop
import HCI

@testable import Host

func hex(_ text: String) -> Bytes { (try? Bytes(hex: text)) ?? Bytes("bad hex in a test".utf8) }

/// Says yes to every command, and otherwise only what a test tells it to.
@Loop final class ScriptedDongle: Transport {
  /// What follows the opcode in Command Complete; nil for no answer.
  var answers: [UInt16: Bytes?] = [
    0x1001: hex("00 06 bb22 06 0a00 bb22"), 0x1009: hex("00 1371da7d1a00"),
    0x2003: hex("00 0100000000000000"),
    0x2002: hex("00 1b00 02"),
  ]
  var credits: UInt8 = 1
  var freesBuffers = true
  private(set) var commands: [Bytes] = []
  private(set) var fragments: [Bytes] = []
  private(set) var isClosed = false
  private(set) var lose: (@Loop (RigFault) -> Void)?
  private var deliver: (@Loop (Packet, Instant) -> Void)?

  static let connection = "3e13 01 00 010e 01 01 665544332211 1800 0000 4800 00"

  var opcodes: [UInt16] { commands.map { UInt16($0[1]) << 8 | UInt16($0[0]) } }

  func listen(packet: @escaping @Loop (Packet, Instant) -> Void, lost: @escaping @Loop (RigFault) -> Void) {
    (deliver, lose) = (packet, lost)
  }

  func send(_ packet: Packet) {
    if packet.kind == .acl {
      fragments.append(packet.bytes)
      if freesBuffers { Loop.after(.milliseconds(1)) { self.event("1305 01 010e 0100") } }
      return
    }
    commands.append(packet.bytes)
    guard let result = answers[opcodes[commands.count - 1], default: [0]] else { return }
    let body = [credits] + packet.bytes[..<2] + result
    Loop.after(.milliseconds(1)) { self.event(([0x0E, UInt8(body.count)] + body).hex) }
  }

  func close() async { isClosed = true }

  func event(_ text: String) { deliver?(Packet(.event, hex(text)), Loop.now) }

  func fragment(_ bytes: Bytes, isFirst: Bool = true) {
    deliver?(Packet(.acl, [0x01, isFirst ? 0x2E : 0x1E] + bytes.count.word + bytes), Loop.now)
  }

  func frame(_ payload: Bytes, channel: Int = 4) { fragment(payload.count.word + channel.word + payload) }

  /// The payloads of the frames that the host has sent since the last call.
  func takeFrames() async throws -> [String] {
    try await Loop.sleep(for: .milliseconds(50))
    var frames: [Bytes] = []
    for packet in fragments {
      if packet[1] & 0x10 == 0 { frames.append([]) }
      frames[frames.count - 1] += packet[4...]
    }
    fragments = []
    return frames.map { $0[4...].hex }
  }
}

/// A host with one peer on a scripted dongle.
@Loop final class Served {
  let dongle = ScriptedDongle()
  private(set) var controller: Controller?
  private(set) var peer: Peer?
  private(set) var accesses: [GATTServer.Access] = []
  private(set) var outcomes: [SecurityManager.Outcome] = []

  /// Handles: 10 the service, 12 and 13 `token`, 15 `sink`, 17 `secret`.
  let table: GATTTable = {
    let uuid = BluetoothUUID(written: Bytes(0..<16)) ?? BluetoothUUID(0)
    var secret = GATTCharacteristic(name: "secret", uuid: BluetoothUUID(0xFFF3), properties: [.read])
    secret.needsEncryption = true
    let characteristics = [
      GATTCharacteristic(
        name: "token", uuid: uuid, properties: [.read, .write, .notify, .indicate], value: Bytes(0..<30)),
      GATTCharacteristic(name: "sink", uuid: BluetoothUUID(0xFFF2), properties: [.writeWithoutResponse]),
      secret,
    ]
    return GATTTable(deviceName: "Tag", services: [GATTService(uuid: uuid, characteristics: characteristics)])
  }()

  init(pairing: Pairing? = nil, connected: Bool = true, address: UInt64 = 0xC000_0000_0001) async throws {
    let controller = try await Controller.open(dongle)
    self.controller = controller
    controller.onLink = { link, _ in
      self.peer = Peer(link, table: self.table, mtu: 517, pairing: pairing)
      self.peer?.security.onOutcome = { outcome, _ in self.outcomes.append(outcome) }
      self.peer?.server.onRequest = { request in
        self.accesses.append(request.access)
        request.respond(.accepted)
      }
    }
    var advert = Advertisement()
    (advert.isConnectable, advert.address) = (true, Address(value: address, isRandom: true))
    try await controller.load(advert, into: 0)
    _ = try await controller.enable(0)
    if connected { dongle.event(ScriptedDongle.connection) }
  }

  /// The host's answers, joined by spaces.
  func ask(_ pdu: String, channel: Int = 4) async throws -> String {
    dongle.frame(hex(pdu), channel: channel)
    return try await dongle.takeFrames().joined(separator: " ")
  }
}
