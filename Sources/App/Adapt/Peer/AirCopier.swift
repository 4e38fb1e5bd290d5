import Adverts
import Basics
import Captures
import EventLoop
import HCI
import Host

/// Finds a real device on the air, connects to it, and reads its table. It writes nothing, and never pairs.
@Loop final class AirCopier {
  private static let tries = 3
  /// A device that answers slowly, or has a vast table, must not hold the rig for ever.
  private static let timeLimit = TimeSpan.minutes(2)
  private static let parameters = LinkParameters(
    shortest: .milliseconds(15), longest: .milliseconds(30), latency: 0, timeout: .seconds(6))

  private let controller: Controller
  private let patience: TimeSpan
  private var link: Link?

  init(_ controller: Controller, patience: TimeSpan) {
    self.controller = controller
    self.patience = patience
  }

  /// The link of the copy stays open until `hangUp`, or until the controller is closed.
  var isConnected: Bool { link?.isOpen == true }

  func hangUp() async throws {
    if let link = link.take() { _ = try await controller.disconnect(link) }
  }

  /// With neither an address nor a service, it connects to nothing, and the error lists what it heard.
  func copy(address: Address?, service: BluetoothUUID?) async throws -> CopiedPeer {
    func fits(_ heard: Advertiser) -> Bool {
      address.map { $0.value == heard.first.address.value } ?? service.map(heard.services.contains) ?? false
    }
    let (heard, reports) = try await listen(stoppingAt: address)
    guard let chosen = heard.nearestFirst.first(where: fits) else {
      if let address {
        throw InputError(
          "\(address) was not heard in \(patience); a device that is connected to a phone usually does not "
            + "advertise\(heard.choices)")
      }
      guard let service else {
        throw InputError(
          "say which device the app talks to, with --like ADDRESS, --service UUID or --capture FILE\(heard.choices)"
        )
      }
      return CopiedPeer(
        nil, table: nil, service: service, origin: "--service alone, since no device offered it")
    }
    var table: RecordedTable?
    var trouble: PeerFailure?
    for _ in 0..<Self.tries where table == nil {
      guard let report = reports[chosen.first.address] else { break }
      do { table = try await readTable(of: report) } catch let failure as PeerFailure {
        trouble = failure
        try await hangUp()
      }
    }
    var peer = CopiedPeer(chosen, table: table, service: service, origin: "the air")
    if table == nil, let trouble { peer.tableDoubts.append("Reading the device's table failed: \(trouble).") }
    return peer
  }

  /// Also gives, for each device that takes connections, a report to connect by.
  private func listen(stoppingAt address: Address?) async throws -> (
    [Advertiser], [Address: AdvertisingReport]
  ) {
    var heard = Advertisers()
    var reports: [Address: AdvertisingReport] = [:]
    var packets = 0
    let changed = Condition()
    try await controller.scan(active: true) { report, at in
      heard.add(RecordedAdvert(report, at: at.sinceOrigin))
      if report.isConnectable, reports.count < Advertisers.limit { reports[report.address] = report }
      guard report.address.value == address?.value else { return }
      packets += 1
      changed.signal()
    }
    // A dozen packets are all but sure to include a scan response.
    try await changed.wait(upTo: patience) { packets >= 12 }
    _ = try await controller.stopScanning()
    return (heard.all, reports)
  }

  private func readTable(of report: AdvertisingReport) async throws -> RecordedTable {
    var peer: Peer?
    controller.onLink = { link, _ in
      peer = Peer(
        link, table: GATTTable(deviceName: "blerig", services: []), mtu: ATT.mtus.upperBound, pairing: nil)
    }
    defer { controller.onLink = nil }
    link = try await controller.connect(to: report, Self.parameters, timeout: patience)
    try Task.checkCancellation()
    guard let client = peer?.client else {
      throw PeerFailure("it did not take a connection within \(patience)")
    }
    let reading = Loop.spawn { await Result(running: { try await Self.services(of: client) }) }
    let timer = Loop.after(Self.timeLimit) { reading.cancel() }
    defer { timer.cancel() }
    let outcome = await withTaskCancellationHandler {
      await reading.value
    } onCancel: {
      reading.cancel()
    }
    try Task.checkCancellation()
    if let fault = controller.fault { throw fault }
    if case .failure(is CancellationError) = outcome { throw PeerFailure("it took over \(Self.timeLimit)") }
    return RecordedTable(address: report.address, services: try outcome.get())
  }

  private static func services(of client: GATTClient) async throws -> [RecordedTable.Service] {
    try await client.exchangeMTU()
    var services: [RecordedTable.Service] = []
    var isAnswering = true
    for (uuid, found) in try await client.services() where !GATTTable.standardServices.contains(uuid) {
      var service = RecordedTable.Service(uuid: uuid, characteristics: [])
      for characteristic in found {
        var copy = RecordedTable.Characteristic(
          uuid: characteristic.uuid, properties: characteristic.properties)
        if isAnswering, characteristic.properties & GATTCharacteristic.Property.read.bit != 0 {
          do {
            copy.value = Bytes(try await client.read(characteristic).value.prefix(ATT.largestValue))
          } catch let failure as PeerFailure {
            copy.needsPairing = failure.code.map(RecordedTable.pairingErrors.contains) ?? false
            // After a silence, ATT allows no more requests. The table is still good without its values.
            isAnswering = failure.code != nil
          }
        }
        service.characteristics.append(copy)
      }
      services.append(service)
    }
    return services
  }
}
