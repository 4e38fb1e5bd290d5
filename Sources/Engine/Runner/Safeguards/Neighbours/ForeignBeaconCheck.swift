import Adverts
import Basics
import Drivers
import EventLoop
import Host
import Roles

/// A phone cannot enter or leave a region in which somebody else's beacon stays. So after such an event did not
/// come, the dongles listen for one: all of them, since one may be deaf. The app is stopped meanwhile, since it
/// may send such a beacon itself.
@Loop final class ForeignBeaconCheck: Safeguard {
  /// One that comes and goes needs the long wait. The lookout has heard it by the next attempt.
  private static let patience = (long: TimeSpan.seconds(65), short: TimeSpan.seconds(3))

  private let bay: BayDevices

  init(_ bay: BayDevices) { self.bay = bay }

  func afterAttempt(_ attempt: AttemptContext) async throws {
    guard attempt.scenario.restartsApp,
      let (role, part) = zip(attempt.scenario.roles, attempt.assignment.players).first(where: \.0.isBeacon)
    else { return }
    for subject in attempt.subjects {
      let timeline = subject.timeline
      // A miss may stand in spite of a fault in the steps, if it was already too late by then.
      guard subject.policy == .required, timeline.faults.allSatisfy({ $0.since > .zero }),
        !timeline.awaitsLog,
        timeline.unanswered.contains(where: {
          [.entered, .exited, .launched].contains(timeline.meaning(of: $0.event)) && $0.stimulus != nil
        }), let way = subject.handset.phone.wayToStop
      else { continue }
      bay.phones.listen(to: subject.member)
      let others = bay.dongles.working.filter {
        $0.controller.fault == nil && $0.dongle.sharesAir(with: part.dongle)
      }
      let isDue =
        timeline.unanswered.contains { timeline.meaning(of: $0.event) == .entered }
        && subject.memory.awaitedBeacon.map { Loop.now - $0 > .hours(1) } != false
      if isDue { subject.memory.awaitedBeacon = Loop.now }
      do {
        let heard = try await listen(
          for: role, on: [part] + others, stopping: subject.handset.phone, way,
          upTo: isDue ? Self.patience.long : Self.patience.short)
        try await bay.sentry?.listen(around: attempt.assignment)
        guard let address = heard else { continue }

        subject.fault(
          .neighbour, since: attempt.origin,
          "another beacon of the region is near, at \(address), so the phone could not enter or leave it")
      } catch let fault as RigFault {
        subject.fault(.neighbour, since: attempt.origin, "other beacons could not be ruled out: \(fault)")
      }
    }
  }

  /// Gives the address of a beacon like the role.
  private func listen(
    for role: RoleSpec, on parts: [DongleAssignment.Part], stopping phone: Phone, _ way: Phone.Stop,
    upTo patience: TimeSpan
  )
    async throws -> String?
  {
    var heard: String?
    var listeners: [DongleAssignment.Part] = []
    let changed = Condition()
    try await phone.stop(way)
    let listened = await Result(running: {
      try await Loop.sleep(for: .seconds(1))
      for part in parts {
        do {
          if part.controller.isScanning { _ = try await part.controller.stopScanning() }
          try await part.controller.scan(active: false) { [bay] report, time in
            bay.air.received[part.dongle.name] = time
            bay.sentry?.post.hear(report.address.description, at: time)
            if AdvertisingData(report.data).iBeacon?.uuid == role.regionUUID {
              heard = report.address.description
              changed.signal()
            }
          }
          listeners.append(part)
        } catch is RigFault {}
      }
      _ = try await changed.wait(upTo: patience) { heard != nil }
    })
    await Loop.shielded { for part in parts { _ = try? await part.controller.silence() } }
    try await phone.undoStop(way)
    try listened.get()
    guard heard == nil else { return heard }
    guard try await canHear(listeners.filter { $0.controller.fault == nil }) else {
      throw RigFault("no dongle that listened is known to hear")
    }
    return nil
  }

  /// Nothing can test a bay's only dongle, so that is trusted.
  private func canHear(_ listeners: [DongleAssignment.Part]) async throws -> Bool {
    if listeners.contains(where: { bay.dongles.dongles.count == 1 || bay.air.hasHeardLately($0.dongle) }) {
      return true
    }
    for listener in listeners {
      for speaker in listeners where speaker.dongle !== listener.dongle {
        if try await listener.hears(speaker) { return true }
      }
    }
    return false
  }
}
