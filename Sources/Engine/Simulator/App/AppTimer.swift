import Basics
import EventLoop

/// A timer of the app's. One that falls due while the app may not run fires when the app next does.
@Loop final class AppTimer {
  private var action: (@Loop () -> Void)?
  private var timer: Timer?

  init(on phone: Handset, after delay: TimeSpan, _ action: @escaping @Loop () -> Void) {
    self.action = action
    timer = Loop.after(delay) { [self] in
      timer = nil
      phone.whenAppRuns { [self] in self.action.take()?() }
    }
  }

  func cancel() {
    timer.take()?.cancel()
    action = nil
  }
}
