import Basics
import Drivers
import EventLoop

/// The operator as one bay sees them. The bay's prompts come one at a time and name the bay. They do not
/// wait for another bay's.
@Loop final class BayOperator: Operator {
  private let person: any Operator
  private let prefix: String
  private let oneAtATime = Turnstile()

  init(_ person: any Operator, in bay: Bay) {
    self.person = person
    prefix = bay.name.map { "[\($0)] " } ?? ""
  }

  func ask(_ text: String) async throws -> Interval {
    try await oneAtATime.pass { try await person.ask(prefix + text) }
  }
}
