import CoreBluetooth
import Foundation
import ProbeCore

/// Passes Core Bluetooth's calls to `Contacts` as events, and carries out the actions that come back.
final class Central: NSObject, CBCentralManagerDelegate, CBPeripheralDelegate {
  private let contacts: Contacts
  private let services: [CBUUID]
  private let uuids: [Job: CBUUID]
  private var manager: CBCentralManager?
  /// iOS cancels the connection of a peripheral that nobody holds.
  private var peripherals: [String: CBPeripheral] = [:]
  private let timer = DispatchSource.makeTimerSource(queue: .main)
  private var now: Double { Date().timeIntervalSince1970 }

  init(_ settings: Settings) {
    contacts = Contacts(settings)
    services = settings.services.map { CBUUID(string: $0) }
    uuids = settings.characteristics.mapValues { CBUUID(string: $0) }
    super.init()
    let options = settings.restoresCentral ? [CBCentralManagerOptionRestoreIdentifierKey: "central"] : nil
    manager = CBCentralManager(delegate: self, queue: nil, options: options)
    timer.setEventHandler { [weak self] in
      if let self, self.manager?.state == .poweredOn { self.carryOut(self.contacts.tick(at: self.now)) }
    }
    timer.schedule(deadline: .now(), repeating: 1)
    timer.resume()
  }

  func disconnectAll() { carryOut(contacts.userDisconnects()) }

  func centralManagerDidUpdateState(_ central: CBCentralManager) {
    guard central.state == .poweredOn else {
      log("bluetooth: not available, state=\(central.state.rawValue)")
      return carryOut(contacts.radioWentOff())
    }
    // After Bluetooth has been reset, the old objects are of no use.
    central.retrievePeripherals(withIdentifiers: peripherals.values.map(\.identifier)).forEach(hold)
    // A scan that names no service finds nothing in the background.
    central.scanForPeripherals(
      withServices: services, options: [CBCentralManagerScanOptionAllowDuplicatesKey: true])
    log("bluetooth: scanning")
    carryOut(contacts.radioCameOn())
  }

  func centralManager(_ central: CBCentralManager, willRestoreState dict: [String: Any]) {
    log("willRestoreState: central")
    for peripheral in dict[CBCentralManagerRestoredStatePeripheralsKey] as? [CBPeripheral] ?? [] {
      // A restored peripheral has no delegate, and the value that woke the app would be lost.
      hold(peripheral)
      let isSubscribed = characteristic(.token, of: peripheral)?.isNotifying == true
      handle(.restored(isConnected: peripheral.state == .connected, isSubscribed: isSubscribed), peripheral)
    }
  }

  func centralManager(
    _ central: CBCentralManager, didDiscover peripheral: CBPeripheral, advertisementData: [String: Any],
    rssi: NSNumber
  ) {
    let isConnectable = (advertisementData[CBAdvertisementDataIsConnectable] as? NSNumber)?.boolValue ?? true
    if isConnectable { hold(peripheral) }
    handle(.discovered(rssi: rssi.intValue, isConnectable: isConnectable), peripheral)
  }

  func centralManager(_ central: CBCentralManager, didConnect peripheral: CBPeripheral) {
    handle(.connected, peripheral)
  }

  func centralManager(_ central: CBCentralManager, didFailToConnect peripheral: CBPeripheral, error: Error?) {
    handle(.disconnected, peripheral)
  }

  func centralManager(
    _ central: CBCentralManager, didDisconnectPeripheral peripheral: CBPeripheral, error: Error?
  ) {
    handle(.disconnected, peripheral)
  }

  func peripheral(_ peripheral: CBPeripheral, didDiscoverServices error: Error?) {
    guard let service = peripheral.services?.first(where: { services.contains($0.uuid) }) else {
      return handle(.found([]), peripheral, unless: error)
    }
    peripheral.discoverCharacteristics(Array(uuids.values), for: service)
  }

  func peripheral(_ peripheral: CBPeripheral, didDiscoverCharacteristicsFor service: CBService, error: Error?)
  {
    let jobs = Job.allCases.filter { characteristic($0, of: peripheral) != nil }
    handle(.found(jobs), peripheral, unless: error)
  }

  func peripheral(
    _ peripheral: CBPeripheral, didUpdateValueFor characteristic: CBCharacteristic, error: Error?
  ) {
    handle(.value([UInt8](characteristic.value ?? Data())), peripheral, unless: error)
  }

  func peripheral(
    _ peripheral: CBPeripheral, didUpdateNotificationStateFor characteristic: CBCharacteristic, error: Error?
  ) {
    if let error { handle(.failed(error.localizedDescription), peripheral) }
  }

  func peripheral(
    _ peripheral: CBPeripheral, didWriteValueFor characteristic: CBCharacteristic, error: Error?
  ) {
    handle(.written, peripheral, unless: error)
  }

  func peripheral(_ peripheral: CBPeripheral, didReadRSSI rssi: NSNumber, error: Error?) {
    if error == nil { handle(.rssi(rssi.intValue), peripheral) }
  }

  func peripheralIsReady(toSendWriteWithoutResponse peripheral: CBPeripheral) { offerRoom(on: peripheral) }

  private func offerRoom(on peripheral: CBPeripheral) {
    DispatchQueue.main.async {
      if peripheral.canSendWriteWithoutResponse { self.handle(.hasRoom, peripheral) }
    }
  }

  private func hold(_ peripheral: CBPeripheral) {
    peripheral.delegate = self
    peripherals[peripheral.identifier.uuidString] = peripheral
  }

  private func characteristic(_ job: Job, of peripheral: CBPeripheral?) -> CBCharacteristic? {
    peripheral?.services?.flatMap { $0.characteristics ?? [] }.first { $0.uuid == uuids[job] }
  }

  private func handle(_ event: Event, _ peripheral: CBPeripheral, unless error: Error? = nil) {
    let event = error.map { Event.failed($0.localizedDescription) } ?? event
    carryOut(contacts.handle(event, from: peripheral.identifier.uuidString, at: now))
  }

  private func carryOut(_ actions: [Action]) {
    for action in actions {
      switch action {
      case .log(let line): log(line)
      case .connect(let id, let seconds):
        // iOS does the waiting, since the timers of a suspended app do not fire.
        let options = seconds > 0 ? [CBConnectPeripheralOptionStartDelayKey: NSNumber(value: seconds)] : nil
        if let peripheral = peripherals[id] { manager?.connect(peripheral, options: options) }
      case .disconnect(let id):
        if let peripheral = peripherals[id] { manager?.cancelPeripheralConnection(peripheral) }
      case .forget(let id):
        if let peripheral = peripherals.removeValue(forKey: id) {
          manager?.cancelPeripheralConnection(peripheral)
        }
      case .discover(let id): peripherals[id]?.discoverServices(services)
      case .read(let id, let job): use(job, of: id) { $0.readValue(for: $1) }
      case .subscribe(let id, let job): use(job, of: id) { $0.setNotifyValue(true, for: $1) }
      case .write(let id, let job, let value):
        use(job, of: id) { $0.writeValue(Data(value), for: $1, type: .withResponse) }
      case .writeWithoutResponse(let id, let job, let value):
        use(job, of: id) { $0.writeValue(Data(value), for: $1, type: .withoutResponse) }
      case .awaitRoom(let id): if let peripheral = peripherals[id] { offerRoom(on: peripheral) }
      case .readRSSI(let id): peripherals[id]?.readRSSI()
      }
    }
  }

  private func use(_ job: Job, of id: String, _ body: (CBPeripheral, CBCharacteristic) -> Void) {
    guard let peripheral = peripherals[id], let found = characteristic(job, of: peripheral) else { return }
    body(peripheral, found)
  }
}
