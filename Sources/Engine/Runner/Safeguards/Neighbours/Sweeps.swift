import Basics
import EventLoop
import HCI
import Host
import Records

/// Has a dongle sweep again and again, since one sweep reports each advertiser only once.
///
/// It is told to stop, and never cancelled. Cancelling a command half-way would leave the controller in an unknown state.
@Loop final class Sweeps {
  /// The dongle has accepted at least one.
  private(set) var haveBegun = false
  private var shouldStop = false
  private let changed = Condition()
  private var task: Task<Void, Never>?

  init(
    on controller: Controller, sharesRadio: Bool, heard: @escaping @Loop (AdvertisingReport, Instant) -> Void
  ) {
    task = Loop.spawn { [self] in
      // A step that is due sends its commands first.
      await Task.yield()
      repeat {
        if (try? await controller.sweep(sharesRadio: sharesRadio, heard)) != nil { haveBegun = true }
      } while await !changed.insist(upTo: Precautions.Neighbour.period, on: { shouldStop })
      try? await controller.endSweep()
    }
  }

  /// Returns when the dongle has stopped scanning, even in a cancelled task.
  func stop() async {
    shouldStop = true
    changed.signal()
    await task.take()?.value
  }
}
