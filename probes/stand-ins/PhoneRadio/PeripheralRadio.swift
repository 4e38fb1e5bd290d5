import Adverts
import Basics
import EventLoop
import Host

/// Advertises whenever it has no link, and passes a central's requests to the app.
@Loop final class PeripheralRadio {
  let address: Address
  private let controller: Controller
  private let table = GATTTable(deviceName: "Probe", services: [])
  private var unanswered: [Int: GATTServer.Request] = [:]
  private var requests = 0

  init(_ controller: Controller, address: Address) {
    (self.controller, self.address) = (controller, address)
    controller.onLink = { [unowned self] link, _ in
      let peer = Peer(link, table: table, mtu: 185, pairing: nil)
      peer.server.onRequest = { self.pass(on: $0) }
      peer.onEnd = { _, _ in PhoneRadio.spawn { _ = try await self.controller.enable(0) } }
    }
  }

  func obey(_ order: Order) {
    switch order {
    case .host(let service, let uuid, let bits):
      let properties = GATTCharacteristic.Property.allCases.filter { $0.bit & bits != 0 }
      let hosted = GATTCharacteristic(name: "hosted", uuid: uuid, properties: properties)
      table.replace(deviceName: "Probe", services: [GATTService(uuid: service, characteristics: [hosted])])
    case .advertise(let services): PhoneRadio.spawn { try await self.advertise(services) }
    case .respond(let number, let code, let value):
      guard let request = unanswered.removeValue(forKey: number) else { return }
      guard code == 0 else { return request.respond(.refused(code)) }
      if case .read = request.access { request.respond(.value(value)) } else { request.respond(.accepted) }
    default: break
    }
  }

  private func advertise(_ services: [BluetoothUUID]) async throws {
    var advert = Advertisement()
    (advert.address, advert.isConnectable) = (address, true)
    advert.data = Payload(advertisement: [.flags(0x1A), .services(services)]).bytes(at: .host).data
    try await controller.load(advert, into: 0)
    _ = try await controller.enable(0)
    PhoneRadio.tell(.advertising)
  }

  private func pass(on request: GATTServer.Request) {
    requests += 1
    switch request.access {
    case .read:
      unanswered[requests] = request
      PhoneRadio.tell(.wasRead(request: requests))
    case .written(let value, _):
      unanswered[requests] = request
      PhoneRadio.tell(.wasWritten(request: requests, value))
    case .subscribed:
      request.respond(.accepted)
      PhoneRadio.tell(.wasSubscribed)
    }
  }
}
