import Adverts
import Basics
import EventLoop
import HCI
import Host

/// Scans all the time, and connects to a wanted peer when it next hears it.
@Loop final class CentralRadio {
  private static let parameters = LinkParameters(
    shortest: .milliseconds(30), longest: .milliseconds(30), latency: 0, timeout: .milliseconds(720))

  var ownAdvertiser: Address?
  private let controller: Controller
  private let address: Address
  /// From when each may be connected to.
  private var wanted: [Address: Instant] = [:]
  private var clients: [Address: Client] = [:]
  private var lastAdvertisement: [Address: Host.AdvertisingReport] = [:]
  private var isConnecting = false

  init(_ controller: Controller, address: Address) {
    (self.controller, self.address) = (controller, address)
    controller.onLink = { [unowned self] link, _ in
      wanted[link.peer] = nil
      let client = Client(link)
      clients[link.peer] = client
      client.peer.onEnd = { _, _ in
        self.clients[link.peer] = nil
        PhoneRadio.tell(.disconnected(link.peer))
      }
      PhoneRadio.tell(.connected(link.peer))
    }
  }

  func scan() async throws {
    try await controller.prepareScan(active: true, coded: false, from: address)
    try await listen()
  }

  func obey(_ order: Order) {
    switch order {
    case .connect(let peer, let seconds): wanted[peer] = Loop.now + .seconds(seconds)
    case .disconnect(let peer):
      wanted[peer] = nil
      guard let link = clients[peer]?.peer.link else { return }
      PhoneRadio.spawn { _ = try await self.controller.disconnect(link) }
    case .ask(let peer, let question): clients[peer]?.ask(question)
    default: break
    }
  }

  private func listen() async throws {
    _ = try await controller.startScanning { [unowned self] report, _ in hear(report) }
  }

  private func hear(_ report: Host.AdvertisingReport) {
    if !report.isScanResponse { lastAdvertisement[report.address] = report }
    guard report.address != ownAdvertiser, let first = lastAdvertisement[report.address] else { return }
    let data = AdvertisingData(first.data, scanResponse: report.isScanResponse ? report.data : [])
    // An emulator makes the signal up, and to Core Location a signal of 0 means none.
    let rssi = min(report.rssi ?? -60, -1)
    PhoneRadio.tell(
      .heard(Advert(address: report.address, data: data, isConnectable: first.isConnectable, rssi: rssi)))
    guard first.isConnectable, !isConnecting, let start = wanted[report.address], start <= Loop.now else {
      return
    }
    isConnecting = true
    PhoneRadio.spawn { [self] in
      _ = try await controller.stopScanning()
      _ = try await controller.connect(to: first, Self.parameters, timeout: .seconds(2))
      try await listen()
      isConnecting = false
    }
  }
}

/// Puts the app's questions to one peer, in turn.
@Loop private final class Client {
  let peer: Peer
  private let turnstile = Turnstile()
  private var services: [BluetoothUUID: [GATTClient.Characteristic]] = [:]
  private var characteristics: [GATTClient.Characteristic] { services.values.flatMap { $0 } }

  init(_ link: Link) {
    peer = Peer(link, table: GATTTable(deviceName: "Probe", services: []), mtu: 185, pairing: nil)
    peer.client.onValue = { [weak self] handle, value, _ in
      guard let uuid = self?.characteristics.first(where: { $0.handle == handle })?.uuid else { return }
      PhoneRadio.tell(.answer(link.peer, .value(uuid, value), nil))
    }
  }

  func ask(_ question: Question) {
    PhoneRadio.spawn { [self] in
      try await turnstile.pass {
        let (answer, error) = await put(question)
        if peer.link.isOpen { PhoneRadio.tell(.answer(peer.link.peer, answer, error)) }
      }
    }
  }

  private func put(_ question: Question) async -> (Answer, (any Error)?) {
    let client = peer.client
    // What to answer with, should the peer refuse.
    var answer = Answer.sent
    do {
      switch question {
      case .services(let uuids):
        answer = .services([])
        for uuid in uuids { services[uuid] = try await client.characteristics(of: uuid) }
        answer = .services(uuids.filter { services[$0] != nil })
      case .characteristics(let uuid): answer = .characteristics(of: uuid, services[uuid]?.map(\.uuid) ?? [])
      case .read(let uuid):
        answer = .value(uuid, [])
        answer = .value(uuid, try await client.read(find(uuid)).value)
      case .subscribe(let uuid):
        answer = .subscribed(uuid)
        _ = try await client.subscribe(to: find(uuid))
      case .write(let uuid, let value):
        answer = .written(uuid)
        _ = try await client.write(value, to: find(uuid))
      case .writeWithoutResponse(let uuid, let value):
        try await client.writeWithoutResponse(value, to: find(uuid))
      }
      return (answer, nil)
    } catch {
      return (answer, error)
    }
  }

  private func find(_ uuid: BluetoothUUID) throws -> GATTClient.Characteristic {
    guard let found = characteristics.first(where: { $0.uuid == uuid }) else {
      throw PeerFailure("\(uuid) has not been discovered on this link")
    }
    return found
  }
}
