import Adverts

/// From the app's thread to the radio's.
package enum Order: Sendable {
  case connect(Address, afterSeconds: Int)
  case disconnect(Address)
  case ask(Address, Question)
  case host(BluetoothUUID, BluetoothUUID, properties: UInt8)
  case advertise([BluetoothUUID])
  case respond(request: Int, code: UInt8, value: [UInt8])
}

package enum Question: Sendable {
  case services([BluetoothUUID])
  case characteristics(of: BluetoothUUID)
  case read(BluetoothUUID)
  case subscribe(BluetoothUUID)
  case write(BluetoothUUID, [UInt8])
  case writeWithoutResponse(BluetoothUUID, [UInt8])
}

/// From the radio's thread to the app's.
package enum News: Sendable {
  case poweredOn
  case heard(Advert)
  case connected(Address)
  case disconnected(Address)
  case answer(Address, Answer, (any Error)?)
  case advertising
  case wasRead(request: Int)
  case wasWritten(request: Int, [UInt8])
  case wasSubscribed
}

package enum Answer: Sendable {
  case services([BluetoothUUID])
  case characteristics(of: BluetoothUUID, [BluetoothUUID])
  case value(BluetoothUUID, [UInt8])
  case subscribed(BluetoothUUID)
  case written(BluetoothUUID)
  case sent
}

package struct Advert: Sendable {
  package let address: Address
  package let data: AdvertisingData
  package let isConnectable: Bool
  package let rssi: Int
}
