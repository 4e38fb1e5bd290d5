import Adverts
import Foundation
import PhoneRadio

public enum CBPeripheralState: Int {
  case disconnected, connecting, connected, disconnecting
}

public enum CBCharacteristicWriteType: Int {
  case withResponse, withoutResponse
}

public class CBPeripheral: CBPeer {
  public weak var delegate: CBPeripheralDelegate?
  public internal(set) var state = CBPeripheralState.disconnected
  public private(set) var services: [CBService]?
  public var canSendWriteWithoutResponse: Bool { unsent < 4 }
  let address: Address
  /// That of its last advertisement. The host reads no signal strength on a link.
  var signal = 0
  private var unsent = 0

  init(_ address: Address) { self.address = address }

  /// `discoverServices:`
  public func discoverServices(_ serviceUUIDs: [CBUUID]?) { ask(.services(serviceUUIDs?.map(\.value) ?? [])) }

  /// `discoverCharacteristics:forService:`
  public func discoverCharacteristics(_ characteristicUUIDs: [CBUUID]?, for service: CBService) {
    ask(.characteristics(of: service.uuid.value))
  }

  /// `readValueForCharacteristic:`
  public func readValue(for characteristic: CBCharacteristic) { ask(.read(characteristic.uuid.value)) }

  /// `setNotifyValue:forCharacteristic:`
  public func setNotifyValue(_ enabled: Bool, for characteristic: CBCharacteristic) {
    precondition(enabled, "the stand-in cannot unsubscribe")
    ask(.subscribe(characteristic.uuid.value))
  }

  /// `writeValue:forCharacteristic:type:`
  public func writeValue(_ data: Data, for characteristic: CBCharacteristic, type: CBCharacteristicWriteType)
  {
    guard type == .withoutResponse else { return ask(.write(characteristic.uuid.value, [UInt8](data))) }
    // Like iOS, it drops a write that it has no room for.
    guard canSendWriteWithoutResponse else { return }
    unsent += 1
    ask(.writeWithoutResponse(characteristic.uuid.value, [UInt8](data)))
  }

  /// `readRSSI`
  public func readRSSI() {
    DispatchQueue.main.async {
      guard self.state == .connected else { return }
      self.delegate?.peripheral(self, didReadRSSI: NSNumber(value: self.signal), error: nil)
    }
  }

  func loseLink() { (state, services, unsent) = (.disconnected, nil, 0) }

  func receive(_ answer: Answer, error: Error?) {
    switch answer {
    case .services(let uuids):
      services = uuids.map { CBService(CBUUID($0)) }
      delegate?.peripheral(self, didDiscoverServices: error)
    case .characteristics(let uuid, let members):
      guard let service = services?.first(where: { $0.uuid.value == uuid }) else { return }
      service.members = members.map { CBCharacteristic(CBUUID($0)) }
      guard isSpeltRight("didDiscoverCharacteristicsFor") else { return }
      delegate?.peripheral(self, didDiscoverCharacteristicsFor: service, error: error)
    case .value(let uuid, let value):
      guard let characteristic = characteristic(uuid) else { return }
      characteristic.value = Data(value)
      delegate?.peripheral(self, didUpdateValueFor: characteristic, error: error)
    case .subscribed(let uuid):
      guard let characteristic = characteristic(uuid) else { return }
      characteristic.isNotifying = error == nil
      delegate?.peripheral(self, didUpdateNotificationStateFor: characteristic, error: error)
    case .written(let uuid):
      if let found = characteristic(uuid) {
        delegate?.peripheral(self, didWriteValueFor: found, error: error)
      }
    case .sent:
      let wasFull = !canSendWriteWithoutResponse
      unsent -= 1
      if wasFull { delegate?.peripheralIsReady(toSendWriteWithoutResponse: self) }
    }
  }

  private func ask(_ question: Question) { PhoneRadio.send(.ask(address, question)) }

  private func characteristic(_ uuid: BluetoothUUID) -> CBCharacteristic? {
    services?.flatMap { $0.members ?? [] }.first { $0.uuid.value == uuid }
  }
}
