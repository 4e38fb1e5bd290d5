import Basics
import EventLoop
import Records

/// What a run tells its caller as it goes.
package enum RunUpdate: Sendable {
  case trialBegan(Run.Progress)
  /// An attempt's rest and set-up are over. This is time zero of its timeline.
  case stepsBegan(phone: String)
  /// An event has been added to the timeline of the attempt that is running on this phone.
  case event(phone: String, Event)
  /// One trial of the cell at `position` is over. `cell` has the verdict so far.
  indirect case trialEnded(position: Int, attempts: [Attempt], cell: CellRecord)
  /// No more trials of this cell will run. If its control runs later, this comes after the control.
  indirect case cellEnded(CellRecord)
  /// This bay has nothing more to run. Nil on a rig with no `bays`.
  case bayEnded(String?)
  /// A cell of the scoreboard has got its `reference`.
  case referenceEnded
  case warning(String)
}

/// Carries updates from the parts of a run to its caller, and keeps the run's warnings.
@Loop final class UpdateSender {
  private static let warningLimit = 100

  var receiver: (RunUpdate) throws -> Void = { _ in }
  private(set) var warnings: [String] = []
  private var heldError: (any Error)?

  /// For use between trials. Throws what the receiver throws, now or in an earlier `post`.
  func send(_ update: RunUpdate) throws {
    try receiver(update)
    if let error = heldError.take() { throw error }
  }

  /// For use during a trial, which must not be cut short. An error waits for the next `send`.
  func post(_ update: RunUpdate) {
    do { try receiver(update) } catch { heldError = heldError ?? error }
  }

  /// Each warning is given once.
  func warn(_ text: String) {
    if addWarning(text) { post(.warning(text)) }
  }

  /// Keeps a warning without announcing it. Returns whether it is new.
  @discardableResult
  func addWarning(_ text: String) -> Bool {
    guard warnings.count < Self.warningLimit, !warnings.contains(text) else { return false }
    warnings.append(text)
    return true
  }
}
