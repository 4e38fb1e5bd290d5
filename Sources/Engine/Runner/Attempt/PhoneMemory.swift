import Basics
import Drivers
import EventLoop
import Judge
import Plans
import Records
import Roles

/// What one attempt on a phone has to know of those before it.
@Loop final class PhoneMemory {
  private static let idLimit = 50

  /// What has been learnt of one app, with one set of log patterns.
  struct AppKnowledge {
    var logsAddresses: Set<String> = []
    var keepsIDs = false
    var logsLinkEnds: Bool?
    /// How often it has been watched after a launch since it first met a role.
    var watches = 0
    /// How long after the last launch the phone began to advertise, where that was late.
    var advertDelay: TimeSpan?
    /// The lookout heard the phone advertise in the last attempt.
    var wasHeard = false
    /// When it was last launched while the rig was silent.
    var wokenInSilence: Instant?
    /// When blerig last waited long for a neighbour that may have launched it.
    var baited: Instant?
    /// The phone has been heard to advertise again when the app was started again.
    var advertisesAgain = false
    /// Some line has matched one of its patterns.
    var hasLogged = false
    /// What it logged when it was last launched.
    var launchLines: [String] = []
    /// The first line that two launches in a row had in common.
    var firstLine: String?
    /// Those that it logs whenever it comes to the foreground, and which so show no launch.
    var foregroundLines: Set<String> = []
    /// A role whose start the app has answered, and whether it logs something for it outside a trial too.
    var answered: RoleSpec?
    var answersReplays: Bool?
    /// By row, how often it has been launched with nothing to show why.
    var unexplainedLaunches: [String: Int] = [:]
    /// By row, the time from its last launch until it logged an entry.
    var lastLeads: [String: TimeSpan] = [:]
    /// By row, how many addresses the phone last seemed to have given up in an attempt.
    var changedAddresses: [String: Int] = [:]
    /// The rows after which it has answered a role only once it was restarted, however long it was given.
    var needsRestartIn: Set<String> = []
    /// The events that it logs once at each launch.
    var launchTalk: Set<String> = []
    /// When a control last found that such lines keep coming.
    var keptTalking: Instant?
    /// In the foreground, and in the background, which stands for every other state.
    var rhythms: [PhoneState: Rhythm] = [:]
  }

  var region = RegionMemory()
  var addresses = AddressMemory()
  var app = AppKnowledge()
  /// The advertisers that the lookout has lately heard.
  var lastNeighbours: [Sightings.Advertiser] = []
  /// When an attempt last showed an advertiser that was not the phone.
  var neighbourShowed: Instant?
  /// Such a neighbour may well be back, so the phone gets no benefit of the doubt.
  var hasHadNeighbour: Bool { neighbourShowed.map { Loop.now - $0 < .minutes(10) } == true }
  /// When blerig last listened long for somebody else's beacon.
  var awaitedBeacon: Instant?
  /// The checks after the last attempt took this long, which counts toward the next rest.
  var rested = TimeSpan.zero
  /// How long a link last outlived the app, if it did.
  var linkLingers: TimeSpan?
  /// Ids that a late report may still name.
  private(set) var earlierIDs: Set<String> = []

  private var appKey: String?
  private var otherApps: [String: AppKnowledge] = [:]

  func precautions(_ policy: Precautions.Policy, for tested: App) -> Precautions {
    // Another app, or another pattern, may log other things.
    let key = ([tested.id] + tested.events.map(\.pattern.text)).joined(separator: "\n")
    if appKey != key {
      if let appKey { otherApps[appKey] = app }
      (appKey, app) = (key, otherApps[key] ?? AppKnowledge())
    }
    var precautions = Precautions(policy: policy)
    precautions.earlierIDs = Array(earlierIDs.sorted().prefix(Self.idLimit))
    precautions.logsAddresses = app.logsAddresses.sorted()
    precautions.keepsIDs = app.keepsIDs
    precautions.knowsNeighbour = !addresses.neighbours.isEmpty || !addresses.gone.isEmpty
    return precautions
  }

  func learn(from timeline: Timeline, ids: ReportedIDs, roles: [RoleSpec]) {
    guard ids.firstStart != nil else { return }
    if app.answered == nil, let role = roles.first, roles.count == 1, role.advertises, !role.demandsPairing,
      timeline.showsAppAnswering
        || (timeline.events.contains(where: \.isConnection)
          && !timeline.unanswered.contains { $0.event?.isApp == true })
    {
      app.answered = role
    }
    earlierIDs = ids.idsOfRoles.union(ids.addresses)
    app.logsAddresses = ids.logsAddresses
  }

  /// Call it once the checks are over. They may have found a fault, and lines may have come meanwhile.
  func learnAfterChecks(from timeline: Timeline, ids: ReportedIDs) {
    guard ids.firstStart != nil else { return }
    let reported = ids.idsOfRoles
    earlierIDs.formUnion(reported)
    // One late report is plausible. If the app waited for the new role and then named the old, that is its way.
    let earlier = Set(timeline.precautions?.earlierIDs ?? [])
    if !reported.isEmpty, reported.isSubset(of: earlier), ids.addresses.isDisjoint(with: earlier),
      timeline.faults.isEmpty, !timeline.unanswered.isEmpty
    {
      app.keepsIDs = true
    }
  }

  func noteReplay(from addresses: Set<String>) { earlierIDs.formUnion(addresses.map { $0.lowercased() }) }
}
