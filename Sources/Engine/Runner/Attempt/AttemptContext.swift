import Basics
import Drivers
import EventLoop
import Plans
import Records
import Roles

/// What the steps and the safeguards of one attempt share: its phones, its dongles and its clock. It holds no
/// rule, so nothing that is recorded can depend on one.
@Loop final class AttemptContext {
  let plan: Plan
  /// A lease adds to it as it goes.
  var scenario: Scenario
  let subjects: [PhoneAttempt]
  /// The bay's other phones that could not be parked.
  let bystanders: [PhonePool.Member]
  let radios: AttemptRadios
  let bondFolder: String?
  /// The driver has answered a pairing dialog on the phone.
  private(set) var hasAnsweredDialog = false
  /// Names the attempt, so that each draws its own identities.
  let label: String
  /// Signalled at each event and fault.
  let changed = Condition()
  /// For phone against phone.
  var meeting: Meeting?
  var random: SeededRandom
  /// As the scenario asks for it.
  let restLength: TimeSpan
  /// Time zero. It moves to the start of the steps when they begin.
  private(set) var origin = Loop.now
  private(set) var hasBegun = false
  /// Every address that a role has had, though a timeline keeps only the first few hundred.
  private(set) var roleAddresses: Set<String> = []
  /// The roles that have a link, each once for each link.
  private(set) var linkedRoles: [String] = []

  /// `live` sees each event from the start of the steps on.
  init(
    _ scenario: Scenario, of plan: Plan, subjects: [PhoneAttempt], bystanders: [PhonePool.Member],
    assignment: DongleAssignment, label: String, options: Run.Options,
    live: @escaping (PhoneAttempt, Event) -> Void
  ) {
    (self.scenario, self.plan, self.subjects, self.bystanders) = (scenario, plan, subjects, bystanders)
    (self.label, bondFolder) = (label, options.bondFolder)
    random = SeededRandom(seed: UInt64(options.seed)).fork(label)
    // A role that listens is there to hear the phone.
    let phonesAdvertise = plan.app.advertises || scenario.roles.contains { $0.gives(.heard) }
    radios = AttemptRadios(
      assignment, roles: scenario.roles, marks: assignment.witness == nil ? [] : plan.marks,
      advertisingPhones: phonesAdvertise ? subjects.count : 0, random: random.fork("roles"), label: label,
      bondFolder: options.bondFolder, keptRoles: scenario.rolesThatKeepIdentity)
    radios.phonesMaySendLongAdverts = subjects.contains { $0.member.platform != .ios }
    restLength = random.span(in: scenario.rest)
    for subject in subjects {
      subject.begin(at: origin)
      subject.onChange = { [weak self, unowned subject] event in
        if let event, self?.hasBegun == true { live(subject, event) }
        self?.meeting?.notice(event, on: subject)
        self?.changed.signal()
      }
    }
    radios.onEvent = { [weak self] lane, source, event in
      guard let self else { return }
      let added = Event(
        at: event.at - origin, lane: lane, source: source, name: event.name, fields: event.fields)
      if added.roleKind == .onAir, let address = added.contactAddress { roleAddresses.insert(address) }
      if added.isConnection { linkedRoles.append(source) }
      if added.disconnection != nil, let index = linkedRoles.firstIndex(of: source) {
        linkedRoles.remove(at: index)
      }
      add(added)
    }
    radios.onFault = { [weak self] in self?.fault($0, since: $1, $2) }
    offerPairingHelp()
  }

  var assignment: DongleAssignment { radios.assignment }
  /// The phones that the next step's question is put to.
  var active: [PhoneAttempt] { subjects.filter { $0.isActive && $0.observedPartners != [] } }
  /// The phones that need evidence against neighbours.
  var exposed: [PhoneAttempt] { subjects.filter { $0.policy == .required } }
  var isOver: Bool { !subjects.contains { $0.isActive && $0.observedPartners != [] } }
  var now: TimeSpan { Loop.now - origin }

  /// For a lease, which learns of its roles as they start.
  func add(_ role: RoleSpec, on part: DongleAssignment.Part) {
    scenario.roles.append(role)
    radios.add(role, on: part, advertisingPhones: role.gives(.heard) ? subjects.count : 0)
  }

  func beginSteps() {
    origin = Loop.now
    for subject in subjects { subject.beginSteps(at: origin) }
    hasBegun = true
  }

  @discardableResult
  func each<Value: Sendable>(
    _ subjects: [PhoneAttempt], _ body: @escaping @Loop (PhoneAttempt) async throws -> Value
  ) async throws -> [Value] {
    if subjects.count == 1 { return [try await body(subjects[0])] }
    return try await Loop.all(subjects, body).map { try $0.get() }
  }

  /// Dongles for playing some roles again once the steps are over, with new identities. A role that has bonded stays
  /// the same device, since a new one would ask to pair.
  func radios(for roles: [(RoleSpec, DongleAssignment.Part)], purpose: String) -> AttemptRadios {
    let again = AttemptRadios(
      DongleAssignment(players: roles.map(\.1)), roles: roles.map(\.0), marks: [], advertisingPhones: 0,
      random: random.fork(purpose), label: "\(label)/\(purpose)", bondFolder: bondFolder,
      keptRoles: scenario.rolesThatKeepIdentity)
    again.pairingHelp.phones = radios.pairingHelp.phones
    return again
  }

  func note(_ step: Event.StepKind, text: String) { add(Event(at: now, step: step, text: text)) }

  func fault(_ part: Fault.Part, since: Instant, _ cause: String) {
    for subject in subjects { subject.fault(part, since: since, cause) }
  }

  func add(_ event: Event) {
    for subject in subjects { subject.add(event) }
  }

  /// Runs the user's program, or asks the operator. Both are part of the rig. Nil after a fault.
  func outside<Value>(_ body: @Loop () async throws -> Value) async throws -> Value? {
    let start = Loop.now
    do {
      return try await body()
    } catch {
      try Task.checkCancellation()
      fault(.program, since: start, "\(error)")
      return nil
    }
  }

  private func offerPairingHelp() {
    radios.pairingHelp.phones = subjects.map(\.handset.spec.name)
    if let person = subjects.first?.handset.person {
      radios.pairingHelp.askOperator = { _ = try await person.ask($0) }
    }
    if subjects.count == 1, let screen = subjects[0].handset.phone.screenControl {
      radios.pairingHelp.answerOnScreen = { [weak self] in
        var request = PairingRequest(number: $0, isOver: $1)
        request.onAnswered = { self?.hasAnsweredDialog = true }
        try await screen.answer(request)
      }
    }
  }
}
