import Adverts
import Basics
import EventLoop
import HCI
import Host

/// A role's connections: serves them, and turns what happens on them into events.
@Loop final class RoleConnections {
  let table = GATTTable(deviceName: "", services: [])
  private var pairing: Pairing?
  private(set) var peers: [Peer] = []
  var onLeft: (@Loop () -> Void)?
  /// The role's `drop` has been set off.
  var onDrop: (@Loop (Link, LinkSpec.Drop) -> Void)?
  /// The attempt is over, so nothing that follows is the phone's doing.
  var isMuted = false

  private let spec: RoleSpec
  private let context: RoleContext
  private let behaviours: [String: TableSpec.Characteristic]
  private var sinks: [String: Sink]
  private var lastWritten: [String: Bytes] = [:]
  private var connections = 0
  private var drops = 0
  private var doomed: [Link] = []

  init(_ spec: RoleSpec, context: RoleContext) {
    (self.spec, self.context) = (spec, context)
    behaviours = Dictionary(spec.table.characteristics.map { ($0.attribute.name, $0) }) { first, _ in first }
    sinks = behaviours.compactMapValues(\.sink)
  }

  func serve(as identity: Identity) {
    let before = peers.isEmpty ? nil : table.layout
    let name = identity[.name].map(IdentityField.name.text) ?? spec.advert?.hiddenName ?? spec.name
    table.replace(deviceName: name, services: identity.services(of: spec))
    if let before, before != table.layout { for peer in peers { peer.server.tableChanged() } }
  }

  /// Bonds outlast the attempt only for a role that will be the same device next time.
  func arrangePairing(irk: Bytes) throws {
    guard let settings = spec.pairing, pairing?.irk != irk else { return }
    var (identity, lasts) = (Address?.none, spec.irk != nil)
    if case .literal(let address) = spec.addressing {
      (identity, lasts) = (address, true)
    } else if spec.addressing == .drawn(.resolvable) {
      let digest = Crypto.hmacSHA256(key: irk, Bytes("identity".utf8))
      identity = Address(wire: digest[..<5] + [digest[5] | 0xC0], isRandom: true)
    }
    let file =
      lasts
      ? identity.flatMap { address in context.bondFolder.map { "\($0)/\(address.wire.reversed().hex).json" } }
      : nil
    pairing = try Pairing(irk: irk, identity: identity, file: file)
    pairing?.bonds = settings.bonds
    pairing?.onFault = context.fault
  }

  func admit(_ link: Link, at: Instant) {
    let peer = Peer(link, table: table, mtu: spec.link.mtu, pairing: pairing)
    peers.append(peer)
    peer.server.announcesChange = spec.link.announcesChange
    peer.server.onAccess = { self.accessed($0, $1, by: link, at: $2) }
    peer.security.onOutcome = { self.secured($0, with: link, at: $1) }
    peer.onParametersAnswered = { self.emit(.parameters, ["accepted": "\($0)"], on: link, at: $1) }
    peer.onEnd = { self.left(link, $0, at: $1) }
    connections += 1
    let timing = link.parameters
    let fields: Facts = [
      "number": "\(connections)", "interval": "\(timing.longest)", "timeout": "\(timing.timeout)",
    ]
    emit(.connected, fields, on: link, at: at)
    guard !link.isCentral else { return }
    if let parameters = spec.link.parameters { peer.request(parameters) }
    if spec.pairing?.asks == true { peer.security.requestSecurity() }
  }

  /// Also sets off the role's `drop`.
  func emit(_ kind: RoleEvent.Kind, _ details: Facts, on link: Link, at: Instant) {
    guard !isMuted else { return }
    var fields: Facts = ["peer": link.peer.description]
    for fact in details { fields[fact.name] = fact.value }
    context.emit(RoleEvent(at: at, kind, fields: fields))
    guard let drop = spec.link.drop, drop.event == kind, drops < drop.times, !isDoomed(link),
      drop.characteristic == nil || drop.characteristic == details["characteristic"]
    else { return }
    drops += 1
    doomed.append(link)
    onDrop?(link, drop)
  }

  /// The fields of a write, whichever side made it.
  func describe(written value: Bytes, name: String, uuid: BluetoothUUID) -> Facts {
    let isRepeat = lastWritten.updateValue(value, forKey: name) == value
    return [
      "characteristic": name, "uuid": "\(uuid)", "value": value.hex, "size": "\(value.count)",
      "repeat": "\(isRepeat)",
    ]
  }

  private func isDoomed(_ link: Link) -> Bool { doomed.contains { $0 === link } }

  private func accessed(_ access: GATTServer.Access, _ target: GATTCharacteristic, by link: Link, at: Instant)
    -> TimeSpan?
  {
    var delay = behaviours[target.name]?.delay
    var fields: Facts = ["characteristic": target.name, "uuid": "\(target.uuid)"]
    switch access {
    case .read(let value):
      fields["value"] = value.hex
      emit(.read, fields, on: link, at: at)
    case .written(let value, let isOversize):
      fields = describe(written: value, name: target.name, uuid: target.uuid)
      for fact in sinks[target.name]?.checkWrite(value, isOversize: isOversize) ?? [:] {
        fields[fact.name] = fact.value
      }
      emit(.written, fields, on: link, at: at)
    case .subscribed(let indications):
      delay = .zero
      fields["kind"] = indications ? "indicate" : "notify"
      emit(.subscribed, fields, on: link, at: at)
    }
    return isDoomed(link) && spec.link.drop?.delay == .zero ? nil : delay
  }

  private func secured(_ outcome: SecurityManager.Outcome, with link: Link, at: Instant) {
    switch outcome {
    case .paired(let isBonded): emit(.paired, ["bonded": "\(isBonded)"], on: link, at: at)
    case .encrypted(let withOldKey):
      emit(.encrypted, ["key": withOldKey ? "stored" : "new"], on: link, at: at)
    case .failed(let cause): context.note("pairing did not take place: \(cause)")
    }
  }

  private func left(_ link: Link, _ ending: Link.Ending, at: Instant) {
    peers.removeAll { $0.link === link }
    doomed.removeAll { $0 === link }
    switch ending {
    // The phone did nothing, and the fault is reported by itself.
    case .fault: return
    case .reset: emit(.disconnected, ["by": "role", "reason": "vanished"], on: link, at: at)
    case .disconnected(let reason):
      let side = reason == 0x16 ? "role" : [0x08, 0x22, 0x3E].contains(reason) ? "timeout" : "peer"
      emit(.disconnected, ["by": side, "reason": HCIEvent.describe(status: reason)], on: link, at: at)
      onLeft?()
    }
  }
}
