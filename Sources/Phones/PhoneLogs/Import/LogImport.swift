import Basics

package struct ImportedLine: Equatable, Sendable {
  /// On the host's clock.
  package var at: UnixTime
  package var bound: TimeSpan
  package var message: String
  package var process: String?
  package var isApp: Bool
}

/// A line that cannot be read, though lines before and after it can.
package struct DamagedLine: Equatable, Sendable {
  package var number: Int
  package var text: String
  package var between: ClosedRange<UnixTime>
}

/// Reads a log that was pulled off a phone after a run.
package struct LogImport {
  package struct Summary: Sendable {
    package var format: String
    package var lines: Int
    package var appLines: Int
    /// Outside this, the file's silence proves nothing.
    package var covers: ClosedRange<UnixTime>
    /// Those that `matters` picked.
    package var damaged: [DamagedLine]
    package var warnings: [String]
  }

  private let path: String
  private let app: String
  private let process: String?
  private let takesEveryLine: Bool
  private let matters: (String) -> Bool
  private let zone: LogZone
  private let alignment: ClockAlignment
  /// About what the phone's clock showed, which gives a line its year.
  private var reference: UnixTime
  private var format: FileFormat?
  private var tracker = AppTracker()
  private var lineNumber = 0
  private var lines = 0
  private var appLines = 0
  private var unreadable: (count: Int, first: Int)?
  /// The unreadable lines that matter, since the last one that had a time.
  private var damage: [(number: Int, text: String)] = []
  private var damaged: [DamagedLine] = []
  private var previous: UnixTime?
  private var covers: (first: UnixTime?, last: UnixTime?) = (nil, nil)
  private var hasSeenMainBuffer = false
  private var hasLikelyDate = false

  /// Streams the file, whose format is found from its lines. `process` is `PhoneDetails.appProcess`,
  /// `zone` is for times that name none, and `near` is any time during the run. `takesEveryLine` is for
  /// a driver that does not know the app's process. `matters` says whether an unreadable line may be an event.
  package static func read(
    path: String, app: String, process: String?, clock: [ClockSync], zone: LogZone = .host, near: UnixTime,
    takesEveryLine: Bool = false, matters: @escaping (String) -> Bool = { _ in false },
    each: (ImportedLine) throws -> Void
  ) throws -> Summary {
    var state = LogImport(
      path: path, app: app, process: process, takesEveryLine: takesEveryLine, matters: matters, zone: zone,
      alignment: ClockAlignment(clock),
      reference: near + (clock.first?.offset ?? .zero))
    try TextFile.readLines(of: path) { line, isCut in
      if let imported = try state.importLine(line, isCut: isCut) { try each(imported) }
    }
    return try state.summary()
  }

  private var place: String { "\(path.printable):\(lineNumber)" }

  private static let formats = "logcat (threadtime or epoch), an iOS log, Herald's contacts.csv or JSON Lines"

  private mutating func importLine(_ line: ArraySlice<UInt8>, isCut: Bool) throws -> ImportedLine? {
    lineNumber += 1
    // Each of logcat's buffers goes back a different way, and apps write to the main one.
    if !hasSeenMainBuffer, line.starts(with: "--------- beginning of ".utf8), line.text.hasSuffix("main") {
      (hasSeenMainBuffer, covers.first) = (true, nil)
    }
    if format == nil { format = FileFormat(line: line, zone: zone, near: reference) }
    if format != nil, line.count >= LineSplitter.longest {
      throw InputError("\(place): this \(LineSplitter.complaint); shorten or remove it")
    }
    switch format?.parse(line, zone: zone, near: reference) {
    case nil:
      guard lineNumber < 1000 else { throw InputError("\(place): no line so far is \(Self.formats)") }
    case .marker: break
    case .broken(let cause):
      throw InputError("\(place): \(cause) here, so the log has a hole; cut the file at this line")
    case .unreadable:
      // A writer that is killed leaves half a line.
      if !isCut, let expectation = format?.expectation {
        throw InputError("\(place): \(line.text.quoted) is not \(expectation)")
      }
      if matters(line.text) { damage.append((lineNumber, line.text)) }
      guard damaged.count + damage.count <= 1000 else {
        throw InputError("\(place): over 1000 lines of events cannot be read")
      }
      unreadable = ((unreadable?.count ?? 0) + 1, unreadable?.first ?? lineNumber)
    case .entry(let entry): return entry.stamp.map { imported(entry, at: $0) }
    }
    return nil
  }

  private mutating func imported(_ entry: LogEntry, at stamp: ClockReading) -> ImportedLine {
    let (at, bound) = alignment.hostTime(of: stamp)
    // A wild date, as from a clock that was not yet set, must not move the year of the rest, nor make
    // the file seem to reach further than it does.
    if (stamp.time - reference).magnitude < .hours(24 * 30) {
      covers = (hasLikelyDate ? covers.first ?? at : at, at)
      (reference, hasLikelyDate) = (stamp.time, true)
    } else if !hasLikelyDate {
      covers = (covers.first ?? at, at)
    }
    for (number, text) in damage {
      let previous = previous ?? at
      let between = (min(previous, at) - bound)...(max(previous, at) + bound)
      damaged.append(DamagedLine(number: number, text: text, between: between))
    }
    (previous, damage) = (at, [])
    let isApp = tracker.classify(entry, app: owner(of: entry)).isApp
    lines += 1
    if isApp { appLines += 1 }
    return ImportedLine(at: at, bound: bound, message: entry.message, process: entry.process, isApp: isApp)
  }

  private var knownPIDs: [Int] { process?.split(separator: ",").compactMap { Int($0) } ?? [] }

  private func owner(of entry: LogEntry) -> AppLines {
    if takesEveryLine { return .all }
    if format?.name == LogFormat.logcat.rawValue { return .package(app, pids: knownPIDs) }
    guard let process, entry.process != nil, knownPIDs.isEmpty else { return .all }
    return .process(process)
  }

  private func summary() throws -> Summary {
    guard let format, let first = covers.first, let last = covers.last else {
      throw InputError("\(path.printable) has no timed line of \(Self.formats)")
    }
    guard appLines > 0 else {
      let hint =
        format.name == LogFormat.logcat.rawValue
        ? "pull it with 'adb logcat -d -b main,system,events', so that it shows the app's process starting"
        : "its lines are not from \((process ?? app).quoted)"
      throw InputError("\(path.printable) has no line of the app's; \(hint)")
    }
    var warnings = [alignment.warning].compactMap { $0 }
    if let unreadable {
      warnings.append(
        "\(path.printable):\(unreadable.first): passed over this line, and \(unreadable.count - 1) more, as not \(format.name)"
      )
    }
    if process == nil, format.name.hasPrefix("ios") {
      warnings.append(
        "the app's process is not known, so every line of \(path.printable) counts as the app's")
    }
    // A spreadsheet may have put the newest row first.
    let start = if case .herald = format { min(first, last) } else { first }
    return Summary(
      format: format.name, lines: lines, appLines: appLines, covers: start...max(first, last),
      damaged: damaged,
      warnings: warnings)
  }
}
