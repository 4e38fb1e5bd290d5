import Basics

/// The layouts in which Android's log is printed. Each begins with the time:
///
///     03-04 09:15:02.123  4321  4350 I Tag: message                       logcat -v threadtime
///     03-04 09:15:02.123 I/Tag( 4321): message                            logcat -v time
///     2026-03-04 09:15:02.123 4321-4350/com.example.app I/Tag: message    Android Studio before 2022
///     2026-03-04 09:15:02.123 4321-4350  Tag  com.example.app  I  message Android Studio
extension LogParser {
  func logcat(_ line: ArraySlice<UInt8>, near reference: UnixTime) -> LogEntry? {
    var cursor = Cursor(line)
    cursor.skipSpaces()
    guard var entry = stamp(&cursor, near: reference), cursor.skipSpaces() else { return nil }
    if let found = Self.threadtime(cursor, entry) { return found }
    if let found = Self.time(cursor, entry) ?? Self.androidStudio(cursor, entry) { return found }
    // A test runner may put its own time in front of each line. The phone's is the second one.
    guard let second = stamp(&cursor, near: reference), cursor.skipSpaces() else { return nil }
    entry = second
    return Self.threadtime(cursor, entry) ?? Self.time(cursor, entry)
  }

  private func stamp(_ cursor: inout Cursor, near reference: UnixTime) -> LogEntry? {
    var asEpoch = cursor
    if let stamp = asEpoch.epoch(), stamp.resolution < .seconds(1) {
      cursor = asEpoch
      return LogEntry(stamp: stamp, message: "")
    }
    return cursor.civilTime().flatMap { entry(at: $0, near: reference) }
  }

  private static func isLevel(_ word: ArraySlice<UInt8>) -> Bool {
    word.count == 1 && "VDIWEFAS".utf8.contains(word[word.startIndex])
  }

  /// `[UID] PID TID LEVEL TAG: MESSAGE`
  private static func threadtime(_ start: Cursor, _ stamped: LogEntry) -> LogEntry? {
    var (cursor, entry, ids) = (start, stamped, [Int?]())
    while case let word = cursor.word(), !isLevel(word) {
      var digits = Cursor(word)
      let number = digits.number(digits: 1...9)
      ids.append(digits.isAtEnd ? number : nil)
      guard cursor.skipSpaces(), ids.count <= 3 else { return nil }
    }
    guard ids.count >= 2, let pid = ids[ids.count - 2], let thread = ids[ids.count - 1], cursor.skip(" "),
      // Android Studio's `PID-TID` or a second time is no user id.
      ids.count == 2 || !start.rest.prefix(while: { $0 != 0x20 }).contains(UInt8(ascii: "-"))
    else { return nil }
    (entry.pid, entry.thread) = (pid, thread)
    return withTagAndMessage(cursor.rest, entry)
  }

  /// `LEVEL/TAG([UID:]PID): MESSAGE`
  private static func time(_ start: Cursor, _ stamped: LogEntry) -> LogEntry? {
    let rest = start.rest
    guard isLevel(rest.prefix(1)), rest.dropFirst().first == UInt8(ascii: "/"),
      let close = rest.firstIndex(ofText: "):"), let open = rest[..<close].lastIndex(of: UInt8(ascii: "(")),
      open > rest.startIndex + 1,
      let digits = rest[(open + 1)..<close].split(whereSeparator: { $0 == 0x20 || $0 == 0x3A }).last,
      let pid = Int(digits.text)
    else { return nil }
    var entry = stamped
    (entry.pid, entry.process) = (pid, rest[(rest.startIndex + 2)..<open].text.trimmed)
    entry.message = rest[close...].dropFirst(3).text
    return entry
  }

  /// `PID-TID/PACKAGE LEVEL/TAG: MESSAGE`, or `PID-TID TAG PACKAGE LEVEL  MESSAGE`
  private static func androidStudio(_ start: Cursor, _ stamped: LogEntry) -> LogEntry? {
    var (cursor, entry) = (start, stamped)
    guard let pid = cursor.number(digits: 1...9), cursor.skip("-"), let thread = cursor.number(digits: 1...9)
    else { return nil }
    (entry.pid, entry.thread) = (pid, thread)
    if cursor.skip("/") {
      entry.package = cursor.word().text
      guard cursor.skip(" "), isLevel(cursor.rest.prefix(1)), cursor.rest.dropFirst().first == 0x2F else {
        return nil
      }
      return withTagAndMessage(cursor.rest.dropFirst(2), entry)
    }
    // A tag may hold spaces, or be left out when it repeats.
    var words: [ArraySlice<UInt8>] = []
    while cursor.skipSpaces(), words.count < 12 {
      let word = cursor.word()
      if isLevel(word), let package = words.last, package.count > 1,
        cursor.isAtEnd || cursor.rest.starts(with: "  ".utf8)
      {
        (entry.package, entry.process) = (package.text, words.dropLast().map(\.text).joined(separator: " "))
        entry.message = cursor.rest.dropFirst(2).text
        return entry
      }
      words.append(word)
    }
    return nil
  }

  private static func withTagAndMessage(_ rest: ArraySlice<UInt8>, _ header: LogEntry) -> LogEntry? {
    // A tag may hold colons. An editor may have trimmed the space after an empty message's colon.
    guard let colon = rest.firstIndex(ofText: ": ") ?? (rest.last == 0x3A ? rest.endIndex - 1 : nil) else {
      return nil
    }
    var (tag, entry) = (rest[..<colon], header)
    while tag.last == 0x20 { tag.removeLast() }
    (entry.process, entry.message) = (tag.text, rest[colon...].dropFirst(2).text)
    return entry
  }
}
