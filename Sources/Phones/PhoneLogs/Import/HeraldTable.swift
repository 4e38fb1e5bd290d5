import Basics

/// Herald's `contacts.csv`, as Herald wrote it or as a spreadsheet saved it again.
struct HeraldTable {
  private static let events = ["detect", "read", "measure", "share", "visit", "detectHerald", "delete"]
  private static let quote = UInt8(ascii: "\"")

  private let separator: UInt8
  /// In lower case.
  private let columns: [String]

  /// Nil if the line is not its header.
  init?(header: ArraySlice<UInt8>) {
    for separator in ",;\t".utf8 {
      let names = Self.cells(header, separator: separator, count: 100).map { $0.lowercased() }
      guard ["time", "sensor", "id"].allSatisfy(names.contains) else { continue }
      (self.separator, columns) = (separator, names)
      return
    }
    return nil
  }

  /// A row becomes the line that Herald's demo apps log for it, so that one pattern fits both.
  func parse(_ line: ArraySlice<UInt8>, zone: LogZone, near: UnixTime) -> LogParser.Outcome {
    let cells = Self.cells(line, separator: separator, count: columns.count)
    func cell(_ name: String) -> String { zip(columns, cells).first { $0.0 == name }?.1 ?? "" }
    if cells.allSatisfy(\.isEmpty) || cell("time").lowercased() == "time" { return .marker }
    let (sensor, id) = (cell("sensor"), cell("id"))
    var cursor = Cursor(Bytes(cell("time").utf8)[...])
    guard let stamp = cursor.civilTime()?.resolved(in: zone, near: near), cursor.isAtEnd,
      let event = Self.events.first(where: { !cell($0.lowercased()).isEmpty }), !sensor.isEmpty,
      !id.isEmpty || event == "visit"
    else { return .unreadable }
    let call = "\(sensor),did\(event.prefix(1).uppercased())\(event.dropFirst())"
    let hasData = ["read", "measure", "share", "visit"].contains(event)
    return .entry(
      LogEntry(stamp: stamp, message: hasData ? "\(call)=\(cell("data")),fromTarget=\(id)" : "\(call)=\(id)"))
  }

  /// Herald does not escape quotes, so the last of `count` cells is simply the rest.
  private static func cells(_ line: ArraySlice<UInt8>, separator: UInt8, count: Int) -> [String] {
    var cells: [ArraySlice<UInt8>] = []
    var (start, isQuoted) = (line.startIndex, false)
    for index in line.indices where cells.count < count - 1 {
      if line[index] == quote { isQuoted.toggle() }
      guard line[index] == separator, !isQuoted else { continue }
      cells.append(line[start..<index])
      start = index + 1
    }
    return (cells + [line[start...]]).map { cell in
      let text = cell.text.trimmed
      let isWrapped = text.utf8.count >= 2 && text.utf8.first == quote && text.utf8.last == quote
      return isWrapped ? String(decoding: text.utf8.dropFirst().dropLast(), as: UTF8.self) : text
    }
  }
}
