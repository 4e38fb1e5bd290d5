import Basics
import Drivers
import Records

extension Timeline {
  /// The first time, up to `end`, that the log shows the phone leaving its state with no step to explain it.
  func departure(by end: TimeSpan) -> Fault? {
    for change in events where change.phoneKind == .screen && change.at <= end {
      guard let screen = change.fields["became"].flatMap(ScreenChange.init(rawValue:)),
        let entry = events.last(where: {
          $0.phoneKind == .state && $0.at < change.at - change.bound
        }), let state = entry.fields["state"].flatMap(PhoneState.init), screen.ends(state)
      else { continue }
      // These steps may do anything to the phone. A step's bound reaches back to its start.
      let isExplained = events.contains { step in
        [.phone, .exec, .ask].contains(step.stepKind) && step.at - step.bound >= entry.at
          && step.at - step.bound <= change.at + change.bound
      }
      if isExplained { continue }
      return Fault(
        part: .phone, since: change.at - change.bound, at: change.at,
        cause:
          "the phone did not stay in the state \(state.rawValue): its log shows that it was \(screen.rawValue)"
      )
    }
    return nil
  }
}
