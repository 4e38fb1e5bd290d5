import Basics

/// Picks the log out of an Android bug report, which has hundreds of other sections.
///
/// The app's lines are in the section `SYSTEM LOG`. Its launches may be only in `EVENT LOG`, which
/// comes later in the file. So the file is read twice: first for the events, and then for the system
/// log, into which the events are merged by time.
struct BugReport {
  private static let mostEvents = 500_000

  private enum Section { case system, events, other }

  static func begins(_ start: ArraySlice<UInt8>) -> Bool {
    start.prefix(500).firstIndex(ofText: "== dumpstate: ") != nil
  }

  let path: String
  let zone: LogZone
  let near: UnixTime

  /// Gives the lines of the system log, with their numbers, and the events that came before each.
  func read(
    _ file: TextFile, event: (LogEntry) throws -> Void,
    line take: (ArraySlice<UInt8>, _ number: Int) throws -> Void
  ) throws {
    var parser = LogParser(.logcat, zone: zone)
    func entry(_ line: ArraySlice<UInt8>) -> LogEntry? {
      if case .entry(let entry) = parser.parse(line, near: near) { entry } else { nil }
    }
    var events: ArraySlice<LogEntry> = []
    try readSections(of: file) { section, line, number, _ in
      guard section == .events, let found = entry(line) else { return }
      events.append(found)
      guard events.count <= Self.mostEvents else {
        throw InputError(
          "\(path.printable):\(number): its event log passes the limit of \(Self.mostEvents) lines")
      }
    }
    var (latest, alreadyRead): (UnixTime?, UnixTime?) = (nil, nil)
    try readSections(of: TextFile(path)) { section, line, number, isFirst in
      guard section == .system else { return }
      // The report ends with a second system log, for the time that it took to make. The two overlap.
      if isFirst { alreadyRead = latest }
      if let time = entry(line)?.stamp?.time {
        if let alreadyRead, time <= alreadyRead { return }
        latest = time
        while let next = events.first, next.stamp?.time ?? time <= time { try event(events.removeFirst()) }
      }
      try take(line, number)
    }
  }

  private func readSections(
    of file: TextFile, each: (Section, ArraySlice<UInt8>, _ number: Int, _ isFirst: Bool) throws -> Void
  ) throws {
    var (section, number, isFirst) = (Section.other, 0, false)
    try file.readLines { line, _ in
      number += 1
      if line.starts(with: "------ ".utf8) {
        let isSystem = line.starts(with: "------ SYSTEM LOG ".utf8)
        section = isSystem ? .system : line.starts(with: "------ EVENT LOG (".utf8) ? .events : .other
        isFirst = true
      } else if section != .other {
        try each(section, line, number, isFirst)
        isFirst = false
      }
    }
  }
}
