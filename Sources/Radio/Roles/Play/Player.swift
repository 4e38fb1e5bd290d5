import Adverts
import Basics
import EventLoop
import Host

/// One role on one controller for one attempt.
@Loop package final class Player {
  let spec: RoleSpec
  let controller: Controller
  let context: RoleContext
  let identities: Identities
  let stage: AdvertisingSlots
  let guests: RoleConnections
  let listener: Listener?
  let chores: RoleTasks
  /// Steps and chores take turns, so that none sees another half done.
  let turnstile = Turnstile()

  var current: Identity?
  private(set) var isStarted = false
  /// The chores that run only while the role is started.
  var timers: [Task<Void, Never>?] = []
  var nextRotation: Instant?
  var replayAddresses: [Address] = []
  var playback: Playback?
  var hasNotedTurns = false
  /// The address that the controller is set to scan from.
  var scanAddress: Address?
  var isConnecting = false
  private var hasFinished = false

  package init(_ spec: RoleSpec, on controller: Controller, context: RoleContext) {
    (self.spec, self.controller, self.context) = (spec, controller, context)
    identities = Identities(spec, context: context)
    stage = AdvertisingSlots(controller)
    guests = RoleConnections(spec, context: context)
    listener = spec.scan.map { Listener($0, context: context) }
    chores = RoleTasks(fault: context.fault)
    controller.onAir = { address, isOn, at in
      context.emit(
        RoleEvent(at: at, name: isOn ? "on-air" : "off-air", fields: ["address": address.description]))
    }
    controller.onLink = { [weak self] link, at in
      self?.guests.admit(link, at: at)
      self?.settleSoon()
    }
    controller.onInterruption = { [weak self] in self?.settleSoon() }
    guests.onLeft = { [weak self] in self?.settleSoon() }
    guests.onDrop = { [weak self] in self?.drop($0, $1) }
  }

  /// Empty until the role is prepared.
  package var identity: Facts { current?.facts(of: spec) ?? [:] }

  /// Everything short of the enable. The first call gives the first identity either way.
  package func prepare(newIdentity: Bool) async throws {
    try await turnstile.pass { try await getReady(newIdentity: newIdentity) }
  }

  package func start() async throws -> RoleStimulus {
    try await turnstile.pass {
      if current == nil { try await getReady(newIdentity: false) }
      let wasStarted = isStarted
      isStarted = true
      let enable = try await updateAdvertising()
      if !wasStarted { startTimers(at: enable?.end ?? Loop.now) }
      return airing(enable, at: "start")
    }
  }

  /// Links stay.
  package func stop() async throws -> RoleStimulus {
    try await turnstile.pass {
      standDown()
      if listener != nil { return RoleStimulus(try await settleScan()) }
      let disables = try await stage.show { (false, false) }.off
      return RoleStimulus(disables.last, opens: disables.first?.start)
    }
  }

  package func rotate() async throws -> RoleStimulus {
    try await turnstile.pass {
      if current == nil { try await getReady(newIdentity: false) }
      let enable = try await rotate(at: nextWindow)
      return airing(enable, at: "rotate")
    }
  }

  package func disconnect() async throws -> RoleStimulus {
    try await turnstile.pass {
      let goodbyes = try await Loop.all(guests.peers.map(\.link), controller.disconnect).map { try $0.get() }
      guard let last = goodbyes.max(by: { $0.end < $1.end }) else { return RoleStimulus(nil, hadPeer: false) }
      stage.turn = 0
      let enable = try await updateAdvertising()
      return RoleStimulus(enable ?? last, opens: goodbyes.map(\.start).min())
    }
  }

  package func vanish() async throws -> RoleStimulus {
    try await turnstile.pass {
      standDown()
      return RoleStimulus(try await silence())
    }
  }

  package func notify(characteristic: String, value: Bytes) async throws -> RoleStimulus {
    guests.table.set(characteristic, to: value)
    let peers = guests.peers
    let sent = try await Loop.all(peers) { try await $0.server.notify(characteristic, value: value) }
      .compactMap { try $0.get() }
    if let fault = controller.fault { throw fault }
    if let room = peers.map({ min($0.server.mtu - 3, ATT.largestValue) }).min(), room < value.count,
      !sent.isEmpty
    {
      context.note("a notification of \(value.count) bytes was cut to the \(room) that the link's MTU allows")
    }
    return RoleStimulus(sent.max { $0.end < $1.end }, opens: sent.map(\.start).min(), hadPeer: !sent.isEmpty)
  }

  /// Says goodbye, ends the role's tasks and leaves the controller silent. Works in a cancelled task.
  package func finish() async {
    guard !hasFinished else { return }
    (hasFinished, guests.isMuted) = (true, true)
    standDown()
    await Loop.shielded { [self] in
      await chores.end()
      try? await turnstile.pass {
        // Off the air first, or the phone would come straight back.
        if !guests.peers.isEmpty { _ = try? await updateAdvertising() }
        // A phone that has left would hold the goodbye up for its whole timeout.
        let goodbyes = guests.peers.map { peer in
          Loop.spawn { _ = try? await self.controller.disconnect(peer.link) }
        }
        let patience = Loop.after(.seconds(1)) { for goodbye in goodbyes { goodbye.cancel() } }
        for goodbye in goodbyes { await goodbye.value }
        patience.cancel()
        do { _ = try await silence() } catch let fault as RigFault { context.fault(fault) }
      }
    }
    (controller.onAir, controller.onLink, controller.onInterruption) = (nil, nil, nil)
  }

  /// A connection takes the role off the air.
  var wantsLead: Bool { guests.peers.isEmpty || spec.link.keepsAdvertising }

  /// Brings the controller in line with the role's state. Gives the first enable that this took.
  func updateAdvertising() async throws -> Interval? {
    if listener != nil { return try await settleScan() }
    return try await stage.show { (wantsLead, isStarted && (wantsLead || playback == nil)) }.on
  }

  private func getReady(newIdentity: Bool) async throws {
    let now = Loop.unixTime(at: Loop.now)
    if let old = current {
      let windows = spec.rotation.every == nil ? nil : spec.rotation.windows
      if newIdentity {
        try adopt(try await identities.next(after: old, at: nextWindow, isStranger: true))
      } else if !isStarted, let windows, windows.number(at: now) > windows.number(at: old.time) {
        try adopt(try await identities.next(after: old, at: now, isStranger: false))
      }
    } else {
      try adopt(try await identities.first(at: now))
    }
    if isStarted {
      // The start that follows puts the new identity on the air, and is timed from that.
      guard newIdentity else { return }
      standDown()
      _ = try await updateAdvertising()
    }
    rewind()
    if listener == nil { try await stage.preload() } else { try await prepareScan() }
  }

  /// Lest a wait for the phone to find the role be taken for the app's failure.
  private func airing(_ enable: Interval?, at step: String) -> RoleStimulus {
    var stimulus = RoleStimulus(enable)
    stimulus.isHeldOff = isStarted && spec.advertises && !wantsLead && (enable == nil || step == "rotate")
    if stimulus.isHeldOff {
      context.note(
        "a phone was connected at a '\(step)' step, so the role stayed off the air until that link ended")
    }
    return stimulus
  }

  private func standDown() {
    isStarted = false
    for timer in timers { timer?.cancel() }
    timers = []
    rewind()
  }

  private func silence() async throws -> Interval {
    scanAddress = nil
    return try await controller.silence()
  }

  private func settleSoon() {
    chores.run { _ = try await self.turnstile.pass { try await self.updateAdvertising() } }
  }

  private func drop(_ link: Link, _ drop: LinkSpec.Drop) {
    chores.run { [self] in
      try await Loop.sleep(for: drop.delay)
      try await turnstile.pass {
        guard link.isOpen else { return }
        _ = drop.saysGoodbye ? try await controller.disconnect(link) : try await silence()
        _ = try await updateAdvertising()
      }
    }
  }
}
