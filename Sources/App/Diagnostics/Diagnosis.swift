import Basics

/// Something that is wrong with a rig, and what to do about it.
package struct Diagnosis: Equatable, Sendable {
  package enum Weight: String, Sendable {
    /// Runs will fail, or mislead.
    case problem
    case warning
  }

  package let weight: Weight
  package let subject: String
  package let trouble: String
  package let fix: String

  init(_ weight: Weight, _ subject: String, _ trouble: String, fix: String) {
    (self.weight, self.subject, self.trouble, self.fix) = (weight, subject, trouble, fix)
  }

  /// From a dongle's failure. `context` goes in front of it, as in "the air test stopped: ".
  init(_ weight: Weight, _ subject: String, context: String = "", error: any Error) {
    let fault = error as? RigFault ?? RigFault("\(error)")
    self.init(
      weight, subject, context + fault.problem,
      fix: fault.fix ?? "replug it and look in dmesg; if that does not help, replace it")
  }
}
