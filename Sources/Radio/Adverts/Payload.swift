import Basics

/// A part of an identity that can rotate.
package enum IdentityField: String, CaseIterable, Sendable {
  case service, uuid, major, minor, instance, name, data
  /// Eight bytes that live in the GATT table, not in the advertisement.
  case code

  package func parse(_ text: String) throws(InputError) -> Bytes {
    switch self {
    case .service: return try BluetoothUUID(parsing: text).written
    case .uuid: return try BluetoothUUID(parsing: text).full
    case .name: return Bytes(text.utf8)
    case .data: return try Bytes(hex: text)
    case .major, .minor:
      guard let number = text.hasPrefix("0x") ? UInt16(text.dropFirst(2), radix: 16) : UInt16(text) else {
        throw InputError("a \(rawValue) is a whole number from 0 to 65535, not \(text.quoted)")
      }
      return number.bigEndianBytes
    case .instance, .code:
      let (bytes, size) = (try Bytes(hex: text), self == .code ? 8 : 6)
      guard bytes.count == size else {
        throw InputError("'\(rawValue)' has \(size) bytes, but \(text.quoted) has \(bytes.count)")
      }
      return bytes
    }
  }

  package func text(_ value: Bytes) -> String {
    switch self {
    case .service, .uuid: BluetoothUUID(written: value)?.description ?? value.hex
    case .major, .minor: "\(UInt16(bigEndian: value))"
    case .name: String(decoding: value, as: UTF8.self)
    case .instance, .data, .code: value.hex
    }
  }

  /// A value of the same size from arbitrary bytes.
  package func value(from noise: Bytes) -> Bytes {
    self == .name ? Bytes(noise.hex.utf8.prefix(noise.count)) : noise
  }
}

extension UInt16 {
  fileprivate init(bigEndian bytes: Bytes) { self = bytes.reduce(0) { $0 << 8 | UInt16($1) } }
}

/// Everything that one advertiser says.
package struct Payload: Equatable, Sendable {
  package var advertisement: [AdvertField]
  package var scanResponse: [AdvertField]

  package init(advertisement: [AdvertField] = [], scanResponse: [AdvertField] = []) {
    self.advertisement = advertisement
    self.scanResponse = scanResponse
  }

  package var fields: [AdvertField] { advertisement + scanResponse }

  package func bytes(at time: UnixTime) -> (data: Bytes, scanResponse: Bytes) {
    (advertisement.flatMap { $0.bytes(at: time) }, scanResponse.flatMap { $0.bytes(at: time) })
  }

  /// The first such value in the payload; nil if it has none.
  package subscript(field: IdentityField) -> Bytes? { fields.lazy.compactMap { $0[field] }.first }

  /// Changes the value wherever it stands, so that a service's list entry and its data stay together.
  package mutating func set(_ field: IdentityField, to value: Bytes) {
    guard let old = self[field] else { return }
    change { $0[field] == old ? $0.setting(field, to: value) : $0 }
  }

  /// Gives identifiers that come from a secret key another key, as a stranger would have.
  package mutating func rekey(_ key: Bytes) {
    change { field in
      switch field {
      case .exposure(_, let metadata): .exposure(key: key, metadata: metadata)
      case .eddystone(.eid(_, let exponent, let epoch, let power)):
        .eddystone(.eid(key: key, exponent: exponent, epoch: epoch, power: power))
      default: field
      }
    }
  }

  /// When a payload that follows the clock changes.
  package var windows: TimeWindows? {
    fields.lazy.compactMap { field in
      switch field {
      case .exposure: Exposure.windows
      case .eddystone(.eid(_, let exponent, let epoch, _)):
        TimeWindows(length: .seconds(1 << Int(exponent)), origin: epoch)
      default: nil
      }
    }.first
  }

  /// Why it does not fit in packets of `limit` bytes, with the bytes that each field takes.
  package func excess(over limit: Int) -> String? {
    let time = UnixTime(sinceEpoch: .zero)
    for (part, fields) in [("advertisement", advertisement), ("scan response", scanResponse)] {
      let sizes = fields.map { (label: $0.label, count: $0.bytes(at: time).count) }
      let total = sizes.map(\.count).reduce(0, +)
      if total > limit {
        let list = sizes.map { "\($0.label) \($0.count)" }.joined(separator: ", ")
        return "the \(part) takes \(total) bytes (\(list)), and \(limit) fit"
      }
      for field in fields
      where field.structures(at: time).contains(where: { $0.data.count > AdvertField.largest }) {
        return "'\(field.label)' is over the \(AdvertField.largest) bytes that one field holds"
      }
    }
    return nil
  }

  private mutating func change(_ transform: (AdvertField) -> AdvertField) {
    advertisement = advertisement.map(transform)
    scanResponse = scanResponse.map(transform)
  }
}

extension AdvertField {
  fileprivate subscript(field: IdentityField) -> Bytes? {
    switch (self, field) {
    case (.services(let uuids), .service), (.overflow(let uuids, _), .service): uuids.first?.written
    case (.serviceData(let uuid, _), .service): uuid.written
    case (.iBeacon(let beacon), _), (.altBeacon(let beacon, _), _):
      switch field {
      case .uuid: beacon.uuid.full
      case .major: beacon.major.bigEndianBytes
      case .minor: beacon.minor.bigEndianBytes
      default: nil
      }
    case (.eddystone(.uid(_, let instance, _)), .instance): instance
    case (.name(let name), .name): Bytes(name.utf8)
    case (.serviceData(_, let data), .data), (.manufacturer(_, let data), .data), (.raw(let data), .data):
      data
    default: nil
    }
  }

  fileprivate func setting(_ field: IdentityField, to value: Bytes) -> AdvertField {
    let uuid = BluetoothUUID(written: value)
    func changed(_ uuids: [BluetoothUUID]) -> [BluetoothUUID] {
      uuid.map { [$0] + uuids.dropFirst() } ?? uuids
    }
    func changed(_ beacon: Beacon) -> Beacon {
      var beacon = beacon
      if field == .uuid, let uuid { beacon.uuid = uuid }
      if field == .major { beacon.major = UInt16(bigEndian: value) }
      if field == .minor { beacon.minor = UInt16(bigEndian: value) }
      return beacon
    }
    return switch self {
    case .services(let uuids): .services(changed(uuids))
    case .overflow(let uuids, let bits): .overflow(changed(uuids), bits: bits)
    case .serviceData(let old, let data):
      field == .service ? .serviceData(uuid ?? old, data) : .serviceData(old, value)
    case .iBeacon(let beacon): .iBeacon(changed(beacon))
    case .altBeacon(let beacon, let company): .altBeacon(changed(beacon), company: company)
    case .eddystone(.uid(let namespace, _, let power)):
      .eddystone(.uid(namespace: namespace, instance: value, power: power))
    case .name: .name(field.text(value))
    case .manufacturer(let company, _): .manufacturer(company: company, value)
    case .raw: .raw(value)
    default: self
    }
  }
}
