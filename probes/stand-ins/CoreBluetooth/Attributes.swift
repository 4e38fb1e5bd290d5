// swift-format-ignore-file: AlwaysUseLowerCamelCase

import Adverts
import Foundation

public let CBAdvertisementDataIsConnectable = "isConnectable"
public let CBAdvertisementDataServiceUUIDsKey = "serviceUUIDs"
public let CBCentralManagerOptionRestoreIdentifierKey = "restoreIdentifier"
public let CBCentralManagerRestoredStatePeripheralsKey = "restoredPeripherals"
public let CBCentralManagerScanOptionAllowDuplicatesKey = "allowDuplicates"
public let CBConnectPeripheralOptionStartDelayKey = "startDelay"
public let CBPeripheralManagerOptionRestoreIdentifierKey = "restoreIdentifier"
public let CBPeripheralManagerRestoredStateServicesKey = "restoredServices"

public enum CBManagerState: Int {
  case unknown, resetting, unsupported, unauthorized, poweredOff, poweredOn
}

public class CBManager: NSObject {
  public internal(set) var state = CBManagerState.unknown
}

public class CBPeer: NSObject {
  public let identifier = UUID()
}

public class CBUUID: NSObject {
  let value: BluetoothUUID

  init(_ value: BluetoothUUID) { self.value = value }

  /// `UUIDWithString:`
  public convenience init(string: String) {
    guard [4, 8, 36].contains(string.count), let value = try? BluetoothUUID(parsing: string) else {
      preconditionFailure("iOS too would end the app for the UUID \(string)")
    }
    self.init(value)
  }

  override public var hash: Int { value.hashValue }
  override public func isEqual(_ object: Any?) -> Bool { (object as? CBUUID)?.value == value }
}

public class CBAttribute: NSObject {
  public let uuid: CBUUID

  init(_ uuid: CBUUID) { self.uuid = uuid }
}

public class CBService: CBAttribute {
  var members: [CBCharacteristic]?
  public var characteristics: [CBCharacteristic]? { members }
}

public class CBMutableService: CBService {
  override public var characteristics: [CBCharacteristic]? {
    get { members }
    set { members = newValue }
  }

  /// `initWithType:primary:`
  public init(type: CBUUID, primary: Bool) { super.init(type) }
}

public struct CBCharacteristicProperties: OptionSet, Sendable {
  public static let read = Self(rawValue: 0x02)
  public static let write = Self(rawValue: 0x08)
  public static let notify = Self(rawValue: 0x10)
  public let rawValue: UInt

  public init(rawValue: UInt) { self.rawValue = rawValue }
}

public struct CBAttributePermissions: OptionSet, Sendable {
  public static let readable = Self(rawValue: 0x01)
  public static let writeable = Self(rawValue: 0x02)
  public let rawValue: UInt

  public init(rawValue: UInt) { self.rawValue = rawValue }
}

public class CBCharacteristic: CBAttribute {
  public internal(set) var value: Data?
  public internal(set) var isNotifying = false
  public internal(set) var properties: CBCharacteristicProperties = []
}

public class CBMutableCharacteristic: CBCharacteristic {
  /// `initWithType:properties:value:permissions:`
  public init(
    type: CBUUID, properties: CBCharacteristicProperties, value: Data?, permissions: CBAttributePermissions
  ) {
    super.init(type)
    (self.properties, self.value) = (properties, value)
  }
}
