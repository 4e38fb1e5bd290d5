import Foundation
import PhoneRadio

public class CBCentral: CBPeer {}

public struct CBATTError {
  public enum Code: Int {
    case success = 0x00
    case invalidOffset = 0x07
  }
}

public class CBATTRequest: NSObject {
  public let central: CBCentral
  public let offset = 0
  public var value: Data?
  let number: Int

  init(number: Int, central: CBCentral) { (self.number, self.central) = (number, central) }
}

/// Hosts one service with one characteristic, and takes every central for the same one.
public class CBPeripheralManager: CBManager {
  public private(set) var isAdvertising = false
  private weak var delegate: CBPeripheralManagerDelegate?
  private var hosted: CBCharacteristic?
  private let central = CBCentral()

  /// `initWithDelegate:queue:options:`
  public init(delegate: CBPeripheralManagerDelegate?, queue: DispatchQueue?, options: [String: Any]? = nil) {
    self.delegate = delegate
    super.init()
    PhoneRadio.listeners.append { [weak self] in self?.receive($0) }
  }

  /// `addService:`
  public func add(_ service: CBMutableService) {
    guard state == .poweredOn, let member = service.members?.first else { return }
    hosted = member
    PhoneRadio.send(
      .host(service.uuid.value, member.uuid.value, properties: UInt8(member.properties.rawValue)))
    DispatchQueue.main.async { self.delegate?.peripheralManager(self, didAdd: service, error: nil) }
  }

  /// `removeAllServices`
  public func removeAllServices() { precondition(hosted == nil, "the stand-in cannot remove a service") }

  /// `startAdvertising:`
  public func startAdvertising(_ advertisementData: [String: Any]?) {
    guard state == .poweredOn else { return }
    let services = advertisementData?[CBAdvertisementDataServiceUUIDsKey] as? [CBUUID] ?? []
    PhoneRadio.send(.advertise(services.map(\.value)))
  }

  /// `respondToRequest:withResult:`
  public func respond(to request: CBATTRequest, withResult result: CBATTError.Code) {
    let value = [UInt8](request.value ?? Data())
    PhoneRadio.send(.respond(request: request.number, code: UInt8(result.rawValue), value: value))
  }

  private func receive(_ news: News) {
    switch news {
    case .poweredOn:
      state = .poweredOn
      delegate?.peripheralManagerDidUpdateState(self)
    case .advertising:
      isAdvertising = true
      delegate?.peripheralManagerDidStartAdvertising(self, error: nil)
    case .wasRead(let number):
      delegate?.peripheralManager(self, didReceiveRead: CBATTRequest(number: number, central: central))
    case .wasWritten(let number, let value):
      let request = CBATTRequest(number: number, central: central)
      request.value = Data(value)
      delegate?.peripheralManager(self, didReceiveWrite: [request])
    case .wasSubscribed:
      if let hosted { delegate?.peripheralManager(self, central: central, didSubscribeTo: hosted) }
    default: break
    }
  }
}
