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
      slots.extras = strangers.map { stranger in
        var advert = advertisement(of: stranger)
        advert.isConnectable = false
        advert.interval = max(
          advert.interval, role.controller.capabilities.shortestInterval(connectable: false))
        return advert
      }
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
    try await slots.show { (wantsLead, role.isStarted && (wantsLead || playback == nil)) }.on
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
    guard let crowd = role.spec.crowd, slots.isOverfull else { return [] }
    return [role.tasks.run { try await self.keepTurning(every: crowd.turn, from: start) }]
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
        + (role.spec.crowd == nil ? "those of the replay" : "\(slots.extras.count.counted("stranger"))")
        + " take turns of \(turn)" + (slots.lead == nil ? "" : "; \(share)"))
  }
}
