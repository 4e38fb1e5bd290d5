import Adverts
import Basics
import EventLoop
import Host

/// Changing who the role is, by steps and by the clock.
extension Player {
  /// The time that the next identity stands for: now, unless that would repeat the last window.
  var nextWindow: UnixTime {
    let now = Loop.unixTime(at: Loop.now)
    guard let current, let windows = spec.rotation.windows else { return now }
    return max(now, windows.end(ofWindowAt: current.time))
  }

  /// The identity is made at once, and goes on the air no sooner than `deadline`.
  func rotate(at time: UnixTime, notBefore deadline: Instant? = nil) async throws -> Interval? {
    guard let old = current else { return nil }
    try adopt(try await identities.next(after: old, at: time, isStranger: false))
    stage.turn = 0
    if let deadline { try await Loop.stayAwake(until: deadline) }
    if controller.isScanning { _ = try await controller.stopScanning() }
    let enable = try await updateAdvertising()
    context.emit(RoleEvent(at: enable?.start ?? Loop.now, name: "rotated", fields: identity))
    return enable
  }

  func adopt(_ identity: Identity) throws {
    current = identity
    guests.serve(as: identity)
    try arrangePairing()
    guard let advert = spec.advert else { return }
    if let replay = advert.replay {
      replayAddresses = replay.tracks.map(\.[0].advert.address).map {
        replay.keepsAddresses ? Address(value: $0.value, isRandom: true) : identities.address(like: $0)
      }
      current?.address = replayAddresses[0]
      playback?.move(to: replayAddresses)
      stage.extras = playback?.adverts ?? []
      return
    }
    func filled(_ identity: Identity) -> Advertisement {
      advert.filled(with: identity.payload, at: identity.time, from: identity.address)
    }
    stage.lead = spec.crowd?.hasContact == false ? nil : filled(identity)
    let strangers = spec.crowd.map { identities.strangers(around: identity, $0) } ?? []
    stage.extras = strangers.map { stranger in
      var advert = filled(stranger)
      advert.isConnectable = false
      advert.interval = max(advert.interval, controller.capabilities.shortestInterval(connectable: false))
      return advert
    }
  }

  /// Goes back to the first turn, and to the start of a replay.
  func rewind() {
    stage.turn = 0
    guard let advert = spec.advert, let replay = advert.replay, current != nil else { return }
    playback = Playback(
      replay, addresses: replayAddresses, connectable: advert.template.isConnectable,
      capabilities: controller.capabilities)
    stage.extras = playback?.adverts ?? []
  }

  func startTimers(at start: Instant) {
    if let every = spec.rotation.every {
      nextRotation = nextRotation ?? start + every
      timers.append(chores.run { try await self.keepRotating(every: every) })
    }
    if playback != nil {
      playback?.shown(at: start)
      timers.append(chores.run { try await self.keepReplaying() })
    }
    if let crowd = spec.crowd, stage.isOverfull {
      timers.append(chores.run { try await self.keepTurning(every: crowd.turn, from: start) })
    }
  }

  /// Deadlines are absolute, and those that passed while the role was away are skipped.
  private func keepRotating(every: TimeSpan) async throws {
    while let identity = current, var deadline = nextRotation {
      if let windows = spec.rotation.windows {
        deadline = Loop.instant(at: windows.end(ofWindowAt: identity.time))
      } else if deadline < Loop.now {
        deadline += every * (Int((Loop.now - deadline).nanoseconds / every.nanoseconds) + 1)
      }
      try await Loop.sleep(until: deadline - Loop.runUp)
      nextRotation = deadline + every
      try await turnstile.pass {
        // A step may have taken this window already.
        guard spec.rotation.windows == nil || current?.time == identity.time else { return }
        _ = try await rotate(at: Loop.unixTime(at: max(deadline, Loop.now)), notBefore: deadline)
      }
    }
  }

  private func keepTurning(every turn: TimeSpan, from start: Instant) async throws {
    noteTurns(of: turn)
    var deadline = start
    while true {
      // A late turn still lasts long enough to be heard.
      deadline = max(deadline + turn, Loop.now + turn / 2)
      try await Loop.sleep(until: deadline)
      try await turnstile.pass {
        stage.turn += 1
        _ = try await updateAdvertising()
      }
    }
  }

  private func keepReplaying() async throws {
    let turn = TimeSpan.milliseconds(300)
    var turnEnds = Loop.now + turn
    while let change = playback?.nextChange {
      if stage.isOverfull { noteTurns(of: turn) }
      try await Loop.sleep(until: stage.isOverfull ? min(change, turnEnds) : change)
      try await turnstile.pass {
        if Loop.now >= turnEnds { (stage.turn, turnEnds) = (stage.turn + 1, Loop.now + turn) }
        playback?.advance(to: Loop.now)
        stage.extras = playback?.adverts ?? []
        _ = try await updateAdvertising()
        playback?.shown(at: Loop.now)
      }
    }
    let lag = playback?.lag ?? .zero
    context.note(
      "the replay has ended" + (lag > .milliseconds(100) ? "; it ran up to \(lag) behind the capture" : ""))
  }

  private func noteTurns(of turn: TimeSpan) {
    guard !hasNotedTurns else { return }
    hasNotedTurns = true
    let share = stage.slots > 1 ? "the contact has a set to itself" : "the contact has every other turn"
    context.note(
      "the dongle plays \(stage.slots.counted("advertiser")) at a time, so "
        + (spec.crowd == nil ? "those of the replay" : "\(stage.extras.count.counted("stranger"))")
        + " take turns of \(turn)" + (stage.lead == nil ? "" : "; \(share)"))
  }

  /// Bonds outlast the attempt only for a role that will be the same device next time.
  private func arrangePairing() throws {
    guard let settings = spec.pairing, guests.pairing?.irk != identities.irk else { return }
    var (identity, lasts) = (Address?.none, spec.irk != nil)
    if case .literal(let address) = spec.addressing {
      (identity, lasts) = (address, true)
    } else if spec.addressing == .drawn(.resolvable) {
      let digest = Crypto.hmacSHA256(key: identities.irk, Bytes("identity".utf8))
      identity = Address(wire: digest[..<5] + [digest[5] | 0xC0], isRandom: true)
    }
    let file =
      lasts
      ? identity.flatMap { address in context.bondFolder.map { "\($0)/\(address.wire.reversed().hex).json" } }
      : nil
    guests.pairing = try Pairing(irk: identities.irk, identity: identity, file: file)
    guests.pairing?.bonds = settings.bonds
    guests.pairing?.onFault = context.fault
  }
}
