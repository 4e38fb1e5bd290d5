import Adverts
import Basics
import YAML

/// One packet of a real device's advertising, in the terms of a role's `advertise`.
struct CopiedAdvert: Equatable, Sendable {
  struct Tagged: Equatable, Sendable {
    /// A service's UUID, or a company's number.
    var tag: String
    var data: Bytes
  }

  var flags: UInt8?
  var services: [BluetoothUUID] = []
  var name: String?
  var txPower: Int8?
  var serviceData: [Tagged] = []
  var manufacturer: [Tagged] = []
  /// The structures that no key stands for, as they were.
  var raw = Bytes()

  /// Core Specification Supplement, Part A, 1. Padding and a damaged last structure are left out.
  init(_ bytes: Bytes = []) {
    var reader = ByteReader(bytes)
    while let length = try? reader.byte(), length > 0, let structure = try? reader.bytes(Int(length)) {
      if !add(type: structure[0], Bytes(structure.dropFirst())) { raw += [length] + structure }
    }
  }

  /// False if no key stands for it.
  private mutating func add(type: UInt8, _ data: Bytes) -> Bool {
    switch type {
    case 0x01 where data.count == 1 && flags == nil: flags = data[0]
    case 0x0A where data.count == 1 && txPower == nil: txPower = Int8(bitPattern: data[0])
    case 0x02...0x07:
      let size = [2, 4, 16][Int(type) / 2 - 1]
      guard !data.isEmpty, data.count.isMultiple(of: size) else { return false }
      services += stride(from: 0, to: data.count, by: size).compactMap {
        BluetoothUUID(wire: Bytes(data[$0..<$0 + size]))
      }
    case 0x09 where name == nil:
      guard let text = String(validating: data, as: UTF8.self), !text.isEmpty, text.isPlainText else {
        return false
      }
      name = text
    case 0x16, 0x20, 0x21:
      let size = type == 0x16 ? 2 : type == 0x20 ? 4 : 16
      guard data.count > size, let uuid = BluetoothUUID(wire: Bytes(data[..<size])) else { return false }
      serviceData.append(Tagged(tag: uuid.description, data: Bytes(data[size...])))
    case 0xFF where data.count > 2:
      manufacturer.append(Tagged(tag: "0x" + [data[1], data[0]].hex, data: Bytes(data[2...])))
    default: return false
    }
    return true
  }

  /// The same fields, with nothing in them by which an app could know its peer.
  func disguised(using random: inout SeededRandom) -> CopiedAdvert {
    func other(than uuid: BluetoothUUID) -> BluetoothUUID {
      BluetoothUUID(written: uuid.written.map { $0 ^ UInt8.random(in: 1...255, using: &random) }) ?? uuid
    }
    var decoy = self
    decoy.services = services.map(other)
    decoy.name = name.map { String("Decoy".prefix($0.utf8.count)) }
    decoy.serviceData = serviceData.map { entry in
      let uuid = (try? BluetoothUUID(parsing: entry.tag)).map(other)
      return Tagged(tag: uuid?.description ?? entry.tag, data: random.bytes(entry.data.count))
    }
    // 0xFFFF is the company number for tests.
    decoy.manufacturer = manufacturer.map { Tagged(tag: "0xffff", data: random.bytes($0.data.count)) }
    decoy.raw = []
    return decoy
  }

  /// The keys that it has.
  var entries: [(key: String, value: Node)] {
    func list(_ items: [Node]) -> Node? { items.count > 1 ? .list(items) : items.first }
    func tagged(_ key: String, _ items: [Tagged]) -> Node? {
      list(items.map { .map([(key, .text($0.tag)), ("data", .text($0.data.hex))]) })
    }
    let all: [(String, Node?)] = [
      ("flags", flags.map { .text("0x" + [$0].hex) }),
      ("service", list(services.map { .text($0.description) })),
      ("name", name.map(Node.text)), ("tx-power", txPower.map { .text("\($0)") }),
      ("service-data", tagged("uuid", serviceData)), ("manufacturer", tagged("company", manufacturer)),
      ("raw", raw.isEmpty ? nil : .text(raw.hex)),
    ]
    return all.compactMap { key, value in value.map { (key, $0) } }
  }
}
