import Basics

/// What can be read from an advertisement's bytes, however damaged they are.
package struct AdvertisingData: Sendable {
  /// Every name that `facts` can have.
  package static let factNames = [
    "kind", "name", "service", "overflow", "uuid", "major", "minor", "power", "namespace", "instance", "url",
    "millivolts", "celsius", "count", "uptime", "eid", "rpi", "aem", "service-data", "company", "data",
    "tx-power", "flags",
  ]

  /// Those that are listed, and those that have service data.
  package private(set) var serviceUUIDs: [BluetoothUUID] = []
  package private(set) var iBeacon: (uuid: BluetoothUUID, major: UInt16, minor: UInt16)?
  package private(set) var overflowBits: [Int]?
  package private(set) var name: String?
  private var kinds: [String] = []
  private var details = Facts()

  package init(_ bytes: Bytes, scanResponse: Bytes = []) {
    for part in [bytes, scanResponse] {
      var reader = ByteReader(part)
      while let length = try? reader.byte() {
        if length == 0 { continue }
        guard let structure = try? reader.bytes(Int(length)) else {
          note("malformed")
          break
        }
        var contents = ByteReader(structure.dropFirst())
        do { try read(type: structure[0], &contents) } catch { note("malformed") }
      }
    }
  }

  /// For people and for `match:`. A fact with several values has spaces between them.
  package var facts: Facts {
    func joined(_ values: [some CustomStringConvertible]) -> String? {
      values.isEmpty ? nil : values.map(\.description).joined(separator: " ")
    }
    var facts: Facts = [
      "kind": joined(kinds), "name": name, "service": joined(serviceUUIDs),
      "overflow": joined(overflowBits ?? []),
    ]
    for name in Self.factNames where facts[name] == nil { facts[name] = details[name] }
    return facts
  }

  private mutating func note(_ kind: String, _ facts: Facts = [:]) {
    if !kinds.contains(kind) { kinds.append(kind) }
    for fact in facts { details[fact.name] = details[fact.name].map { "\($0) \(fact.value)" } ?? fact.value }
  }

  private mutating func read(type: UInt8, _ reader: inout ByteReader) throws(ByteReader.Truncated) {
    switch type {
    case 0x01: details["flags"] = reader.rest().hex
    case 0x0A: details["tx-power"] = "\(try reader.big(Int8.self))"
    case 0x02...0x07:
      while !reader.isEmpty {
        add(service: try reader.bytes([2, 4, 16][Int(type) / 2 - 1]))
        note("service")
      }
    case 0x08, 0x09:
      if type == 0x09 || name == nil { name = String(decoding: reader.rest(), as: UTF8.self) }
      note("name")
    case 0x16, 0x20, 0x21:
      let uuid = add(service: try reader.bytes(type == 0x16 ? 2 : type == 0x20 ? 4 : 16))
      let data = reader.rest()
      if uuid == Eddystone.service, let frame = try Eddystone.decode(data) {
        note(frame.kind, frame.facts)
      } else if uuid == Exposure.service, data.count == 20 {
        note("exposure", ["rpi": data[..<16].hex, "aem": data[16...].hex])
      } else {
        note("service-data", ["service-data": uuid?.description, "data": data.hex])
      }
    case 0xFF: read(company: try reader.little(), reader.rest())
    default: break
    }
  }

  @discardableResult
  private mutating func add(service wire: Bytes) -> BluetoothUUID? {
    let uuid = BluetoothUUID(wire: wire)
    if let uuid, !serviceUUIDs.contains(uuid) { serviceUUIDs.append(uuid) }
    return uuid
  }

  private mutating func read(company: UInt16, _ data: Bytes) {
    var reader = ByteReader(data.dropFirst(2))
    if data.starts(with: [0xBE, 0xAC]), let beacon = try? Beacon(from: &reader) {
      note("altbeacon", beacon)
    } else if company != AdvertField.apple || !readApple(data) {
      note("manufacturer", ["company": "0x" + company.bigEndianBytes.hex, "data": data.hex])
    }
  }

  /// Apple packs several messages in one field. Gives whether all of them were understood.
  private mutating func readApple(_ data: Bytes) -> Bool {
    var reader = ByteReader(data)
    var understood = !data.isEmpty
    while let type = try? reader.byte() {
      // The overflow area alone has no length byte.
      guard let length = type == 0x01 ? 16 : try? reader.byte(), let message = try? reader.bytes(Int(length))
      else { return false }
      var contents = ByteReader(message)
      if type == 0x01 {
        overflowBits = Overflow.bits(in: message)
        note("overflow")
      } else if type == 0x02, let beacon = try? Beacon(from: &contents) {
        iBeacon = (beacon.uuid, beacon.major, beacon.minor)
        note("ibeacon", beacon)
      } else {
        understood = false
      }
    }
    return understood
  }

  private mutating func note(_ kind: String, _ beacon: Beacon) {
    note(
      kind,
      [
        "uuid": "\(beacon.uuid)", "major": "\(beacon.major)", "minor": "\(beacon.minor)",
        "power": "\(beacon.power)",
      ])
  }
}
