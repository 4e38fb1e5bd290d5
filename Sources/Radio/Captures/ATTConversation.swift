import Adverts
import Basics

/// Rebuilds a server's table from a client's requests and the server's answers (Core, Vol 3, Part F, 3.4).
///
/// ATT allows one request at a time, and an answer does not repeat what was asked. So the last request is
/// kept, and each answer is read in its light. Everything is filed by handle, so a discovery that is repeated,
/// or spread over several connections, gives one table.
struct ATTConversation {
  private enum Request {
    case services
    case service(BluetoothUUID)
    case characteristics
    case read(handle: UInt16, offset: Int)
    case other
  }

  /// Of each kind of entry, so that a damaged file cannot fill the memory.
  private static let limit = 1000
  private static let largestValue = 512

  private var request = Request.other
  /// By first handle.
  private var services: [UInt16: (uuid: BluetoothUUID, end: UInt16)] = [:]
  /// These three are by the handle of the value.
  private var characteristics: [UInt16: RecordedTable.Characteristic] = [:]
  private var values: [UInt16: Bytes] = [:]
  private var needsPairing: Set<UInt16> = []
  /// The value whose first read is under way. A long one comes in several answers.
  private var growing: UInt16?

  var table: [RecordedTable.Service] {
    var rest = characteristics.sorted { $0.key < $1.key }[...]
    return services.sorted { $0.key < $1.key }.map { start, service in
      rest = rest.drop { $0.key < start }
      let own = rest.prefix { $0.key <= service.end }
      rest = rest.dropFirst(own.count)
      return RecordedTable.Service(
        uuid: service.uuid,
        characteristics: own.map { handle, found in
          RecordedTable.Characteristic(
            uuid: found.uuid, properties: found.properties, value: values[handle],
            needsPairing: needsPairing.contains(handle))
        })
    }
  }

  /// Takes any ATT PDU that went to the server's device.
  mutating func clientSent(_ pdu: Bytes) {
    var reader = ByteReader(pdu)
    // The other PDUs get no answer, or belong to the device's own client.
    guard let opcode = try? reader.byte(), [0x06, 0x08, 0x0A, 0x0C, 0x10].contains(opcode) else { return }
    request = (try? Self.request(opcode, &reader)) ?? .other
  }

  /// Takes any ATT PDU that came from the server's device.
  mutating func serverSent(_ pdu: Bytes) {
    var reader = ByteReader(pdu)
    guard let opcode = try? reader.byte(), [0x01, 0x07, 0x09, 0x0B, 0x0D, 0x11].contains(opcode) else {
      return
    }
    // What comes before the end of an answer that is cut short is good.
    try? readAnswer(opcode, &reader)
    request = .other
  }

  private static func request(_ opcode: UInt8, _ reader: inout ByteReader) throws(ByteReader.Truncated)
    -> Request
  {
    let handle = try reader.little(UInt16.self)
    if opcode == 0x0A { return .read(handle: handle, offset: 0) }
    if opcode == 0x0C { return .read(handle: handle, offset: Int(try reader.little(UInt16.self))) }
    try reader.skip(2)
    let type = BluetoothUUID(wire: opcode == 0x06 ? try reader.bytes(2) : reader.rest())
    switch (opcode, type?.short) {
    case (0x06, 0x2800): return BluetoothUUID(wire: reader.rest()).map(Request.service) ?? .other
    case (0x08, 0x2803): return .characteristics
    case (0x10, 0x2800): return .services
    default: return .other
    }
  }

  private mutating func readAnswer(_ opcode: UInt8, _ reader: inout ByteReader) throws(ByteReader.Truncated) {
    switch (opcode, request) {
    case (0x01, _):
      try reader.skip(1)
      let (handle, code) = (try reader.little(UInt16.self), try reader.byte())
      if RecordedTable.pairingErrors.contains(code) { needsPairing.insert(handle) }
    case (0x07, .service(let uuid)):
      while services.count < Self.limit, !reader.isEmpty {
        let (start, end) = (try reader.little(UInt16.self), try reader.little(UInt16.self))
        services[start] = (uuid, end)
      }
    case (0x11, .services):
      let size = Int(try reader.byte())
      while size == 6 || size == 20, services.count < Self.limit, !reader.isEmpty {
        let (start, end) = (try reader.little(UInt16.self), try reader.little(UInt16.self))
        services[start] = BluetoothUUID(wire: try reader.bytes(size - 4)).map { ($0, end) }
      }
    case (0x09, .characteristics):
      let size = Int(try reader.byte())
      while size == 7 || size == 21, characteristics.count < Self.limit, !reader.isEmpty {
        try reader.skip(2)
        let (properties, handle) = (try reader.byte(), try reader.little(UInt16.self))
        characteristics[handle] = BluetoothUUID(wire: try reader.bytes(size - 5)).map {
          RecordedTable.Characteristic(uuid: $0, properties: properties)
        }
      }
    case (0x0B, .read(let handle, let offset)), (0x0D, .read(let handle, let offset)):
      addToValue(reader.rest(), of: handle, at: offset)
    default: break
    }
  }

  private mutating func addToValue(_ part: Bytes, of handle: UInt16, at offset: Int) {
    if offset == 0 { growing = values[handle] == nil && values.count < Self.limit ? handle : nil }
    let start = values[handle] ?? []
    guard growing == handle, offset == start.count else { return }
    values[handle] = Bytes((start + part).prefix(Self.largestValue))
  }
}
