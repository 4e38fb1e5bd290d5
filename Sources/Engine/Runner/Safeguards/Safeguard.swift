import Basics
import EventLoop
import Plans

/// One way of making sure that an attempt's events mean what they seem to. It is made for one attempt, and
/// never sees a rule. It records what it found, and the judge draws the conclusion.
///
/// The methods stand in the order in which an attempt calls them.
@Loop protocol Safeguard: AnyObject, Sendable {
  func begin(_ attempt: AttemptContext)
  /// The rig is silent for this long, unless a safeguard has a better use for some of that time.
  func adjust(rest: inout TimeSpan, of attempt: AttemptContext)
  func afterRest(_ attempt: AttemptContext) async throws
  /// The app is in the foreground, and the roles are silent.
  func afterRestart(of subject: PhoneAttempt, in attempt: AttemptContext) async throws
  /// The phones are in their state, and time zero is set.
  func beforeSteps(_ attempt: AttemptContext) async throws
  func before(_ step: Step, in attempt: AttemptContext) async throws
  /// The step's question and its stimulus are in the timelines, and the wait for its answer is about to begin.
  func measurementBegins(in attempt: AttemptContext)
  /// The roles are still as the last step left them.
  func afterSteps(_ attempt: AttemptContext) async throws
  /// The roles have fallen silent.
  func afterSilence(_ attempt: AttemptContext) async throws
  /// The logs have been read to the end. The phones may now be taken out of their state.
  func afterAttempt(_ attempt: AttemptContext) async throws
  /// However the attempt ended, even in a cancelled task.
  func end(_ attempt: AttemptContext) async
}

extension Safeguard {
  func begin(_ attempt: AttemptContext) {}
  func adjust(rest: inout TimeSpan, of attempt: AttemptContext) {}
  func afterRest(_ attempt: AttemptContext) async throws {}
  func afterRestart(of subject: PhoneAttempt, in attempt: AttemptContext) async throws {}
  func beforeSteps(_ attempt: AttemptContext) async throws {}
  func before(_ step: Step, in attempt: AttemptContext) async throws {}
  func measurementBegins(in attempt: AttemptContext) {}
  func afterSteps(_ attempt: AttemptContext) async throws {}
  func afterSilence(_ attempt: AttemptContext) async throws {}
  func afterAttempt(_ attempt: AttemptContext) async throws {}
  func end(_ attempt: AttemptContext) async {}
}

/// Every safeguard, in the order in which they get their turn.
enum SafeguardKind: String, CaseIterable {
  case regionWait = "RegionWait"
  case lookout = "Lookout"
  case stimulusSpread = "StimulusSpread"
  case neighbourWatch = "NeighbourWatch"
  case bondCheck = "BondCheck"
  case hangUp = "HangUp"
  case attenuatorCheck = "AttenuatorCheck"
  case bystanderCheck = "BystanderCheck"
  /// It ends here, since the checks after it take no times.
  case hostWatch = "HostWatch"
  case osLogWatch = "OSLogWatch"
  case lifeCheck = "LifeCheck"
  case logLevelCheck = "LogLevelCheck"
  case airCheck = "AirCheck"
  case foreignBeaconCheck = "ForeignBeaconCheck"
  case stoppedPhoneCheck = "StoppedPhoneCheck"
  /// Its bait may change the phone's address, so it comes after the check of that.
  case wakeCheck = "WakeCheck"
  case pathCheck = "PathCheck"
  case hciLogCheck = "HCILogCheck"
  case scanRequestWatch = "ScanRequestWatch"
  case readCheck = "ReadCheck"
  case phoneRadioCheck = "PhoneRadioCheck"
  case leakWatch = "LeakWatch"
  case freshStart = "FreshStart"

  /// Those that the attempt has a use for. Only the search for wrong verdicts leaves one out.
  @Loop static func makeAll(
    for attempt: AttemptContext, in bay: BayDevices, leavingOut names: Set<String> = []
  )
    -> [(kind: Self, safeguard: any Safeguard)]
  {
    allCases.compactMap { kind in
      !names.isEmpty && names.contains(kind.rawValue)
        ? nil : kind.make(for: attempt, in: bay).map { (kind, $0) }
    }
  }

  @Loop private func make(for attempt: AttemptContext, in bay: BayDevices) -> (any Safeguard)? {
    switch self {
    case .regionWait: RegionWait()
    case .lookout: Lookout(bay)
    case .stimulusSpread: StimulusSpread()
    case .neighbourWatch: NeighbourWatch()
    case .bondCheck: BondCheck()
    case .hangUp: HangUp()
    case .freshStart: FreshStart()
    case .osLogWatch: OSLogWatch(bay.air)
    case .hciLogCheck: HCILogCheck(bay.phones)
    case .scanRequestWatch: ScanRequestWatch()
    case .readCheck: ReadCheck(bay.phones)
    case .phoneRadioCheck: PhoneRadioCheck(bay.phones)
    case .attenuatorCheck: bay.fader.map(AttenuatorCheck.init)
    case .lifeCheck: LifeCheck(bay.phones)
    case .airCheck: DongleAirCheck(bay)
    case .bystanderCheck: attempt.bystanders.isEmpty ? nil : BystanderCheck(bay.phones)
    case .hostWatch: HostWatch(bay.lateness)
    case .foreignBeaconCheck: ForeignBeaconCheck(bay)
    case .wakeCheck: WakeCheck(bay.phones)
    case .logLevelCheck: LogLevelCheck()
    case .stoppedPhoneCheck: StoppedPhoneCheck(bay.phones)
    case .pathCheck: attempt.meeting == nil ? nil : PathCheck(bay.phones)
    case .leakWatch: bay.sentry.map(LeakWatch.init)
    }
  }
}
