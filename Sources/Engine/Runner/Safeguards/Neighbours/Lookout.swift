import Adverts
import Basics
import EventLoop
import Plans
import Records

/// Listens through an attempt for other advertisers of the plan's UUIDs. A line of the app's that names no
/// identity may be about one of them.
///
/// A role's dongle without the extended commands cannot change its address while it scans. So it pauses for each
/// step that acts on a role, which keeps the stimulus short.
@Loop final class Lookout: Safeguard {
  private static let period = Precautions.Neighbour.period
  /// Three advertisements of a backgrounded iPhone.
  private static let lastLook = TimeSpan.seconds(1)
  private static let afterEffect = TimeSpan.seconds(60)

  private let bay: BayDevices
  private var listener: ListeningDongle?
  private var hasSwept = false
  private var setUpBegan = Loop.now
  private var sweeps: Sweeps?
  private var sightings = Sightings(marks: [])

  init(_ bay: BayDevices) { self.bay = bay }

  private var isSpare: Bool { listener?.isSpare == true }

  func begin(_ attempt: AttemptContext) {
    guard !attempt.exposed.isEmpty, attempt.scenario.canBeWatched,
      attempt.scenario.measurements.contains(where: { $0.measurement.event?.isApp == true })
        || !attempt.plan.app.logs(.disconnected)
    else { return }
    listener = ListeningDongle(for: attempt, in: bay)
    sightings = Sightings(marks: attempt.plan.marksToListenFor)
    // A beacon that passes during the rest leaves the phone inside its region.
    if attempt.scenario.roles.contains(where: \.isBeacon),
      !attempt.scenario.roles.contains(where: { $0.gives(.heard) })
    {
      startSweeping(sharesRadio: false)
    }
  }

  /// A lease has given a role one more dongle, which may be the one that was listening.
  func handOver(in attempt: AttemptContext) async {
    guard isSpare, attempt.assignment.players.contains(where: { $0.dongle === listener?.part.dongle }) else {
      return
    }
    await stopSweeping()
    listener = ListeningDongle(for: attempt, in: bay)
    if isSpare { startSweeping(sharesRadio: false) } else { await beforeSteps(attempt) }
  }

  /// Records the neighbours so far, while a lease's roles play on. False if that needs them to be silent.
  func lookNow(in attempt: AttemptContext) async throws -> Bool {
    guard listener != nil else { return true }
    guard sweeps != nil else { return false }
    await stopSweeping()
    startSweeping(sharesRadio: !isSpare)
    try await Loop.sleep(for: isSpare ? Self.lastLook : Self.lastLook * 2)
    await stopSweeping()
    defer { startSweeping(sharesRadio: !isSpare) }
    guard !sightings.hasUnsettledNewcomer(besides: attempt.roleAddresses),
      listener?.testers(after: attempt, heard: sightings.addresses).isEmpty != false
    else { return false }
    recordNeighbours(in: attempt)
    return true
  }

  func afterRestart(of subject: PhoneAttempt, in attempt: AttemptContext) {
    setUpBegan = Loop.now
    if sweeps == nil { startSweeping(sharesRadio: false) }
  }

  func beforeSteps(_ attempt: AttemptContext) async {
    guard let listener, !isSpare else { return }
    await stopSweeping()
    if listener.part.controller.capabilities.isExtended { resume(in: attempt) }
  }

  func before(_ step: Step, in attempt: AttemptContext) async {
    guard let listener, !isSpare, !listener.part.controller.capabilities.isExtended else { return }
    switch step {
    case .wait, .measurement, .mark, .phone, .exec, .ask: resume(in: attempt)
    // To start a role that is on the air only marks a moment, which must not be put off.
    case .start where listener.part.controller.isAdvertising(0): break
    default: await stopSweeping()
    }
  }

  func afterSteps(_ attempt: AttemptContext) async {
    if !isSpare { await stopSweeping() }
  }

  /// A neighbour that has only just caused an event may not have been heard yet.
  func afterSilence(_ attempt: AttemptContext) async throws {
    guard listener != nil, attempt.hasBegun else { return }
    await stopSweeping()
    startSweeping(sharesRadio: false)
    try await Loop.sleep(for: Self.lastLook)
    await stopSweeping()
    // A newcomer is taken for the phone at a new address only if the old one stays silent in a sweep of its own.
    if sightings.hasUnsettledNewcomer(besides: attempt.roleAddresses) {
      startSweeping(sharesRadio: false)
      try await Loop.sleep(for: Self.lastLook * 2)
      await stopSweeping()
    }
    try await checkHearing(in: attempt)
    recordNeighbours(in: attempt)
  }

  /// A deaf dongle has heard no neighbour either. The attempt that finds that out is tried again, with another.
  private func checkHearing(in attempt: AttemptContext) async throws {
    guard let listener, hasSwept else { return }
    let wasPoor = listener.isPoor
    try await listener.testHearing(after: attempt, heard: sightings.addresses)
    guard listener.isPoor, !wasPoor else { return }
    for subject in attempt.exposed where subject.timeline.answers.contains(where: { $0?.lane == .app }) {
      subject.fault(
        .dongle, since: attempt.origin,
        "the dongle \(listener.name.quoted) was listening for neighbours, and hears no other dongle; 'blerig doctor' tests it"
      )
    }
  }

  private func recordNeighbours(in attempt: AttemptContext) {
    guard let listener, listener.part.controller.fault == nil, hasSwept,
      !sightings.addresses.isEmpty
        || (!listener.isPoor && (listener.hasHeardLately || !attempt.radios.isFaded))
    else { return }
    let isBeacon = attempt.plan.phoneMayBeBeacon
    let advertises = attempt.plan.app.advertises || attempt.scenario.roles.contains { $0.gives(.heard) }
    let memory = attempt.subjects[0].memory
    var expected = Sightings.Expectation(
      phones: advertises || isBeacon ? attempt.subjects.count : 0, areBeacons: isBeacon,
      offerServices: advertises,
      usualDelay: memory.app.advertDelay,
      wereHeard: memory.app.wasHeard, stepsBegan: attempt.origin, isFaded: attempt.scenario.deepestFade != nil
    )
    func sorted() -> (own: [Sightings.Advertiser], neighbours: [Sightings.Advertiser]) {
      sightings.sorted(
        besides: attempt.roleAddresses, expecting: expected, launches: attempt.subjects.flatMap(launches))
    }
    var (own, found) = sorted()
    memory.app.wasHeard = !own.isEmpty
    // One alone may be an app that is slow to begin.
    if found.count > (own.isEmpty ? expected.phones : 0) { memory.neighbourShowed = Loop.now }
    expected.isWary = memory.hasHadNeighbour
    if expected.isWary { (own, found) = sorted() }
    if let end = endOfOwnBeacon(in: attempt) { found += own.filter { $0.isBeacon && $0.last > end } }
    if let launch = attempt.subjects[0].launch, let first = found.first {
      memory.app.advertDelay = first.first - launch
    }
    for subject in attempt.exposed {
      // A beacon that has just left can still cause the exit from its region.
      let earlier = subject.memory.lastNeighbours.filter {
        $0.isBeacon && attempt.origin - $0.last < Self.afterEffect
      }
      subject.memory.lastNeighbours = Array((found + earlier).uniqued(by: \.address).prefix(100))
      subject.timeline.precautions?.neighbours = subject.memory.lastNeighbours.map {
        Precautions.Neighbour(
          address: $0.address,
          present: ($0.first - Self.period - attempt.origin)...($0.last + Self.period - attempt.origin)
        )
      }
    }
  }

  func end(_ attempt: AttemptContext) async { await stopSweeping() }

  /// An iPhone sends a beacon only in the foreground, so one that goes on is somebody else's, and may keep the phone
  /// inside the region. Nil if the phone may still be sending, or the row is not about a region.
  private func endOfOwnBeacon(in attempt: AttemptContext) -> Instant? {
    let subject = attempt.subjects[0]
    guard attempt.subjects.count == 1, subject.member.platform == .ios,
      attempt.scenario.roles.contains(where: \.isBeacon),
      let change = subject.timeline.events.last(where: { $0.enteredState != nil }),
      change.enteredState != .foreground
    else { return nil }
    return subject.origin + change.at + Self.period
  }

  /// When the phone may have begun to advertise, give or take the app's start-up.
  private func launches(of subject: PhoneAttempt) -> [ClosedRange<Instant>] {
    let timeline = subject.timeline
    var times = timeline.events.filter {
      $0.phoneKind == .restarted || timeline.isLaunch($0) || [.phone, .ask, .exec].contains($0.stepKind)
    }.map { (subject.origin + ($0.at - $0.bound))...(subject.origin + $0.at) }
    // With no restart, the app may have been opened on the way to the scenario's state.
    if subject.launch == nil { times.append(min(setUpBegan, subject.origin)...subject.origin) }
    if let began = sightings.began { times.append(began...began) }
    return times
  }

  /// On a role's dongle, unless that role scans itself.
  private func resume(in attempt: AttemptContext) {
    let role = zip(attempt.scenario.roles, attempt.assignment.players).first {
      $1.dongle === listener?.part.dongle
    }?.0
    if sweeps == nil, role?.advertises == true { startSweeping(sharesRadio: true) }
  }

  private func startSweeping(sharesRadio: Bool) {
    guard let listener else { return }
    sightings.listen(sharesRadio ? .partly : .fully, from: Loop.now)
    sweeps = Sweeps(on: listener.part.controller, sharesRadio: sharesRadio) { [self] report, time in
      bay.air.received[listener.name] = time
      bay.sentry?.post.hear(report.address.description, at: time)
      sightings.add(report, at: time)
    }
  }

  private func stopSweeping() async {
    guard let sweeps = sweeps.take() else { return }
    sightings.listen(nil, from: Loop.now)
    await sweeps.stop()
    hasSwept = hasSwept || sweeps.haveBegun
  }
}

extension Plan {
  /// An app that advertises a service looks for it too, even if no role of the plan offers it.
  fileprivate var marksToListenFor: [BluetoothUUID] {
    guard app.advertises else { return marks }
    let own = (vars["service"] ?? "").split(separator: " ").compactMap {
      try? BluetoothUUID(parsing: String($0))
    }
    return
      (marks + roles.flatMap(\.soughtServices)
      + own).uniqued
  }
  /// The app file says that the phone advertises a beacon, or some row listens for that.
  fileprivate var phoneMayBeBeacon: Bool {
    vars["sends-beacon"] == "true"
      || scenarios.contains {
        $0.skipReason == nil && $0.unmetNeeds.isEmpty && $0.roles.contains(where: \.listensForBeacon)
      }
  }
}
