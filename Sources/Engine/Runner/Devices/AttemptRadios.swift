import Adverts
import Basics
import EventLoop
import Host
import Plans
import Records
import Roles

/// The dongles' side of one attempt: the roles, the witness, and the proof that all of them worked.
@Loop final class AttemptRadios {
  var onEvent: (Event.Lane, _ source: String, RoleEvent) -> Void = { _, _, _ in }
  var onFault: (Fault.Part, _ since: Instant, String) -> Void = { _, _, _ in }
  let pairingHelp = PairingHelp()
  /// An iPhone does not, since Core Bluetooth sends only the advertisements of Bluetooth 4.
  var phonesMaySendLongAdverts = true
  /// On a rig with several bays.
  var leaks: LeakRegister.Post?

  /// Two advertisements of a backgrounded iPhone.
  private static let lookout = TimeSpan.milliseconds(600)

  private(set) var assignment: DongleAssignment
  private(set) var roles: [RoleSpec] = []
  private let random: SeededRandom
  private let label: String
  private let bondFolder: String?
  private var players: [String: Player] = [:]
  /// The role behind each address that has been on the air. Kept only if some role scans.
  private var ownAddresses: [String: String] = [:]
  private var hasScanner = false
  private var advertisingPhones: Int
  private var opened = Loop.now
  private var witness: Witness?
  private var monitor: Task<Void, Never>?
  private var wantsCheck = false
  private var blamed: Set<String> = []
  private let changed = Condition()

  /// `label` names the attempt, so that each draws its own identities. The `keptRoles` reuse the one that they last
  /// bonded with.
  init(
    _ assignment: DongleAssignment, roles: [RoleSpec], marks: [BluetoothUUID], advertisingPhones: Int,
    random: SeededRandom,
    label: String, bondFolder: String?, keptRoles: Set<String> = []
  ) {
    self.assignment = DongleAssignment(witness: assignment.witness)
    (self.random, self.label, self.bondFolder, self.advertisingPhones) = (
      random, label, bondFolder, advertisingPhones
    )
    if assignment.witness != nil {
      witness = Witness(marks: marks, intervals: [:], allowance: advertisingPhones)
    }
    for (role, part) in zip(roles, assignment.players) {
      seat(role, on: part, keepsIdentity: keptRoles.contains(role.name))
    }
  }

  /// Once it is open. The role is a new device, since it is not known whether a step will wait for its pairing.
  func add(_ role: RoleSpec, on part: DongleAssignment.Part, advertisingPhones: Int) {
    self.advertisingPhones = max(self.advertisingPhones, advertisingPhones)
    seat(role, on: part, keepsIdentity: false)
    part.controller.onFault = { [weak self] in self?.fail(part, $0) }
  }

  private func seat(_ role: RoleSpec, on part: DongleAssignment.Part, keepsIdentity: Bool) {
    roles.append(role)
    assignment.players.append(part)
    if role.gives(.heard) {
      hasScanner = true
      for (name, identity) in identities {
        if let address = identity["address"] { ownAddresses[address] = name }
      }
    }
    var context = RoleContext(
      payloads: random.fork(role.name), addresses: part.dongle.slot.addresses.fork("\(label)/\(role.name)"),
      bondFolder: bondFolder,
      emit: { [weak self] in self?.recordEvent($0, from: role.name) },
      fault: { [weak self] in self?.fail(part, $0) })
    context.pairingHelp = pairingHelp
    context.roleAt = { [weak self] in self?.ownAddresses[$0] }
    context.programFault = { [weak self] in self?.onFault(.program, $1, "\($0)") }
    context.shortfall = { [weak self] in self?.spoil(role.name, on: part.dongle, $0) }
    context.keepsIdentity = keepsIdentity
    players[role.name] = Player(role, on: part.controller, context: context)
    guard let listener = assignment.witness else { return }
    let isAudible = role.advertises && role.isAudible(to: listener.controller.capabilities)
    witness?.expect(
      role.name, every: isAudible ? role.interval ?? .seconds(3) : nil, allowance: advertisingPhones)
  }

  var identities: [String: Facts] { players.mapValues(\.identity) }

  var controllers: [Controller] { assignment.players.map(\.controller) }

  /// The roles are being weakened on purpose, so the witness need not hear them.
  var isFaded = false {
    didSet { if isFaded != oldValue { witness?.noteFade(isFaded, at: Loop.now) } }
  }

  /// The RSSI of the first link that a role has, in dBm.
  func linkStrength() async -> Int? {
    for controller in controllers {
      if let rssi = await Loop.shielded({ try? await controller.readLinkStrength() }) { return rssi }
    }
    return nil
  }

  func open() async throws {
    opened = Loop.now
    for player in players.values { player.takeController() }
    for part in assignment.all { part.controller.onFault = { [weak self] in self?.fail(part, $0) } }
    if let listener = assignment.witness {
      try await guarded(listener) {
        // A scan request takes the moment after an advertisement in which the phone sends its own, or
        // asks to connect. So scan responses are asked for only before the roles are on the air.
        try await listener.controller.scan(active: true) { [weak self] in self?.hear($0, at: $1) }
        try await Loop.sleep(for: Self.lookout)
        try await listener.controller.scan(active: false) { [weak self] in self?.hear($0, at: $1) }
      }
    }
    monitor = Loop.spawn { try? await self.watch() }
  }

  /// Has the roles act at once. Nil after a fault.
  func perform<Value: Sendable>(
    _ names: [String], _ action: @escaping @Loop (Player, String) async throws -> Value
  ) async throws -> [Value]? {
    let results = await Loop.all(names) { name -> Value? in
      guard let player = self.players[name], let part = self.part(of: name) else { return nil }
      return try await self.guarded(part) { try await action(player, name) }
    }
    let values = try results.compactMap { try $0.get() }
    return values.count == names.count ? values : nil
  }

  var hasPrograms: Bool { roles.contains(where: \.hasProgram) }

  /// Waits until the roles' programs have answered the events so far, or have failed.
  func awaitPrograms() async throws {
    for role in roles { try await players[role.name]?.awaitProgram() }
  }

  /// A dongle that answers now has worked until now, which is what lets a sample outlive a later fault.
  func checkSoon() {
    wantsCheck = true
    changed.signal()
  }

  /// The last proof, while the roles are still on the air. `unanswered` are the steps whose event never came.
  func conclude(unanswered: () -> [Measurement] = { [] }) async throws {
    if let patience = witness?.patience, assignment.all.allSatisfy({ $0.controller.fault == nil }) {
      try await changed.wait(upTo: patience) { witness?.isWaiting == false }
    }
    for role in roles {
      try await players[role.name]?.checkProgram()
      guard advertisingPhones > 0, phonesMaySendLongAdverts else { continue }
      let heard = EventName(source: role.name, name: "heard")
      players[role.name]?.doubtSilence(
        hasMissed: unanswered().contains { $0.event == heard && $0.stimulus != nil })
    }
    for part in assignment.players {
      try await guarded(part) { try await part.controller.awaitOverdueData() }
    }
    try await check(isEnd: true)
  }

  /// Leaves every dongle silent. Works in a cancelled task.
  func close() async {
    monitor?.cancel()
    await monitor?.value
    await Loop.shielded {
      for controller in self.controllers { await controller.endFade() }
      _ = await Loop.all(self.roles.compactMap { self.players[$0.name] }) { await $0.finish() }
      _ = try? await self.assignment.witness?.controller.silence()
    }
    for part in assignment.all { part.controller.onFault = nil }
  }

  /// A hung dongle says nothing, so each is asked: every second at first, less often in a long trial.
  private func watch() async throws {
    let start = Loop.now
    // The kernel suspends a dongle after two idle seconds, unless blerig could forbid that.
    let longest = TimeSpan.seconds(assignment.all.contains { $0.dongle.mayAutosuspend } ? 1 : 30)
    while true {
      try await changed.wait(upTo: min(max((Loop.now - start) / 8, .seconds(1)), longest)) { wantsCheck }
      wantsCheck = false
      // Cancelling a command half-way would leave its controller in an unknown state.
      await Loop.shielded { try? await self.check(isEnd: false) }
    }
  }

  private func check(isEnd: Bool) async throws {
    for part in assignment.all { try await guarded(part) { try await part.controller.ping() } }
    guard let listener = assignment.witness, let doubt = witness?.doubt(at: Loop.now, isEnd: isEnd) else {
      return
    }
    if let speaker = doubt.role.flatMap(part), assignment.all.allSatisfy({ $0.controller.fault == nil }) {
      // Either may be the one at fault, and spares will show which.
      for part in [speaker, listener] where !blamed.contains(part.dongle.name) {
        blamed.insert(part.dongle.name)
        part.dongle.distrust()
      }
    }
    onFault(.witness, doubt.since, doubt.cause)
  }

  private func part(of role: String) -> DongleAssignment.Part? {
    roles.firstIndex { $0.name == role }.map { assignment.players[$0] }
  }

  @discardableResult
  private func guarded<Value>(_ part: DongleAssignment.Part, _ body: @Loop () async throws -> Value)
    async throws
    -> Value?
  {
    do {
      return try await body()
    } catch {
      try Task.checkCancellation()
      fail(part, error)
      return nil
    }
  }

  private func fail(_ part: DongleAssignment.Part, _ error: any Error) {
    if part.controller.fault == nil || part.controller.hasDataFault { part.dongle.distrust() }
    onFault(.dongle, part.controller.lastSignOfLife, "the dongle \(part.dongle.name.quoted): \(error)")
  }

  /// The dongle is not broken, so it keeps its place and is not opened again.
  private func spoil(_ role: String, on dongle: Dongle, _ cause: RigFault) {
    onFault(
      .dongle, opened, "the dongle \(dongle.name.quoted) could not play \(role.quoted) as written: \(cause)")
  }

  private func recordEvent(_ event: RoleEvent, from role: String) {
    onEvent(.role, role, event)
    leaks?.notice(event, of: role)
    if event.kind == .connected { part(of: role)?.dongle.isHearingSettled = true }
    if hasScanner, event.kind == .onAir, let address = event.fields["address"] {
      ownAddresses[address] = role
    }
    if let first = witness?.noticed(event, of: role) {
      confirm(role, at: first, ["address": event.fields["address"]])
    }
    if witness != nil { changed.signal() }
  }

  private func hear(_ report: AdvertisingReport, at time: Instant) {
    leaks?.hear(report.address.description, at: time)
    guard let role = witness?.heard(report, at: time) else { return }
    confirm(role, at: time, ["address": report.address.description, "rssi": report.rssi.map(String.init)])
    changed.signal()
  }

  private func confirm(_ role: String, at time: Instant, _ fields: Facts) {
    part(of: role)?.dongle.strikes = 0
    assignment.witness?.dongle.strikes = 0
    onEvent(.witness, role, RoleEvent(at: time, .heard, fields: fields))
  }
}
