import Adverts
import Foundation
import PhoneRadio

public class CBCentralManager: CBManager {
  private weak var delegate: CBCentralManagerDelegate?
  private var wanted: [BluetoothUUID] = []
  /// Nil if duplicates are allowed.
  private var reported: Set<Address>?
  private var peripherals: [Address: CBPeripheral] = [:]

  /// `initWithDelegate:queue:options:`
  public init(delegate: CBCentralManagerDelegate?, queue: DispatchQueue?, options: [String: Any]? = nil) {
    self.delegate = delegate
    super.init()
    PhoneRadio.listeners.append { [weak self] in self?.receive($0) }
  }

  /// `scanForPeripheralsWithServices:options:`
  public func scanForPeripherals(withServices serviceUUIDs: [CBUUID]?, options: [String: Any]? = nil) {
    guard state == .poweredOn else { return }
    wanted = serviceUUIDs?.map(\.value) ?? []
    reported = options?[CBCentralManagerScanOptionAllowDuplicatesKey] as? Bool == true ? nil : []
  }

  /// `retrievePeripheralsWithIdentifiers:`
  public func retrievePeripherals(withIdentifiers identifiers: [UUID]) -> [CBPeripheral] {
    peripherals.values.filter { identifiers.contains($0.identifier) }
  }

  /// `connectPeripheral:options:`
  public func connect(_ peripheral: CBPeripheral, options: [String: Any]? = nil) {
    guard state == .poweredOn, peripheral.state == .disconnected else { return }
    peripheral.state = .connecting
    let delay = (options?[CBConnectPeripheralOptionStartDelayKey] as? NSNumber)?.intValue ?? 0
    PhoneRadio.send(.connect(peripheral.address, afterSeconds: delay))
  }

  /// `cancelPeripheralConnection:`
  public func cancelPeripheralConnection(_ peripheral: CBPeripheral) {
    if peripheral.state == .connecting { peripheral.state = .disconnected }
    PhoneRadio.send(.disconnect(peripheral.address))
  }

  private func receive(_ news: News) {
    switch news {
    case .poweredOn:
      state = .poweredOn
      delegate?.centralManagerDidUpdateState(self)
    case .heard(let advert): hear(advert)
    case .connected(let address):
      guard let peripheral = peripherals[address] else { return }
      peripheral.state = .connected
      if isSpeltRight("didConnect") { delegate?.centralManager(self, didConnect: peripheral) }
    case .disconnected(let address):
      guard let peripheral = peripherals[address] else { return }
      peripheral.loseLink()
      guard isSpeltRight("didDisconnectPeripheral") else { return }
      delegate?.centralManager(self, didDisconnectPeripheral: peripheral, error: nil)
    case .answer(let address, let answer, let error): peripherals[address]?.receive(answer, error: error)
    default: break
    }
  }

  private func hear(_ advert: Advert) {
    let fits = wanted.contains {
      advert.data.serviceUUIDs.contains($0) || advert.data.overflowBits?.contains(overflowBit(of: $0)) == true
    }
    guard fits, reported?.insert(advert.address).inserted != false, isSpeltRight("didDiscover") else {
      return
    }
    let peripheral = peripherals[advert.address] ?? CBPeripheral(advert.address)
    peripherals[advert.address] = peripheral
    peripheral.signal = advert.rssi
    delegate?.centralManager(
      self, didDiscover: peripheral,
      advertisementData: [CBAdvertisementDataIsConnectable: NSNumber(value: advert.isConnectable)],
      rssi: NSNumber(value: advert.rssi))
  }
}
