import Adverts
import Basics
import EventLoop

/// One process of a proximity app. It finds contacts by scanning and by regions, connects to them, and
/// logs what it is told. With no flaws it does all that as the platforms' guides advise.
@Loop final class App {
  static let processName = "Proximity"

  unowned let phone: Handset
  let pid: Int
  let flaws: Set<Flaw>
  private var sessions: [Session] = []
  private var centralsServed = 0
  private var minorChange: AppTimer?

  init(on phone: Handset, pid: Int, flaws: Set<Flaw>) {
    self.phone = phone
    self.pid = pid
    self.flaws = flaws
  }

  var settings: AppSettings { phone.settings }

  func log(_ line: AppLine) {
    for (text, process) in settings.wording.lines(for: line) {
      phone.log.write(text, by: .init(name: process ?? Self.processName, pid: process == nil ? pid : 1500))
    }
  }

  /// Android gives apps the address; iOS gives a UUID of its own for it.
  func identifier(_ address: Address) -> String {
    guard phone.behaviour.isIOS else { return address.description }
    var random = SeededRandom(seed: address.value)
    return BluetoothUUID(written: random.bytes(16))?.description ?? ""
  }

  func didLaunch() {
    log(.launched)
    let central = phone.central
    if central.filter != nil {
      log(.restored)
      for address in central.links.map(\.address) + central.pending.map(\.address) {
        session(address).hasDelegate = !flaws.contains(.forgetsDelegate)
      }
    }
    phone.wantsRestoration = !flaws.contains(.noRestoration)
    phone.location.isRanging = !flaws.contains(.noRegions)
    phone.location.monitor(flaws.contains(.noRegions) ? [] : settings.regions)
    // A relaunch for a region after a force-quit must not undo the user's choice.
    guard phone.state != .forceQuit else { return }
    if central.filter == nil { startScan() }
    central.refresh()
    sendBeacon()
    guard settings.advertises, let service = settings.services.first else { return }
    phone.peripheral.host(
      HostedTable(
        service: service, characteristic: settings.hostedCharacteristic, value: settings.token ?? [1]))
    phone.peripheral.advertise(service)
  }

  private func sendBeacon() {
    guard let uuid = settings.ownBeacon else { return }
    phone.peripheral.send(.init(uuid: uuid, major: 0, minor: UInt16(truncatingIfNeeded: phone.random.next())))
    minorChange = AppTimer(on: phone, after: max(.seconds(1), settings.rotationPeriod)) { [self] in
      sendBeacon()
    }
  }

  func end() {
    minorChange.take()?.cancel()
    for session in sessions { session.stopTimers() }
    sessions = []
  }

  private func startScan() {
    guard !settings.services.isEmpty else { return }
    let count = flaws.contains(.unfilteredScan) ? 0 : flaws.contains(.firstServiceOnly) ? 1 : Int.max
    phone.central.scan(
      Central.Filter(
        services: Array(settings.services.prefix(count)), takesAnyOverflow: settings.logsOverflow,
        readsScanResponse: !flaws.contains(.firstLayoutOnly)))
  }

  func cameToForeground() { startScan() }

  func bluetoothCameOn() {
    guard !flaws.contains(.ignoresPowerOn) else { return }
    startScan()
    for session in sessions { session.connect() }
  }

  private func session(_ address: Address) -> Session {
    if let session = sessions.first(where: { $0.address == address }) { return session }
    sessions.append(Session(address, app: self))
    return sessions[sessions.count - 1]
  }

  func didDiscover(_ sighting: Sighting) {
    let payload = sighting.payload
    if settings.logsOverflow, let mask = payload.overflow { log(.overflowData(mask.hex)) }
    let isByOverflow = settings.services.contains(where: payload.overflows)
    guard isByOverflow || settings.services.contains(where: payload.services.contains) else { return }
    let name = identifier(sighting.address)
    log(.discovered(name, rssi: phone.random.signalStrength(), isInForeground: phone.isForeground))
    if flaws.contains(isByOverflow ? .trustsOverflow : .trustsAnyAdvertiser) { log(.identified(name)) }
    if sighting.isConnectable { session(sighting.address).connect() }
  }

  func didConnect(_ address: Address) { session(address).didConnect() }
  func didDisconnect(_ address: Address, reason: UInt8) { session(address).didDisconnect(reason: reason) }
  func didModifyServices(of address: Address) { session(address).didModifyServices() }

  func didReceive(_ value: Bytes, from address: Address) {
    if session(address).hasDelegate { log(.value(value.hex)) }
  }

  func didEnter(_ region: BluetoothUUID) { log(.entered(region.description)) }
  func didExit(_ region: BluetoothUUID) { log(.exited(region.description)) }

  func didRange(_ beacon: SimulatedPayload.Beacon) {
    log(.ranged(major: beacon.major, minor: beacon.minor))
    if flaws.contains(.trustsAnyBeacon) || isContact(beacon) { log(.identified(String(beacon.minor))) }
  }

  /// The two clocks may differ, so the windows on either side count too.
  private func isContact(_ beacon: SimulatedPayload.Beacon) -> Bool {
    guard let key = settings.contactKey else { return false }
    let now = TimeWindows(length: settings.rotationPeriod).number(at: phone.log.time)
    return (now - 1...now + 1).contains {
      keyedBytes(key: key, window: $0, count: 2) == beacon.minor.bigEndianBytes
    }
  }

  func centralDidConnect() { centralsServed += 1 }

  /// Whether a central's read or write of the hosted characteristic is answered.
  func answersRequest() -> Bool { !flaws.contains(.leaksConnections) || centralsServed <= 32 }

  func obey(_ action: User.Action) {
    switch action {
    case .stopRanging: phone.location.isRanging = false
    case .dropBackgroundMode: phone.hasBackgroundMode = false
    case .advertiseNextService: settings.services.dropFirst().first.map(phone.peripheral.advertise)
    case .disconnect: for session in sessions { session.userDisconnects() }
    }
    phone.refresh()
  }
}
