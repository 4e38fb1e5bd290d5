import Basics
import Testing

@testable import PhoneLogs

/// 2026-03-04 09:15:02 UTC
let sampleTime = UnixTime(sinceEpoch: .seconds(1_772_615_702))

@Suite struct ParserTests {
  private func entries(_ bytes: Bytes, _ format: LogFormat, zone: LogZone = .utc, near: UnixTime = sampleTime)
    -> [LogEntry]
  {
    var (splitter, parser, found) = (LineSplitter(), LogParser(format, zone: zone), [LogEntry]())
    splitter.splitLines(bytes) {
      if case .entry(let entry) = parser.parse($0, near: near) { found.append(entry) }
    }
    return found
  }

  private func entries(_ text: String, _ format: LogFormat, zone: LogZone = .utc, near: UnixTime = sampleTime)
    -> [LogEntry]
  {
    entries(Bytes((text + "\n").utf8), format, zone: zone, near: near)
  }

  /// A line, its process, and its stamp's fraction and resolution in microseconds.
  static let samples: [(LogFormat, String, String, Int, Int)] = [
    (.logcat, "         1772615702.123456   812  8164 I Tag: found: 7\r\r", "Tag", 123_456, 1),
    (.logcat, "03-04 09:15:02.123   812  8164 I Ble     : found: 7", "Ble", 123_000, 1000),
    (.logcat, "2026-03-04 10:45:02.123 +0130   812  8164 W         : found: 7", "", 123_000, 1000),
    (
      .logcat, "03-04 09:15:02.123 10211   812  8164 D A -- S0 [Sub]: found: 7", "A -- S0 [Sub]", 123_000,
      1000
    ),
    (.logcat, "03-04 09:15:02.123   812  8164 E unknown:Name: found: 7", "unknown:Name", 123_000, 1000),
    (
      .iosJSON,
      #"{"pid": 812, "timestamp": "2026-03-04T09:15:02.123456", "filename": "/a/T F.app/T F", "message": "found: 7", "label": null}"#,
      "T F", 123_456, 1
    ),
    (
      .iosJSON, #"{"pid": 812, "timestamp": "2026-03-04T09:15:02", "filename": "/T", "message": "found: 7"}"#,
      "T", 0, 1
    ),
    (.iosSyslog, "2026-03-04 09:15:02.123456 T F{CoreBluetooth}[812] <NOTICE>: found: 7", "T F", 123_456, 1),
    (.iosSyslog, "2026-03-04 09:15:02 Zed F{}[812] <NOTICE>: found: 7", "Zed F", 0, 1),
    (.iosSyslog, "Mar  4 09:15:02 Lab-iPhone T F(libfoo.dylib)[812] <Notice>: found: 7", "T F", 0, 1_000_000),
    (.iosSyslog, "Mar  4 09:15:02.123456 T F[812] <Notice>: found: 7", "T F", 123_456, 1),
    (.iosSyslog, "Mar  4 09:15:02.123456 T (Beta)(UIKit)[812] <Info>: found: 7", "T (Beta)", 123_456, 1),
  ]

  @Test(arguments: samples)
  func readsEachFormat(format: LogFormat, line: String, process: String, fraction: Int, resolution: Int)
    throws
  {
    let entry = try #require(entries(line, format).first)
    #expect(
      entry.stamp
        == ClockReading(time: sampleTime + .microseconds(fraction), resolution: .microseconds(resolution)))
    #expect(entry.pid == 812 && entry.process == process && entry.message == "found: 7")
  }

  @Test func laterLinesOfAMessageKeepItsProcess() {
    let text = """
      [connected:0000-11]
      Mar  4 09:15:02 P App[1] <Notice>: one
      two \\M-b\\M^T\\M^T \\134 \\M-C\\240
      Mar  4 09:15:02 P other[2] <Notice>: three
      [disconnected from peer]
      """
    let found = entries(text, .iosSyslog).map { "\($0.process ?? ""): \($0.message)" }
    #expect(found == ["App: one", "App: two └ \\ à", "other: three", "other: [disconnected from peer]"])
  }

  @Test(arguments: [
    (LogFormat.logcat, "--------- beginning of /dev/log/system", LogParser.Outcome.marker),
    (.logcat, "read: unexpected EOF!", .broken("logcat lost lines")),
    (.iosSyslog, "[disconnected]", .broken("the phone was disconnected")),
    (.logcat, "I/Tag( 812): brief", .unreadable),
  ])
  func knowsTheToolsOwnLines(format: LogFormat, line: String, outcome: LogParser.Outcome) {
    var parser = LogParser(format, zone: .utc)
    #expect(parser.parse(Bytes(line.utf8)[...], near: sampleTime) == outcome)
  }

  @Test(arguments: [
    ("12-31 23:59:59", 1_767_225_601, "2025-12-31T23:59:59Z"),
    ("01-01 00:00:01", 1_767_225_599, "2026-01-01T00:00:01Z"),
    ("02-29 12:00:00", 1_835_481_600, "2028-02-29T12:00:00Z"),
  ])
  func takesTheNearestYear(stamp: String, near: Int, expected: String) {
    let found = entries("\(stamp).000 1 1 I T: x", .logcat, near: UnixTime(sinceEpoch: .seconds(near)))
    #expect(found.first?.stamp?.time.iso8601 == expected)
  }

  @Test func findsThePhonesZoneFromALiveLine() {
    let found = entries("Mar  4 15:00:01 P App[1] <Notice>: x", .iosSyslog, zone: .nearest)
    #expect(found.first?.stamp?.time == sampleTime - .seconds(1))
  }

  @Test func splitsAlikeWhereverReadsEndAndCutsEndlessLines() {
    let bytes = Bytes("é one\r\n".utf8) + Bytes(repeating: 0x61, count: 100_000) + [0x0A, 0xFF, 0x62, 0x0A]
    for size in [1, 7, 40_000, 200_000] {
      var (splitter, lines) = (LineSplitter(), [String]())
      for start in stride(from: 0, to: bytes.count, by: size) {
        splitter.splitLines(Bytes(bytes[start...].prefix(size))) { lines.append($0.text) }
      }
      #expect(lines == ["é one", String(repeating: "a", count: LineSplitter.longest), "\u{FFFD}b"])
    }
  }
}

extension ParserTests {
  @Test func idevicesyslogMayLeaveThePhonesNameOut() {
    let text =
      "Mar  4 09:15:01 lockdownd(libfoo.dylib)[88] <Notice>: x\nMar  4 09:15:02 Tag Finder[812] <Notice>: y"
    #expect(entries(text, .iosSyslog).map(\.process) == ["lockdownd", "Tag Finder"])
  }
}
