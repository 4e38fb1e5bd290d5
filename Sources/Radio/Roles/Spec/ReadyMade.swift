import Adverts
import Basics

/// A role's `like`: how a phone would say what the role advertises.
enum ReadyMadeDevice: String, CaseIterable, Sendable {
  case foregroundPhone = "iphone-foreground"
  case backgroundPhone = "iphone-background"
  case android

  var isApple: Bool { self != .android }

  var interval: TimeSpan {
    switch self {
    case .foregroundPhone: .milliseconds(30)
    case .backgroundPhone: .microseconds(182_500)
    case .android: .milliseconds(250)
    }
  }

  /// Gives the name if it has to stay off the air.
  func shape(_ payload: inout Payload) -> String? {
    let names = payload.advertisement.filter { $0.label == "name" }
    payload.advertisement.removeAll { $0.label == "name" }
    guard self == .backgroundPhone else {
      payload.scanResponse += names
      return nil
    }
    payload.advertisement = payload.advertisement.map {
      if case .services(let uuids) = $0 { .overflow(uuids, bits: []) } else { $0 }
    }
    return if case .name(let name) = names.first { name } else { nil }
  }
}

/// The GATT tables of some public apps, as a plan would write them.
enum ReadyMadeTable: String, CaseIterable {
  case berty, herald, c19x

  var yaml: String {
    switch self {
    case .berty:
      """
      - service: 00004240-0000-1000-8000-00805F9B34FB
        characteristics:
          - {name: peer-id, uuid: 00004241-0000-1000-8000-00805F9B34FB, properties: [read, write], text: EOD, fixed: true}
          - {name: data, uuid: 00004242-0000-1000-8000-00805F9B34FB, properties: [write, notify]}
      """
    case .herald:
      """
      - service: 0000FCF6-0000-1000-8000-00805F9B34FB
        characteristics:
          - {name: signal, uuid: F617B813-092E-437A-8324-E09A80821A11, properties: [write]}
          - {name: payload, uuid: 3E98C0F8-8F05-4829-A121-43E38F8933E7, properties: [read], code: value}
      """
    case .c19x:
      """
      - service: 0022D481-83FE-1F13-0000-000000000000
        characteristics:
          - {name: beacon, uuid: 0022D481-83FE-1F13-0000-000000000000, properties: [write, notify], code: uuid}
      """
    }
  }
}
