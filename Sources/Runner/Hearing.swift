import Adverts
import Basics
import EventLoop
import Host

// A dongle may send well and receive nothing, as a Realtek without firmware does. No witness shows
// that, and the phone's failure to connect would read as the app's.

extension DonglePool {
  /// Whether another dongle hears this one, though this one hears none. False where there is no way
  /// to tell. A dongle is tested once each time that it is opened, between attempts.
  func isDeaf(_ part: Cast.Part) async throws -> Bool {
    guard !part.dongle.isHearingSettled else { return false }
    let others = working.filter { $0.dongle !== part.dongle && $0.controller.fault == nil }
    var isHeard = false
    for other in others {
      if try await part.hears(other) {
        part.dongle.isHearingSettled = true
        return false
      }
      if !isHeard { isHeard = try await other.hears(part) }
    }
    if isHeard { part.dongle.distrust() } else { part.dongle.isHearingSettled = true }
    return isHeard
  }
}

extension Cast.Part {
  /// The advertisement has no UUID, so no app takes it for a peer.
  @Loop fileprivate func hears(_ speaker: Cast.Part) async throws -> Bool {
    var random = speaker.dongle.slot.addresses.fork("hearing \(Loop.now)")
    var advert = Advertisement()
    advert.address = Address(.nonResolvable, irk: [], using: &random)
    advert.data = [2, 0x01, 0x06]
    let changed = Condition()
    var isHeard = false
    do {
      try await controller.scan(active: false) { [address = advert.address] report, _ in
        isHeard = isHeard || report.address == address
        changed.signal()
      }
      try await speaker.controller.load(advert, into: 0)
      _ = try await speaker.controller.enable(0)
      try await changed.wait(upTo: .seconds(2)) { isHeard }
    } catch is RigFault {
      // Its controller keeps the fault, for recovery to find.
    }
    await Loop.shielded {
      for part in [speaker, self] { _ = try? await part.controller.silence() }
    }
    return isHeard
  }
}
