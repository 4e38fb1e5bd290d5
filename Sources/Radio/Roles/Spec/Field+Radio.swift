import Adverts
import Basics
import YAML

extension Field {
  func uuid() -> BluetoothUUID? { parsed(BluetoothUUID.init(parsing:)) }

  /// Or `{collides-with: UUID}`, for another UUID with the same overflow bit.
  func serviceUUID() -> BluetoothUUID? {
    guard node.entries != nil else { return uuid() }
    return table(["collides-with"])?.required("collides-with")?.uuid().map(Overflow.colliding)
  }

  func hex(size: Int) -> Bytes? {
    hex().flatMap { $0.count == size ? $0 : refuse("\(name.quoted) has \(size) bytes, not \($0.count)") }
  }

  func hex(upTo size: Int) -> Bytes? {
    hex().flatMap { $0.count <= size ? $0 : refuse("\(name.quoted) has \($0.count) bytes, and \(size) fit") }
  }

  func number<Value: FixedWidthInteger>(_: Value.Type = Value.self) -> Value? {
    integer(in: Int(Value.min)...Int(Value.max)).map { Value($0) }
  }

  func span(in range: ClosedRange<TimeSpan>) -> TimeSpan? {
    span().flatMap {
      range.contains($0)
        ? $0 : refuse("\(name.quoted) must be from \(range.lowerBound) to \(range.upperBound)")
    }
  }

  /// A mapping, for which `true` stands with every default. Nil for `false` too.
  func switchOrTable(_ keys: [String]) -> Table? {
    guard node.text != nil else { return table(keys) }
    return bool() == true
      ? Field(Node(.null, at: node.location), name: name, problems: problems).table(keys) : nil
  }

  /// A mapping, for which a single value stands as the first of its keys.
  func valueOrTable(_ keys: [String]) -> Table? {
    guard node.text != nil, let first = keys.first else { return table(keys) }
    let entry = Node.Entry(key: first, location: node.location, value: node)
    return Field(Node(.map([entry]), at: node.location), name: name, problems: problems).table(keys)
  }
}

extension Table {
  /// Bytes from `value` in hex or from `text`.
  func bytes(upTo size: Int) -> Bytes? {
    guard let field = self["text"] else { return self["value"]?.hex(upTo: size) }
    self["value"]?.fail("give 'value' or 'text', not both")
    return field.text().flatMap {
      $0.utf8.count <= size
        ? Bytes($0.utf8) : field.refuse("'text' has \($0.utf8.count) bytes, and \(size) fit")
    }
  }
}
