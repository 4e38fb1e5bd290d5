import Basics
import Drivers
import EventLoop

/// Makes a phone miss a share of samples, or answer them far too late, for no fault of the app's.
///
/// A stumble is a stall of the whole phone: it hears nothing, advertises nothing and runs none of the app's
/// code. Its links and its log stay up, so the rig cannot tell. The share is of samples, so the runner says
/// when each begins.
@Loop package final class Stumbler {
  private let phone: Handset
  private let share: Double
  private var random: SeededRandom
  private var recovery: Timer?

  init(_ phone: Handset, share: Double, random: SeededRandom) {
    self.phone = phone
    self.share = share
    self.random = random
  }

  /// Ends the last stumble, and perhaps begins one. `timeout` is how long the sample watches, or nil if what
  /// comes next is no sample. A count has no "late", so a stumble lasts all of it.
  package func beginSample(timeout: TimeSpan?, isCount: Bool) {
    recovery.take()?.cancel()
    guard let timeout, random.chance(share) else {
      phone.isStalled = false
      return
    }
    let isLate = !isCount && random.chance(0.5)
    let length = isLate ? random.span(in: (timeout * 7 / 10)...(timeout * 9 / 10)) : timeout + .seconds(2)
    phone.isStalled = true
    recovery = Loop.after(length) { [phone] in phone.isStalled = false }
  }
}

extension PhoneDriver {
  /// Nil unless this is a simulated phone with `stumbles`.
  @Loop package var simulatedStumbler: Stumbler? { (self as? PhoneModel)?.stumbler }
}
