import Basics

/// How long a driver's commands take on one phone, for estimates.
///
/// Each driver knows how many commands a thing needs, and times one when it connects. On an iPhone each
/// takes seconds, so they can add up to most of a trial.
package struct PhonePace: Equatable, Sendable {
  /// For the operator, or for a change that is made by tapping through the phone's screens.
  static let person = TimeSpan.seconds(30)

  /// To end the app and launch it again.
  package var restart = TimeSpan.zero
  /// To enter each state and confirm it.
  package var states: [PhoneState: TimeSpan] = [:]
  /// To see that the phone has stayed in its state.
  package var check = TimeSpan.zero
  /// To read the clock and prove the log, before and after a trial.
  package var log = TimeSpan.zero

  package init() {}

  /// `ClockSync.measure` makes five readings, or stops after a second once it has two. A trial does that
  /// twice, and has the phone log a line twice.
  static func log(reading: TimeSpan) -> TimeSpan {
    max(reading * 2, min(reading * 5, .seconds(1) + reading)) * 2 + reading * 2
  }
}
