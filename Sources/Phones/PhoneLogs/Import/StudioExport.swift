import Basics
import FoundationEssentials

/// The `.logcat` file that Android Studio exports, which is one JSON document.
struct StudioExport: Decodable {
  private struct Message: Decodable {
    struct Header: Decodable {
      let pid: Int
      let tid: Int?
      let applicationId, processName, tag: String?
      let timestamp: Timestamp
    }

    struct Timestamp: Decodable {
      let seconds, nanos: UInt32
    }

    let header: Header
    let message: String
  }

  private let logcatMessages: [Message]

  static func begins(_ start: ArraySlice<UInt8>) -> Bool {
    start.first == UInt8(ascii: "{") && start.firstIndex(ofText: "\"logcatMessages\":") != nil
  }

  init(_ file: TextFile, path: String) throws {
    let bytes = try file.readWhole(mebibytes: 128)
    do { self = try JSONDecoder().decode(Self.self, from: Data(bytes)) } catch {
      throw InputError(
        "\(path.printable) is an export from Android Studio that is cut short or damaged; export it again")
    }
  }

  /// Gives each line of each message. logcat's own markers have no time.
  func read(each: (LogEntry) throws -> Void) rethrows {
    for record in logcatMessages {
      let (header, stamp) = (record.header, record.header.timestamp)
      let time = TimeSpan.seconds(Int(stamp.seconds)) + TimeSpan(nanoseconds: Int64(stamp.nanos))
      var entry = LogEntry(pid: header.pid, process: header.tag, message: "", thread: header.tid)
      entry.stamp =
        stamp.seconds == 0
        ? nil : ClockReading(time: UnixTime(sinceEpoch: time), resolution: .milliseconds(1))
      entry.package = [header.applicationId, header.processName].compactMap { $0 }.first { !$0.isEmpty }
      for line in record.message.split(whereSeparator: \.isNewline) {
        entry.message = String(line)
        try each(entry)
      }
    }
  }
}
