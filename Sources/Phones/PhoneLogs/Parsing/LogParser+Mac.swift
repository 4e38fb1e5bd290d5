import Basics

/// The layouts in which a Mac prints an iPhone's log. Each begins with a date and time, and then has:
///
///     0x1a2b  Default  0x0  512  0  App: (Image) [com.example:ble] message    log show
///     Df App[512:1a2b] (Image) [com.example:ble] message                      log show --style compact
///     localhost App[512]: (Image) [com.example:ble] message                   log show --style syslog
///     App[512:90311] message                                                  Xcode's console
extension LogParser {
  private static let compactTypes: Set = [
    "Df", "I", "In", "Db", "E", "Er", "F", "Fa", "A", "Sp", "Sd", "Ts", "L",
  ]

  func macLine(_ line: ArraySlice<UInt8>, near reference: UnixTime) -> LogEntry? {
    var cursor = Cursor(line)
    guard let time = cursor.civilTime(), time.year != nil, cursor.skipSpaces(),
      let parts = Self.columns(cursor) ?? Self.bracketed(cursor), var entry = entry(at: time, near: reference)
    else { return nil }
    (entry.pid, entry.process, entry.message) = (parts.pid, parts.process.text, parts.message.text)
    return entry
  }

  private typealias Parts = (pid: Int, process: ArraySlice<UInt8>, message: ArraySlice<UInt8>)

  private static func columns(_ start: Cursor) -> Parts? {
    var cursor = start
    guard cursor.word().starts(with: "0x".utf8), cursor.skipSpaces(), !cursor.word().isEmpty,
      cursor.skipSpaces(), cursor.word().starts(with: "0x".utf8), cursor.skipSpaces(),
      let pid = cursor.number(digits: 1...9), cursor.skipSpaces(), cursor.number(digits: 1...9) != nil
    else { return nil }
    cursor.skipSpaces()
    let rest = cursor.rest
    // The log's notes about itself name no process.
    guard let colon = rest.firstIndex(ofText: ": ") else { return (pid, [], rest) }
    return (pid, rest[..<colon], withoutLabels(rest[(colon + 2)...]))
  }

  private static func bracketed(_ start: Cursor) -> Parts? {
    var cursor = start
    let first = cursor.word().text
    let isFromLogShow = compactTypes.contains(first) || first == "localhost"
    if isFromLogShow { cursor.skipSpaces() } else { cursor = start }
    guard let open = cursor.rest.firstIndex(of: UInt8(ascii: "[")) else { return nil }
    let process = cursor.rest[..<open]
    cursor = Cursor(cursor.rest[(open + 1)...])
    guard let pid = cursor.number(digits: 1...9) else { return nil }
    if first == "localhost" {
      guard cursor.skip(text: "]:") else { return nil }
    } else {
      guard cursor.skip(":"), cursor.word().last == UInt8(ascii: "]") else { return nil }
    }
    _ = cursor.skip(" ")
    return (pid, process, isFromLogShow ? withoutLabels(cursor.rest) : cursor.rest)
  }

  /// Takes off the `(Image) ` and `[subsystem:category] ` that `log show` puts in front of a message.
  private static func withoutLabels(_ text: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var rest = text
    let image = rest.prefix { $0 != 0x20 }
    if image.first == UInt8(ascii: "("), image.last == UInt8(ascii: ")") {
      rest = rest.dropFirst(image.count + 1)
    }
    // A subsystem is named like `com.example`, which tells it from an app's own `[BLE:scan]`.
    guard rest.first == UInt8(ascii: "["), let close = rest.firstIndex(ofText: "] "),
      let colon = rest[..<close].firstIndex(of: UInt8(ascii: ":")),
      rest[..<colon].contains(UInt8(ascii: ".")),
      !rest[..<colon].contains(0x20)
    else { return rest }
    return rest[(close + 2)...]
  }
}
