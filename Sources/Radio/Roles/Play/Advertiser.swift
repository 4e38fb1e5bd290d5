import Adverts
import Basics
import EventLoop
import Host

/// The radio of a role that has `advertise`. It works out what should be on the air (the role's own
/// advertisement, a crowd of strangers, or a replayed capture), and `AdvertisingSlots` puts it there.
@Loop final class Advertiser: RoleRadio {
  private let role: RoleState
  private let advert: AdvertSpec
  private let slots: AdvertisingSlots
  /// The advertisements of the strangers.
  private var crowd: [Advertisement] = []
  /// How many links and connectable advertisements the dongle can have at once, as far as is known.
  private var linkLimit = Int.max
  private var replayAddresses: [Address] = []
  private var playback: Playback?
  private var hasNotedTurns = false

  init(_ advert: AdvertSpec, of role: RoleState) {
    (self.advert, self.role) = (advert, role)
    slots = AdvertisingSlots(role.controller)
  }

  var isHeldOff: Bool { role.isStarted && !wantsLead }

  func adopt(_ identity: Identity) -> Identity {
    guard let replay = advert.replay else {
      slots.lead = role.spec.crowd?.hasContact == false ? nil : advertisement(of: identity)
      let strangers = role.spec.crowd.map { role.identities.strangers(around: identity, $0) } ?? []
      crowd = strangers.map { advertisement(of: $0.identity) }
      if hasConnectableCrowd {
        // Those that are being replaced stay on the air until the next update, and may yet be connected to.
        role.connections.strangers = role.connections.strangers.suffix(strangers.count) + strangers
      } else {
        crowd = crowd.map { $0.unconnectable(on: role.controller.capabilities) }
      }
      slots.extras = crowd
      return identity
    }
    replayAddresses = replay.tracks.map(\.[0].advert.address).map {
      replay.keepsAddresses ? Address(value: $0.value, isRandom: true) : role.identities.address(like: $0)
    }
    playback?.move(to: replayAddresses)
    slots.extras = playback?.adverts ?? []
    var identity = identity
    identity.address = replayAddresses[0]
    return identity
  }

  func prepare() async throws { try await slots.preload() }

  func update() async throws -> Interval? {
    while true {
      do {
        return try await slots.show {
          if hasConnectableCrowd { shareOutLinks() }
          return (wantsLead, role.isStarted && (wantsLead || playback == nil))
        }.on
      } catch let refusal as RigFault {
        guard try await learnLinkLimit() else { throw refusal }
      }
    }
  }

  func stop() async throws -> RoleStimulus {
    let disables = try await slots.show { (false, false) }.off
    return RoleStimulus(disables.last, opens: disables.first?.start)
  }

  func startTimers(at start: Instant) -> [Task<Void, Never>?] {
    if playback != nil {
      playback?.shown(at: start)
      return [role.tasks.run { try await self.keepReplaying() }]
    }
    guard let turn = role.spec.crowd?.turn, crowd.count + (slots.lead == nil ? 0 : 1) > slots.count else {
      return []
    }
    return [role.tasks.run { try await self.keepTurning(every: turn, from: start) }]
  }

  func resetTurns() { slots.turn = 0 }

  func rewind() {
    resetTurns()
    guard let replay = advert.replay, role.identity != nil else { return }
    playback = Playback(
      replay, addresses: replayAddresses, connectable: advert.template.isConnectable,
      capabilities: role.controller.capabilities)
    slots.extras = playback?.adverts ?? []
  }

  /// The controller itself keeps track of what its advertising slots hold.
  func forgetSettings() {}

  /// A connection takes the role's own advertisement off the air, unless it has `keep-advertising`.
  private var wantsLead: Bool { role.connections.peers.isEmpty || role.spec.link.keepsAdvertising }

  private var hasConnectableCrowd: Bool { role.spec.crowd?.isConnectable == true }

  /// A stranger is off the air while it has a link, and each link leaves room for one fewer connectable
  /// advertisement.
  private func shareOutLinks() {
    let busy = role.connections.openToStrangers.map(\.link.local)
    slots.extras = crowd.filter { !busy.contains($0.address) }
    slots.mostConnectable = linkLimit - role.connections.allLinks.count
  }

  /// No command asks a dongle how many links it can hold. It shows that by refusing to enable one more
  /// connectable advertisement. If that may be what has happened, this makes room and returns true.
  ///
  /// The role itself must never be kept off the air by its strangers, or the app would be blamed for
  /// missing it. So if the refusal was the role's own, a stranger gives up its link.
  private func learnLinkLimit() async throws -> Bool {
    guard hasConnectableCrowd, role.controller.fault == nil, let refused = slots.enabling,
      refused.isConnectable
    else { return false }
    let inUse = role.connections.allLinks.count + slots.connectableOnAir
    let surplus = refused == slots.lead ? role.connections.openToStrangers.last : nil
    guard inUse > 0, inUse < linkLimit || surplus != nil else { return false }
    if inUse < linkLimit {
      linkLimit = inUse
      role.context.note(
        "the dongle has room for \(inUse.counted("link")) at a time, so some strangers could not be connected to"
      )
    }
    if let surplus { _ = try await role.controller.disconnect(surplus.link) }
    return true
  }

  private func advertisement(of identity: Identity) -> Advertisement {
    advert.filled(with: identity.payload, at: identity.time, from: identity.address)
  }

  private func keepTurning(every turn: TimeSpan, from start: Instant) async throws {
    noteTurns(of: turn)
    var deadline = start
    while true {
      // A late turn still lasts long enough to be heard.
      deadline = max(deadline + turn, Loop.now + turn / 2)
      try await Loop.sleep(until: deadline)
      try await role.turnstile.pass {
        slots.turn += 1
        _ = try await update()
      }
    }
  }

  private func keepReplaying() async throws {
    let turn = TimeSpan.milliseconds(300)
    var turnEnds = Loop.now + turn
    while let change = playback?.nextChange {
      if slots.isOverfull { noteTurns(of: turn) }
      try await Loop.sleep(until: slots.isOverfull ? min(change, turnEnds) : change)
      try await role.turnstile.pass {
        if Loop.now >= turnEnds { (slots.turn, turnEnds) = (slots.turn + 1, Loop.now + turn) }
        playback?.advance(to: Loop.now)
        slots.extras = playback?.adverts ?? []
        _ = try await update()
        playback?.shown(at: Loop.now)
      }
    }
    let lag = playback?.lag ?? .zero
    role.context.note(
      "the replay has ended" + (lag > .milliseconds(100) ? "; it ran up to \(lag) behind the capture" : ""))
  }

  private func noteTurns(of turn: TimeSpan) {
    guard !hasNotedTurns else { return }
    hasNotedTurns = true
    let share = slots.count > 1 ? "the contact has a set to itself" : "the contact has every other turn"
    role.context.note(
      "the dongle plays \(slots.count.counted("advertiser")) at a time, so "
        + (role.spec.crowd == nil ? "those of the replay" : "\(crowd.count.counted("stranger"))")
        + " take turns of \(turn)" + (slots.lead == nil ? "" : "; \(share)"))
  }
}
