import Basics
import EventLoop

/// The dongle on which the `Lookout` listens. A spare one is best, unless it has failed more often than a role's.
@Loop struct ListeningDongle {
  let part: DongleAssignment.Part
  let isSpare: Bool
  private let bay: BayDevices

  init?(for attempt: AttemptContext, in bay: BayDevices) {
    let spares = bay.dongles.working.filter { part in
      part.controller.fault == nil && !attempt.assignment.all.contains { $0.dongle === part.dongle }
    }
    let players = attempt.assignment.players
    let able = spares + zip(attempt.scenario.roles, players).filter(\.0.advertises).map(\.1)
    let hearing = able.filter { !bay.air.poorListeners.contains($0.dongle.name) }
    guard let part = hearing.min(by: { $0.dongle.strikes < $1.dongle.strikes }) ?? (able + players).first
    else { return nil }
    (self.part, self.bay, isSpare) = (part, bay, spares.contains { $0.dongle === part.dongle })
  }

  var name: String { part.dongle.name }

  /// It has failed the test below.
  var isPoor: Bool { bay.air.poorListeners.contains(name) }

  var hasHeardLately: Bool { bay.air.hasHeardLately(part.dongle) }

  /// A dongle that has not heard what it should have may have missed a neighbour too. These are the dongles that can
  /// then test it. `heard` are the addresses that it heard in the attempt.
  func testers(after attempt: AttemptContext, heard: Set<String>) -> [DongleAssignment.Part] {
    let hasMissedRoles =
      isSpare && !attempt.roleAddresses.isEmpty && heard.isDisjoint(with: attempt.roleAddresses)
      && attempt.now > .seconds(5)
    // A sound dongle would fail the test through a fade.
    guard hasMissedRoles || !hasHeardLately, !attempt.radios.isFaded, !isPoor, part.controller.fault == nil
    else { return [] }
    return (isSpare ? attempt.assignment.players : bay.dongles.working).filter {
      $0.controller.fault == nil && $0.dongle.sharesAir(with: part.dongle)
    }
  }

  /// The roles must be silent.
  func testHearing(after attempt: AttemptContext, heard: Set<String>) async throws {
    if !heard.isDisjoint(with: attempt.roleAddresses) { bay.air.poorListeners.remove(name) }
    let speakers = testers(after: attempt, heard: heard)
    for speaker in speakers where try await part.hears(speaker) {
      bay.air.received[name] = Loop.now
      return
    }
    if !speakers.isEmpty, speakers.allSatisfy({ $0.controller.fault == nil }) {
      bay.air.poorListeners.insert(name)
    }
  }
}
