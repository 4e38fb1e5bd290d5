import Basics

/// Reads what a log says about itself: that it dropped some of the app's lines, or collapsed repeats.
package struct LogNotices {
  package enum Notice: Equatable {
    /// Some of the app's lines are missing. None is older than `since`, the time of its previous line.
    case loss(since: UnixTime?, cause: String)
    /// The app wrote `entry` another `count` times after `since`. The notice has the last one's time.
    case repeats(LogEntry, count: Int, since: UnixTime)
  }

  /// logd counts repeats in 16 bits.
  private static let mostRepeats = 65_535

  private var lastAppLine: UnixTime?
  /// Android collapses only the lines of one thread.
  private var lastOfThread: [Int: (entry: LogEntry, at: UnixTime)] = [:]

  package init() {}

  /// Give it every line in order, with its time on the host's clock. Nil for an ordinary line.
  package mutating func read(_ entry: LogEntry, isApp: Bool, at: UnixTime) -> Notice? {
    let thread = entry.thread ?? entry.pid ?? 0
    if isApp, let count = Self.chattyCount(entry, verb: "identical") {
      guard let (original, since) = lastOfThread[thread], count <= Self.mostRepeats else {
        return loss(entry)
      }
      (lastOfThread[thread], lastAppLine) = ((original, at), at)
      return .repeats(original, count: count, since: min(since, at))
    }
    // Apple's notice may name no process, and may then be about any.
    if Self.isAppleLoss(entry), isApp || entry.process ?? "" == "" { return loss(entry) }
    guard isApp else { return nil }
    if Self.isAndroidLoss(entry) { return loss(entry) }
    if lastOfThread.count >= 1000 { lastOfThread = [:] }
    (lastOfThread[thread], lastAppLine) = ((entry, at), at)
    return nil
  }

  private func loss(_ entry: LogEntry) -> Notice {
    .loss(since: lastAppLine, cause: "the phone dropped some of the app's log lines: \(entry.message.quoted)")
  }

  /// The number in `uid=10211(com.example.app) expire 3 lines`.
  private static func chattyCount(_ entry: LogEntry, verb: String) -> Int? {
    guard entry.process == "chatty" else { return nil }
    let words = entry.message.split(separator: " ").suffix(3)
    guard words.count == 3, words.first == verb[...], words.last?.hasPrefix("line") == true else {
      return nil
    }
    return words.dropFirst().first.flatMap { Int($0) }.flatMap { $0 > 0 ? $0 : nil }
  }

  private static func isAndroidLoss(_ entry: LogEntry) -> Bool {
    switch entry.process {
    // logd has pruned lines to make room.
    case "chatty": chattyCount(entry, verb: "expire") != nil
    // Some makers give each process a quota of lines.
    case "LOG_FLOWCTRL": entry.message.contains("DROPPED")
    // The app wrote this many lines while logd was not taking any.
    case "liblog": Int(entry.message) != nil
    default: false
    }
  }

  private static func isAppleLoss(_ entry: LogEntry) -> Bool {
    entry.message.utf8.starts(with: "lost ".utf8) && entry.message.contains(" unreliable messages")
  }
}
