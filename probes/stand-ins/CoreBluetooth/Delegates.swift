import Foundation

// On iOS nearly all of these are optional, so that a misspelt one builds and is never called. Here each is
// required, which makes that slip an error. Each comment gives the Objective-C selector.

public protocol CBCentralManagerDelegate: NSObjectProtocol {
  /// `centralManagerDidUpdateState:`
  func centralManagerDidUpdateState(_ central: CBCentralManager)
  /// `centralManager:willRestoreState:`
  func centralManager(_ central: CBCentralManager, willRestoreState dict: [String: Any])
  /// `centralManager:didDiscoverPeripheral:advertisementData:RSSI:`
  func centralManager(
    _ central: CBCentralManager, didDiscover peripheral: CBPeripheral, advertisementData: [String: Any],
    rssi: NSNumber)
  /// `centralManager:didConnectPeripheral:`
  func centralManager(_ central: CBCentralManager, didConnect peripheral: CBPeripheral)
  /// `centralManager:didFailToConnectPeripheral:error:`
  func centralManager(_ central: CBCentralManager, didFailToConnect peripheral: CBPeripheral, error: Error?)
  /// `centralManager:didDisconnectPeripheral:error:`
  func centralManager(
    _ central: CBCentralManager, didDisconnectPeripheral peripheral: CBPeripheral, error: Error?)
}

public protocol CBPeripheralDelegate: NSObjectProtocol {
  /// `peripheral:didDiscoverServices:`
  func peripheral(_ peripheral: CBPeripheral, didDiscoverServices error: Error?)
  /// `peripheral:didDiscoverCharacteristicsForService:error:`
  func peripheral(_ peripheral: CBPeripheral, didDiscoverCharacteristicsFor service: CBService, error: Error?)
  /// `peripheral:didUpdateValueForCharacteristic:error:`
  func peripheral(
    _ peripheral: CBPeripheral, didUpdateValueFor characteristic: CBCharacteristic, error: Error?)
  /// `peripheral:didUpdateNotificationStateForCharacteristic:error:`
  func peripheral(
    _ peripheral: CBPeripheral, didUpdateNotificationStateFor characteristic: CBCharacteristic, error: Error?)
  /// `peripheral:didWriteValueForCharacteristic:error:`
  func peripheral(
    _ peripheral: CBPeripheral, didWriteValueFor characteristic: CBCharacteristic, error: Error?)
  /// `peripheral:didReadRSSI:error:`
  func peripheral(_ peripheral: CBPeripheral, didReadRSSI rssi: NSNumber, error: Error?)
  /// `peripheralIsReadyToSendWriteWithoutResponse:`
  func peripheralIsReady(toSendWriteWithoutResponse peripheral: CBPeripheral)
}

public protocol CBPeripheralManagerDelegate: NSObjectProtocol {
  /// `peripheralManagerDidUpdateState:`
  func peripheralManagerDidUpdateState(_ peripheral: CBPeripheralManager)
  /// `peripheralManager:willRestoreState:`
  func peripheralManager(_ peripheral: CBPeripheralManager, willRestoreState dict: [String: Any])
  /// `peripheralManager:didAddService:error:`
  func peripheralManager(_ peripheral: CBPeripheralManager, didAdd service: CBService, error: Error?)
  /// `peripheralManagerDidStartAdvertising:error:`
  func peripheralManagerDidStartAdvertising(_ peripheral: CBPeripheralManager, error: Error?)
  /// `peripheralManager:didReceiveReadRequest:`
  func peripheralManager(_ peripheral: CBPeripheralManager, didReceiveRead request: CBATTRequest)
  /// `peripheralManager:didReceiveWriteRequests:`
  func peripheralManager(_ peripheral: CBPeripheralManager, didReceiveWrite requests: [CBATTRequest])
  /// `peripheralManager:central:didSubscribeToCharacteristic:`
  func peripheralManager(
    _ peripheral: CBPeripheralManager, central: CBCentral, didSubscribeTo characteristic: CBCharacteristic)
}

/// To break the app on purpose, `MISSPELT=didConnect` has the stand-in do what iOS does with a misspelt
/// delegate method, which is never to call it.
func isSpeltRight(_ label: String) -> Bool { ProcessInfo.processInfo.environment["MISSPELT"] != label }
