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
          for: role, on: ([part] + others).map(\.controller), stopping: subject.handset.phone, way,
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
    for role: RoleSpec, on controllers: [Controller], stopping phone: Phone, _ way: Phone.Stop,
    upTo patience: TimeSpan
  )
    async throws -> String?
  {
    var heard: String?
    let changed = Condition()
    try await phone.stop(way)
    let listened = await Result(running: {
      try await Loop.sleep(for: .seconds(1))
      var listeners: [Controller] = []
      for controller in controllers {
        do {
          if controller.isScanning { _ = try await controller.stopScanning() }
          try await controller.scan(active: false) { [bay] report, time in
            bay.sentry?.post.hear(report.address.description, at: time)
            if AdvertisingData(report.data).iBeacon?.uuid == role.regionUUID {
              heard = report.address.description
              changed.signal()
            }
          }
          listeners.append(controller)
        } catch is RigFault {}
      }
      _ = try await changed.wait(upTo: patience) { heard != nil }
      // A hung dongle says nothing, so one must answer at the end.
      for listener in listeners where heard == nil {
        do { return try await listener.ping() } catch is RigFault {}
      }
      if heard == nil { throw RigFault("no dongle was able to listen") }
    })
    await Loop.shielded { for controller in controllers { _ = try? await controller.silence() } }
    try await phone.undoStop(way)
    try listened.get()
    return heard
  }
}
