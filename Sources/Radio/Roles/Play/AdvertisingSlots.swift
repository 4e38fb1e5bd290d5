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
  /// The most advertisements that may be connectable at once. The lead comes first, and the extras past
  /// this many go out as advertisements that cannot be connected to.
  var mostConnectable = Int.max
  /// The advertisement whose enable is under way, or was refused.
  private(set) var enabling: Advertisement?

  private let controller: Controller

  init(_ controller: Controller) { self.controller = controller }

  var count: Int { controller.capabilities.slots }
  var isOverfull: Bool { extras.count + (lead == nil ? 0 : 1) > count }

  var connectableOnAir: Int {
    (0..<count).count { controller.isAdvertising($0) && controller.advert(in: $0)?.isConnectable == true }
  }

  /// Loads what `show` would put on the air, so that it has only to enable.
  func preload() async throws {
    let cast = cast(withLead: true)
    for advert in cast { _ = try await slot(for: advert, among: cast) }
  }

  /// Brings the air in line, and gives the first enable, else the last disable. `wants` is asked again
  /// after each command, since a phone may connect meanwhile.
  func show(_ wants: () -> (lead: Bool, extras: Bool)) async throws -> (on: Interval?, off: [Interval]) {
    enabling = nil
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
        enabling = advert
        let interval = try await controller.enable(slot)
        enabling = nil
        first = first ?? interval
      } else {
        return (first, disables)
      }
    }
  }

  private func cast(withLead: Bool) -> [Advertisement] {
    var cast = thisTurn(withLead: withLead)
    // The lead's place is kept for it even when this is not its turn.
    var room = mostConnectable - (withLead && lead != nil ? 1 : 0)
    for index in cast.indices where cast[index].isConnectable && cast[index] != lead {
      if room <= 0 { cast[index] = cast[index].unconnectable(on: controller.capabilities) }
      room -= 1
    }
    return cast
  }

  /// The lead keeps a slot to itself, or takes every other turn where there is only one.
  private func thisTurn(withLead: Bool) -> [Advertisement] {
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

extension Advertisement {
  /// A Bluetooth 4 dongle cannot send such an advertisement as often as a connectable one.
  func unconnectable(on capabilities: Capabilities) -> Advertisement {
    var advert = self
    advert.isConnectable = false
    advert.interval = max(interval, capabilities.shortestInterval(connectable: false))
    return advert
  }
}
