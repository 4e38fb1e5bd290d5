import Adverts
import Basics
import Host
import Records

/// The advertisers of a plan's UUIDs that a dongle has heard. It tells the neighbours among them from the
/// phones under test, whose addresses are random too.
struct Sightings {
  struct Advertiser {
    let address: String
    let mark: BluetoothUUID
    let isBeacon: Bool

    var first: Instant
    var last: Instant
    /// It had been heard before, and then fell silent for a while.
    var hasReturned = false
    /// When it was last heard without the mark. A sweep reports an address once, so it may have had it ever since.
    var lastUnmarked: Instant?
  }

  /// What the phones under test may do on the air.
  struct Expectation {
    /// How many of them advertise.
    var phones: Int
    var areBeacons = false
    /// False if a beacon is all that they send.
    var offerServices = true
    /// How long after its launch the app last began to advertise, where that was late.
    var usualDelay: TimeSpan?
    /// They were heard in the last attempt. Otherwise a neighbour could take a phone's place, and meet no rival.
    var wereHeard = false
    var stepsBegan: Instant
    var isFaded = false
    /// A neighbour has lately been near, so a new address during the steps is not taken for the phone's.
    var isWary = false
  }

  /// The raw value is how many seconds of it count as one. A dongle that also plays a role listens only at times.
  enum Attention: Int {
    case fully = 1
    case partly = 2
  }

  /// No app is taken to need longer than this from its launch to its advertisement.
  static let latestStart = TimeSpan.seconds(30)
  private static let limit = 20_000
  private static let startUp = Precautions.Neighbour.startUp
  private static let period = Precautions.Neighbour.period
  /// An app that advertises as soon as it is launched is heard within this time.
  private static let atOnce = TimeSpan.milliseconds(1500)

  /// Two sweeps have gone by without it.
  private static let absence = TimeSpan.seconds(11)

  /// When the dongle began to listen.
  private(set) var began: Instant?
  private var returned: Set<String> = []
  private var unmarked: [String: Instant] = [:]
  private let marks: [BluetoothUUID]
  private var advertisers: [[String]: Advertiser] = [:]
  /// The earlier stays of those that have returned.
  private var past: [Advertiser] = []
  /// For how long the dongle has listened in all, until its last pause, and since when it has listened again.
  private var listened: (length: TimeSpan, now: (since: Instant, attention: Attention)?) = (.zero, nil)
  /// By address, how long the dongle had listened when it last heard it.
  private var lastHeard: [String: TimeSpan] = [:]

  init(marks: [BluetoothUUID]) { self.marks = marks }

  /// Everything that was heard, whatever its UUID.
  var addresses: Set<String> { Set(lastHeard.keys) }

  /// Nil for a pause.
  mutating func listen(_ attention: Attention?, from time: Instant) {
    began = began ?? time
    listened = (listeningTime(at: time), attention.map { (time, $0) })
  }

  private func listeningTime(at time: Instant) -> TimeSpan {
    listened.length + (listened.now.map { (time - $0.since) / $0.attention.rawValue } ?? .zero)
  }

  mutating func add(_ report: AdvertisingReport, at time: Instant) {
    let (address, data) = (report.address.description, AdvertisingData(report.data))
    guard lastHeard.count + past.count < Self.limit else { return }
    if isGone(address, at: time) {
      for key in marks.map({ [address, $0.description] }) {
        if let stay = advertisers.removeValue(forKey: key) { past.append(stay) }
      }
      returned.insert(address)
      unmarked[address] = nil
    }
    lastHeard[address] = listeningTime(at: time)
    guard let mark = data.mark(among: marks) else { return unmarked[address] = time }
    let new = Advertiser(
      address: address, mark: mark, isBeacon: data.iBeacon?.uuid == mark, first: time, last: time,
      hasReturned: returned.contains(address), lastUnmarked: unmarked[address])
    advertisers[[address, mark.description], default: new].last = time
  }

  private func isGone(_ address: String, at time: Instant) -> Bool {
    lastHeard[address].map { listeningTime(at: time) - $0 > Self.absence } == true
  }

  /// Whether some advertiser that was there lately has not been heard since another came.
  func hasUnsettledNewcomer(besides roles: Set<String>) -> Bool {
    let others = advertisers.values.filter { !roles.contains($0.address) }
    guard let latest = others.map(\.first).max() else { return false }
    return others.contains { $0.last < latest && !isGone($0.address, at: latest) }
  }

  /// An advertiser may be a phone under test if it began soon after a launch, or just as another of those ended, and
  /// if there are never more such than there are phones. The rest are neighbours.
  func sorted(
    besides roles: Set<String>, expecting expected: Expectation,
    launches: @autoclosure () -> [ClosedRange<Instant>]
  )
    -> (own: [Advertiser], neighbours: [Advertiser])
  {
    let (phones, isFaded, period) = (expected.phones, expected.isFaded, Self.period)
    let others = (past + advertisers.values).filter { !roles.contains($0.address) }.sorted {
      ($0.first, $0.address) < ($1.first, $1.address)
    }
    let launches = others.isEmpty ? [] : launches()
    var (own, neighbours): ([Advertiser], [Advertiser]) = ([], [])
    for new in others {
      // A sweep reports an address once, so the phone's other UUID may turn up long after its first.
      if own.contains(where: { $0.address == new.address && (!new.hasReturned || $0.last >= new.first) })
        || (isFaded && own.contains { $0.address == new.address })
      {
        own.append(new)
        continue
      }
      let alike = own.filter { $0.mark == new.mark }
      let present = alike.filter { $0.last > new.first }

      let isInSteps = new.first > expected.stepsBegan
      let startUp = !isInSteps || (expected.wereHeard && !expected.isWary) ? Self.startUp : Self.atOnce
      let followsLaunch = launches.contains { launch in
        let isSoon =
          (new.lastUnmarked ?? new.first) <= launch.upperBound + startUp
          && !(expected.isWary && launch.lowerBound > expected.stepsBegan)
        let delay = new.first - launch.upperBound
        let isAsUsual =
          delay <= Self.latestStart
          && expected.usualDelay.map { (delay - $0).magnitude < .seconds(1) } == true
        return new.first >= launch.lowerBound && (isSoon || isAsUsual)
          && alike.count { $0.first >= launch.lowerBound } < phones
      }
      let replacesOne =
        !(isInSteps && expected.isWary)
        && own.contains { $0.last <= new.first && new.first - $0.last <= period + .seconds(1) }
      // A phone's beacon comes from the address of its other advertisements, if it has any.
      let mayBePhone =
        new.isBeacon
        ? expected.areBeacons || others.contains { $0.address == new.address && !$0.isBeacon }
        : expected.offerServices
      if mayBePhone, present.count < phones, followsLaunch || replacesOne {
        own.append(new)
      } else {
        // Either may be the neighbour, and one that has been there for long is no news to the app.
        neighbours += [new]
        for var rival in present {
          if new.first - rival.first > Self.startUp { (rival.first, rival.last) = (new.first, new.last) }
          neighbours.append(rival)
        }
      }
    }
    // An advertisement that the phone begins in the steps goes on until the next launch, or the next address.
    let passers = own.filter { stay in
      !isFaded && stay.first > expected.stepsBegan
        && lastHeard[stay.address].map { listened.length - $0 > period } == true
        && !launches.contains { $0.upperBound > stay.first } && !own.contains { $0.first >= stay.last }
    }
    let stays = Dictionary(grouping: neighbours + passers, by: \.address)
    let found = (neighbours + passers).uniqued(by: \.address).map { first in
      var whole = first
      whole.last = stays[first.address]?.map(\.last).max() ?? first.last
      return whole
    }
    return (own, found)
  }
}

extension AdvertisingData {
  /// The first of these UUIDs that it lists, has as its beacon's, or shows in an iPhone's overflow area.
  func mark(among marks: [BluetoothUUID]) -> BluetoothUUID? {
    let listed = serviceUUIDs + (iBeacon.map { [$0.uuid] } ?? [])
    return listed.first(where: marks.contains)
      ?? overflowBits.flatMap { bits in marks.first { bits.contains(overflowBit(of: $0)) } }
  }
}
