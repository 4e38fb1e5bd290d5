import Adverts
import Basics
import EventLoop

/// Somebody else's device near a simulated phone. It uses the same UUIDs as the phone's app, and the rig can
/// neither see its log nor park it.
@Loop final class Neighbour {
  enum Kind: String, CaseIterable, Sendable {
    /// Advertises the app's service.
    case advertiser
    /// An iPhone with the app in the background, which shows the service as an overflow bit.
    case iphone
    /// An iBeacon of the app's region.
    case beacon
    /// A phone with the app in the foreground, which connects to whatever it finds and does not advertise.
    case central
  }

  /// How long one stays that comes at a set or a random time.
  private static let visit = TimeSpan.minutes(1)

  private let kind: Kind
  private let phone: SimulatedPhone
  /// The rig's air, and then the phone's if that is another.
  private let airs: [Air]
  private var random: SeededRandom
  private var settings: AppSettings?
  private var isHere: Bool
  private var departure: Timer?
  private var broadcast: Broadcast?
  private var handset: Handset?
  private var departed: [Handset] = []

  /// `phone` is the model that a `central` is one of.
  init(_ kind: Kind, like phone: SimulatedPhone, in airs: [Air], stays: Bool, random: SeededRandom) {
    self.kind = kind
    self.phone = phone.sound
    self.airs = airs
    self.random = random
    isHere = stays
  }

  /// Takes up the app that the phone has been given.
  func install(_ setup: AppSetup) {
    var setup = setup
    setup.advertises = false
    settings = AppSettings(setup)
    refresh()
  }

  func arrive() {
    departure?.cancel()
    departure = Loop.after(Self.visit) { [self] in leave() }
    guard !isHere else { return }
    isHere = true
    refresh()
  }

  func leave() {
    departure.take()?.cancel()
    isHere = false
    refresh()
  }

  private func refresh() {
    for air in airs { air.remove(broadcast) }
    broadcast = nil
    // Its last events may still be on their way, and they need it.
    if let old = handset.take() {
      old.close()
      departed.append(old)
    }
    guard isHere, let settings else { return }
    if kind == .central {
      let handset = Handset(phone, air: airs[0], random: SeededRandom(seed: random.next()))
      handset.install(settings)
      handset.enter(.foreground)
      self.handset = handset
    } else if let data = advertisement(for: settings) {
      let new = Broadcast(
        address: random.privateAddress(), data: SimulatedPayload.flags + data, interval: .milliseconds(200),
        seed: random.next())
      for air in airs { air.add(new) }
      broadcast = new
    }
  }

  private func advertisement(for settings: AppSettings) -> Bytes? {
    switch kind {
    case .advertiser: settings.services.first.map { SimulatedPayload.services([$0]) }
    case .iphone: settings.services.first.map(SimulatedPayload.overflow)
    case .beacon:
      settings.regions.first.map {
        SimulatedPayload.apple([2, 21] + $0.full + [0xFF, 0xFF, 0xFF, 0xFF, 0xC5])
      }
    case .central: nil
    }
  }
}
