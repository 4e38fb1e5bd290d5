import Basics
import EventLoop
import Host

// A dongle may send well and receive nothing, as a Realtek without firmware does. No witness shows
// that, and the phone's failure to connect would read as the app's. Nor can a scanner that sends nothing
// get a scan response.

extension DonglePool {
  /// Why this dongle's silence proves nothing. Nil if it works both ways, or this rig has no way to tell.
  /// A dongle is tested once each time that it is opened, between attempts.
  func radioTrouble(of part: DongleAssignment.Part) async throws -> String? {
    let dongle = part.dongle
    guard !dongle.isHearingSettled, dongles.count > 1 else { return nil }
    var (hears, isHeard) = (false, false)
    for other in working where other.dongle !== dongle && other.controller.fault == nil {
      if !hears { hears = try await part.hears(other) }
      if !isHeard { isHeard = try await other.hears(part) }
    }
    if !(hears && isHeard), working.contains(where: { $0.controller.fault != nil }) {
      return dongle.wasHearingSettled ? nil : "could not be tested on the air, since a dongle had failed"
    }
    guard hears != isHeard else {
      dongle.isHearingSettled = true
      return nil
    }
    dongle.distrust()
    return hears ? "hears other dongles, but none hears it" : "is heard, but hears no other dongle"
  }
}

extension DongleAssignment.Part {
  @Loop fileprivate func hears(_ speaker: DongleAssignment.Part) async throws -> Bool {
    var isHeard = false
    do {
      let receptions = try await speaker.controller.advertise(
        to: [controller], times: 1, patience: .seconds(2),
        addresses: speaker.dongle.slot.addresses.fork("hearing \(Loop.now)"))
      isHeard = receptions[0] != nil
    } catch is RigFault {
      // Its controller keeps the fault, for recovery to find.
    }
    await Loop.shielded {
      for part in [speaker, self] { _ = try? await part.controller.silence() }
    }
    return isHeard
  }
}
