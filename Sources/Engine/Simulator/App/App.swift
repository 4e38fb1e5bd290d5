import Adverts
import Basics
import EventLoop

/// One process of a proximity app. It finds contacts by scanning and by regions, connects to them, and
/// logs what it is told. With no flaws it does all that as the platforms' guides advise.
@Loop final class App {
  nonisolated static let processName = "Proximity"

  unowned let phone: Handset
  let pid: Int
  let flaws: Set<Flaw>
  let habits: Set<Habit>
  private let launchTime: UnixTime
  private var sessions: [Session] = []
  private var centralsServed = 0
  private var hasStarted = false
  private var userAllowsRanging = true
  private var isBetweenBursts = false
  private var timers: [Chore: AppTimer] = [:]

  private enum Chore {
    case start, restartScan, switchBurst, reportCachedPeer, changeMinor, endBackgroundTask
  }

  init(on phone: Handset, pid: Int, flaws: Set<Flaw>, habits: Set<Habit>) {
    self.phone = phone
    self.pid = pid
    self.flaws = flaws
    self.habits = habits
    launchTime = phone.log.time
  }

  var settings: AppSettings { phone.settings }

  func can(_ ability: Ability) -> Bool { settings.abilities.contains(ability) }

  var mayConnect: Bool {
    can(.connects)
      && (phone.isForeground || (can(.linksInBackground) && !flaws.contains(.connectsOnlyInForeground)))
  }

  private func schedule(_ chore: Chore, after delay: TimeSpan, _ action: @escaping @Loop () -> Void) {
    timers.updateValue(AppTimer(on: phone, after: delay, action), forKey: chore)?.cancel()
  }

  /// `peer` is the device whose link the line is about.
  func log(_ line: AppLine, peer: Address? = nil) {
    let isDiscovery = line.events.contains("detected")
    guard isDiscovery ? !phone.quirks.contains(.noDiscoveries) : !habits.contains(.logsOnlyDiscoveries) else {
      return
    }
    guard can(.identifiesContacts) || line.events != ["identified"] else { return }
    if let page = phone.page {
      page.note(line, by: .app, because: phone.cause ?? page.cause(.link, peer: peer))
    }
    guard !phone.quirks.contains(.dropsDebugLines) else { return }
    for (text, process) in settings.wording.lines(for: line) {
      phone.log.write(text, by: process.map { .init(name: $0, pid: 1500) } ?? .app(pid: pid))
    }
  }

  /// An app is not told whether its user had force-quit it.
  func didLaunch() {
    log(.launched)
    logOwnName()
    guard flaws.isDisjoint(with: [.doesNothing, .crashesAtLaunch]) else { return }
    if habits.contains(.reportsCachedPeer), let peer = phone.cachedPeer { reportCached(peer) }
    let central = phone.central
    if central.filter != nil || !central.links.isEmpty || !central.pending.isEmpty {
      log(.restored)
      for address in central.links.map(\.address) + central.pending.map(\.address) {
        session(address).hasDelegate = !flaws.contains(.forgetsDelegate)
      }
    }
    let restores = !flaws.contains(.noRestoration)
    phone.restores = (restores && can(.restoresState), restores)
    phone.showsNotifications = habits.contains(.lightsScreen)
    if flaws.contains(.scansLate) || habits.contains(.startsSlowly) {
      schedule(.start, after: .seconds(flaws.contains(.scansLate) ? 20 : 2)) { [self] in start() }
    } else {
      start()
    }
  }

  private func reportCached(_ peer: Address) {
    schedule(.reportCachedPeer, after: phone.random.span(in: .milliseconds(100)...(.seconds(3)))) { [self] in
      phone.running(because: phone.page?.cause(.cache, peer: peer)) {
        log(.discovered(phone.identifier(peer), rssi: phone.signalStrength(), isInForeground: true))
      }
    }
  }

  /// 8 s on and 39 s off.
  private func awaitSwitchOfBurst() {
    schedule(.switchBurst, after: .seconds(isBetweenBursts ? 39 : 8)) { [self] in
      isBetweenBursts.toggle()
      if isBetweenBursts { phone.central.scan(nil) } else { startScan() }
      awaitSwitchOfBurst()
    }
  }

  private func start() {
    hasStarted = true
    if flaws.contains(.scansInBursts) { awaitSwitchOfBurst() }
    updateRanging()
    phone.location.monitor(watchesRegions ? settings.regions : [])
    if phone.central.filter == nil { startScan() }
    // An app knows its own accessories, and need not find them again.
    for address in phone.keychain.bonded where !phone.central.isLinked(to: address) {
      session(address).connect()
    }
    phone.central.refresh()
    sendBeacon()
    advertise()
  }

  func end() {
    for timer in timers.values { timer.cancel() }
    for session in sessions { session.stopTimers() }
    (timers, sessions) = ([:], [])
  }

  func cameToForeground() {
    guard hasStarted else { return }
    timers.removeValue(forKey: .endBackgroundTask)?.cancel()
    updateRanging()
    startScan()
    advertise()
    if !can(.linksInBackground) { for session in sessions { session.connect() } }
  }

  func wentToBackground() {
    guard hasStarted else { return }
    updateRanging()
    if !can(.scansInBackground) { phone.central.scan(nil) }
    if !can(.advertisesInBackground) { phone.peripheral.stopAdvertising() }
    if !can(.linksInBackground) {
      for session in sessions { phone.central.cancelConnection(session.address) }
    }
    guard flaws.contains(.endsWithBackgroundTask) else { return }
    schedule(.endBackgroundTask, after: .seconds(29)) { [self] in phone.central.scan(nil) }
  }

  func bluetoothCameOn() {
    guard hasStarted, !flaws.contains(.ignoresPowerOn) else { return }
    startScan()
    for session in sessions { session.connect() }
  }

  private var watchesRegions: Bool { can(.watchesRegion) && !flaws.contains(.noRegions) }

  private func updateRanging() {
    let rangesHere = phone.isForeground || (can(.rangesInBackground) && !flaws.contains(.noBackgroundRanging))
    phone.location.isRanging = watchesRegions && can(.rangesBeacons) && userAllowsRanging && rangesHere
  }

  private func startScan() {
    guard !settings.services.isEmpty, !isBetweenBursts, phone.isForeground || can(.scansInBackground) else {
      return
    }
    let count = flaws.contains(.unfilteredScan) ? 0 : flaws.contains(.firstServiceOnly) ? 1 : Int.max
    phone.central.scan(
      Central.Filter(
        services: settings.services.prefix(count) + (flaws.contains(.scansForTooMuch) ? settings.decoys : []),
        takesAnyOverflow: settings.logsOverflow, readsScanResponse: !flaws.contains(.firstLayoutOnly),
        allowsDuplicates: habits.contains(.reportsEveryPacket),
        mode: habits.contains(.balancedScan) ? .balanced : .lowLatency,
        hasForegroundService: habits.contains(.foregroundService)))
    if habits.contains(.restartsScan) { schedule(.restartScan, after: .seconds(9)) { [self] in startScan() } }
  }

  private func advertise() {
    guard settings.advertises, !flaws.contains(.neverAdvertises), let service = settings.services.first,
      phone.isForeground || can(.advertisesInBackground)
    else { return }
    phone.peripheral.host(
      HostedTable([(service, settings.hostedCharacteristic, settings.token ?? [1])] + nameServices))
    phone.peripheral.advertise(service)
  }

  private func sendBeacon() {
    guard settings.advertises, let uuid = settings.ownBeacon else { return }
    phone.peripheral.send(.init(uuid: uuid, major: 0, minor: UInt16(truncatingIfNeeded: phone.random.next())))
    guard !flaws.contains(.fixedMinor) else { return }
    schedule(.changeMinor, after: max(.seconds(1), settings.rotationPeriod)) { [self] in sendBeacon() }
  }

  private func session(_ address: Address) -> Session {
    if let session = sessions.first(where: { $0.address == address }) { return session }
    sessions.append(Session(address, app: self))
    return sessions[sessions.count - 1]
  }

  /// A peer that has taken a new address is met as a stranger. Once it has given its id, the old link is a spare, and
  /// the old address will never be back.
  func didLearn(_ name: String, of address: Address) {
    for old in sessions where old.peerName == name && old.address != address {
      old.stopTimers()
      phone.central.cancelConnection(old.address, tellsApp: false)
    }
    sessions.removeAll { $0.peerName == name && $0.address != address }
    session(address).peerName = name
  }

  func didDiscover(_ sighting: Sighting) {
    guard habits.contains(.reportsEveryPacket) else { return handle(sighting) }
    Loop.after(.milliseconds(150)) { [weak self, phone, cause = phone.cause] in
      if let self, phone.app === self { phone.running(because: cause) { self.handle(sighting) } }
    }
  }

  private func handle(_ sighting: Sighting) {
    let payload = sighting.payload
    if flaws.contains(.trustsAdvertLength), payload.hasShortManufacturerData { return phone.crashApp() }
    if settings.logsOverflow, let mask = payload.overflow { log(.overflowData(mask.hex)) }
    let isByOverflow = can(.findsOverflow) && settings.services.contains(where: payload.overflows)
    guard isByOverflow || settings.services.contains(where: payload.services.contains) else { return }
    let name = phone.identifier(sighting.address)
    phone.cachedPeer = sighting.address
    log(.discovered(name, rssi: phone.signalStrength(), isInForeground: phone.isForeground))
    if flaws.contains(isByOverflow ? .trustsOverflow : .trustsAnyAdvertiser) { log(.identified(name)) }
    guard sighting.isConnectable, sessions.isEmpty || !flaws.contains(.firstPeerOnly) else { return }
    session(sighting.address).didDiscover()
  }

  func didConnect(_ address: Address) { session(address).didConnect() }
  func didDisconnect(_ address: Address, reason: UInt8) { session(address).didDisconnect(reason: reason) }
  func didModifyServices(of address: Address) { session(address).didModifyServices() }
  func didLoseBond(with address: Address) { session(address).didLoseBond() }

  /// On Android it is the app that gives an accessory the time.
  func servesTime(to address: Address) -> Bool {
    !flaws.contains(.servesOnce) || !session(address).hasLostLink
  }

  func didReceive(_ value: Bytes, from address: Address) {
    if session(address).hasDelegate, can(.takesNotifications) { log(.value(value.hex)) }
  }

  func didEnter(_ region: BluetoothUUID) { log(.entered(region.description)) }
  func didExit(_ region: BluetoothUUID) {
    if !flaws.contains(.noRegionExit) { log(.exited(region.description)) }
  }

  func didRange(_ beacon: SimulatedPayload.Beacon) {
    log(.ranged(major: beacon.major, minor: beacon.minor))
    if flaws.contains(.trustsAnyBeacon) || isContact(beacon) { log(.identified(String(beacon.minor))) }
  }

  /// The two clocks may differ, so the windows on either side count too.
  private func isContact(_ beacon: SimulatedPayload.Beacon) -> Bool {
    guard let key = settings.contactKey else { return false }
    let now = TimeWindows(length: settings.rotationPeriod).number(
      at: flaws.contains(.staleMinors) ? launchTime : phone.log.time)
    return (now - 1...now + 1).contains {
      keyedBytes(key: key, window: $0, count: 2) == beacon.minor.bigEndianBytes
    }
  }

  func centralDidConnect() { centralsServed += 1 }

  /// Whether a central's read or write of the hosted characteristic is answered.
  func answersRequest() -> Bool {
    !flaws.contains(.ignoresRequests) && (!flaws.contains(.leaksConnections) || centralsServed <= 32)
  }

  func obey(_ action: User.Action) {
    switch action {
    case .stopRanging:
      userAllowsRanging = flaws.contains(.ignoresRangingSwitch)
      updateRanging()
    case .resumeRanging:
      userAllowsRanging = true
      updateRanging()
    case .restoreBackgroundMode: phone.hasBackgroundMode = !flaws.contains(.noBackgroundMode)
    case .advertiseFirstService:
      if hasStarted { settings.services.first.map(phone.peripheral.advertise) }
    case .dropBackgroundMode: phone.hasBackgroundMode = flaws.contains(.keepsBackgroundMode)
    case .advertiseNextService:
      if flaws.contains(.restartsAdvertising) { phone.peripheral.stopAdvertising() }
      if hasStarted { settings.services.dropFirst().first.map(phone.peripheral.advertise) }
    case .disconnect: for session in sessions { session.userDisconnects() }
    }
    phone.refresh()
  }
}
