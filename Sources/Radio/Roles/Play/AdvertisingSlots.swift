import Adverts
import Basics
import EventLoop
import Host

/// Shares a controller's advertising slots between a role and the others that it plays.
@Loop final class AdvertisingSlots {
  /// The role's own advertisement, which gets the most air.
  var lead: Advertisement?
  /// Strangers, or the advertisers of a replay.
  var extras: [Advertisement] = []
  /// Counts up while there are more advertisers than slots.
  var turn = 0

  private let controller: Controller

  init(_ controller: Controller) { self.controller = controller }

  var count: Int { controller.capabilities.slots }
  var isOverfull: Bool { extras.count + (lead == nil ? 0 : 1) > count }

  /// Loads what `show` would put on the air, so that it has only to enable.
  func preload() async throws {
    let cast = cast(withLead: true)
    for advert in cast { _ = try await slot(for: advert, among: cast) }
  }

  /// Brings the air in line, and gives the first enable, else the last disable. `wants` is asked again
  /// after each command, since a phone may connect meanwhile.
  func show(_ wants: () -> (lead: Bool, extras: Bool)) async throws -> (on: Interval?, off: [Interval]) {
    var (first, disables) = (Interval?.none, [Interval]())
    while true {
      let cast = wants().extras ? cast(withLead: wants().lead) : []
      let onAir = (0..<count).filter(controller.isAdvertising).map {
        (slot: $0, advert: controller.advert(in: $0))
      }
      if let unwanted = onAir.first(where: { $0.advert.map(cast.contains) != true }) {
        disables.append(try await controller.disable(unwanted.slot))
      } else if let advert = cast.first(where: { advert in !onAir.contains { $0.advert == advert } }) {
        let (slot, wasLoaded) = try await slot(for: advert, among: cast)
        guard wasLoaded else { continue }
        let interval = try await controller.enable(slot)
        first = first ?? interval
      } else {
        return (first, disables)
      }
    }
  }

  /// The lead keeps a slot to itself, or takes every other turn where there is only one.
  private func cast(withLead: Bool) -> [Advertisement] {
    func share(_ room: Int, turn: Int) -> [Advertisement] {
      extras.count <= room ? extras : (0..<room).map { extras[(turn * room + $0) % extras.count] }
    }
    guard withLead, let lead else { return share(count, turn: turn) }
    if count > 1 { return [lead] + share(count - 1, turn: turn) }
    return turn % 2 == 0 || extras.isEmpty ? [lead] : share(1, turn: turn / 2)
  }

  private func slot(for advert: Advertisement, among cast: [Advertisement]) async throws -> (
    Int, wasLoaded: Bool
  ) {
    if let slot = (0..<count).first(where: { controller.advert(in: $0) == advert }) { return (slot, true) }
    let slot = (0..<count).first { controller.advert(in: $0).map(cast.contains) != true } ?? 0
    try await controller.load(advert, into: slot)
    return (slot, false)
  }
}
