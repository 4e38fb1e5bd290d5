import Adverts
import Basics
import Drivers
import Judge
import Patterns
import PhoneLogs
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
  package var scenarios: [Scenario] { didSet { marks = Self.marks(of: scenarios) } }
  /// The UUIDs by which the app knows its peers. Each attempt asks for them.
  package private(set) var marks: [BluetoothUUID]
  package var files: [SourceFile]
  /// The platform that it was read for. Nil if no file has a `platforms` section.
  package var platform: Platform?
  /// The same plan as read for each platform.
  package var variants: [Platform: Plan] = [:]

  init(name: String, app: App, vars: Facts, scenarios: [Scenario], files: [SourceFile]) {
    (self.name, self.app, self.vars, self.scenarios, self.files) = (name, app, vars, scenarios, files)
    marks = Self.marks(of: scenarios)
  }

  /// The plan as it applies to a phone of this platform.
  package func on(_ platform: Platform?) -> Plan {
    guard var variant = platform.flatMap({ variants[$0] }) else { return self }
    variant.variants = variants
    return variant
  }

  /// Every role as some scenario plays it.
  package var roles: [RoleSpec] { scenarios.flatMap(\.roles) }

  private static func marks(of scenarios: [Scenario]) -> [BluetoothUUID] {
    scenarios.flatMap { $0.roles.flatMap(\.advertisedUUIDs) }.uniqued
  }
}

package struct App: Sendable {
  /// The bundle id or package.
  package var id: String
  package var events: [AppEvent]
  /// The app itself advertises the plan's UUIDs, so a witness will hear it.
  package var advertises = false
  /// The environment variables that the app is launched with.
  package var environment: [String: String] = [:]
  /// It is the app of `--reference`, and not the one under test.
  package var isReference = false
  /// Other apps on the phone that use the same peers, by their ids.
  package var companions: [String] = []
  /// Where it logs its own id, and where it says whose id stands behind a passing identifier.
  package var ownID: Peers.Capture?
  package var peerNames: Peers.Capture?
  /// False if its iOS and its Android build cannot find each other.
  package var meetsAcrossPlatforms = true

  package func meaning(of event: String) -> EventMeaning? {
    events.first { $0.name == event }?.meaning ?? EventMeaning(rawValue: event)
  }

  package func logs(_ meaning: EventMeaning) -> Bool {
    events.contains { $0.meaning ?? EventMeaning(rawValue: $0.name) == meaning }
  }
}

package struct AppEvent: Sendable {
  package var name: String
  package var pattern: Pattern
  /// The system process whose lines it looks at; nil for the app's own.
  package var process: String?
  /// The groups of its pattern that hold bytes, and how each is written.
  package var bytes: [String: ByteNotation] = [:]
  /// Its pattern comes from an app file, and not from the plan.
  package var isFromAppFile = false
  /// What the plan says that it means, with `means`.
  package var meaning: EventMeaning?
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
  package var partner: PartnerSpec?
  package var only: Selector?
  /// The variables that it needs and that are unset.
  package var unmetNeeds: [String] = []
  /// Why the app cannot take part. If there is a reason, the steps may be incomplete.
  package var skipReason: String?
  /// The same, where only the app of one platform cannot.
  package var skipReasonOn: [Platform: String] = [:]
  /// With too few dongles its cells are skipped, where otherwise the run would be refused.
  package var skipsIfShortOfDongles = false
  package var trials = 10
  /// When a sample breaks a rule, more trials decide whether that was chance.
  package var confirms = false
  /// Trials are dropped once they cannot change the verdict.
  package var stopsEarly = false
  /// The rows whose results can put it off.
  package var bases: [Basis] = []
  /// Its cells that have no rule need to run again only on another model or OS.
  package var describesPhone = false
  /// Unless this is false, an event needs evidence that no neighbour caused it.
  package var rulesOutNeighbours: Bool?
  /// It gives trials to, and takes them from, other scenarios that begin with the same steps.
  package var sharesTrials = false
  package var rest = TimeSpan.zero...TimeSpan.zero
  package var restartsApp = true
  /// How long a restarted app stays in the foreground, before the phone enters `state`.
  package var startup = TimeSpan.zero...TimeSpan.zero
  /// Its first stimulus comes at varying times after the app's launch, if the app has a rhythm of its own.
  package var spreadsStimuli = true
  /// The roles that it uses, in the order in which the plan lists them.
  package var roles: [RoleSpec] = []
  /// The same as YAML, with their variables filled in.
  var writtenRoles: [Node] = []
  /// Those of its roles that an app file has changed, or given another GATT table.
  package var adaptedRoles: [RoleSpec] = []
  /// The variables that it uses whose values come from an app file or a `--set`.
  package var usersVariables: Set<String> = []
  /// With loops unrolled.
  package var steps: [Step] = [] {
    didSet {
      measurements = steps.compactMap {
        if case .measurement(let measurement) = $0 { measurement } else { nil }
      }
    }
  }
  package private(set) var measurements: [MeasurementStep] = []
  /// By measure. The first that fits applies.
  package var expectations: [String: [Expectation]] = [:]
  /// The failures that the app's team has accepted.
  package var accepted: [Acceptance] = []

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
