import Basics
import Drivers
import Patterns
import Records
import Roles
import YAML

/// What to test. It names no dongle and no phone, so it runs on any rig.
package struct Plan: Sendable {
  package var name: String
  package var app: App
  /// The variables that are set to text.
  package var vars: Facts
  /// In written order, once for each set of matrix values.
  package var scenarios: [Scenario]
  package var files: [SourceFile]

  /// Every role as some scenario plays it.
  package var roles: [RoleSpec] { scenarios.flatMap(\.roles) }
}

package struct App: Sendable {
  /// The bundle id or package.
  package var id: String
  package var events: [AppEvent]
  /// The app itself advertises the plan's UUIDs, so a witness will hear it.
  package var advertises = false
}

package struct AppEvent: Sendable {
  package var name: String
  package var pattern: Pattern
  /// The system process whose lines it looks at; nil for the app's own.
  package var process: String?
}

package struct Scenario: Sendable {
  package static let trialLimit = 100_000

  package var name: String
  package var location: Location
  package var matrix: Facts
  package var title: String?
  package var claim: String?
  package var dispute: String?
  package var tags: [String] = []
  package var state = PhoneState.foreground
  package var only: Selector?
  /// The variables that it needs and that are unset. With any, its steps may be incomplete.
  package var unmetNeeds: [String] = []
  package var trials = 10
  package var rest = TimeSpan.zero...TimeSpan.zero
  package var restartsApp = true
  /// The roles that it uses, in the order in which the plan lists them.
  package var roles: [RoleSpec] = []
  /// With loops unrolled.
  package var steps: [Step] = []
  /// By measure. The first that fits applies.
  package var expectations: [String: [Expectation]] = [:]

  package var probes: [ProbeStep] {
    steps.compactMap { if case .probe(let probe) = $0 { probe } else { nil } }
  }

  /// Every state that a trial enters.
  package var states: [PhoneState] {
    [state] + steps.compactMap { if case .phone(let state) = $0 { state } else { nil } }
  }

  package var questionsForOperator: Int { steps.count { if case .ask = $0 { true } else { false } } }
}

package struct Expectation: Sendable {
  package var when: Selector?
  /// Nil where the measure is only observed.
  package var rule: Rule?
  package var location: Location
}

package enum Step: Sendable {
  package struct Start: Sendable {
    package var role: String
    package var newIdentity = false
  }

  package enum Action: String, CaseIterable, Sendable {
    case stop, rotate, disconnect, vanish
  }

  case start([Start])
  case act(Action, roles: [String])
  case notify(role: String, characteristic: String, value: Bytes)
  case phone(PhoneState)
  case exec(Program, timeout: TimeSpan)
  case ask(String)
  case wait(ClosedRange<TimeSpan>)
  case probe(ProbeStep)
}

/// An `await`, `measure`, `count` or `verify`, before a trial has given it a stimulus.
package struct ProbeStep: Sendable {
  package struct Match: Sendable {
    package enum Value: Equatable, Sendable {
      case literal(String)
      case identity(role: String, field: String)
    }

    package var field: String
    package var value: Value
    package var isNegated: Bool
  }

  package var probe: Probe
  package var matches: [Match] = []
  /// What `verify` runs.
  package var program: Program?

  /// Whether only the role that it names can cause its event.
  package var isTiedToRole: Bool {
    matches.contains { if case .identity = $0.value { !$0.isNegated } else { false } }
  }
}
