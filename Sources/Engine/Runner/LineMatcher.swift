import Basics
import Drivers
import Judge
import Plans
import Records

/// Turns a phone's log lines into a timeline's events, whether they come live or from a file.
package struct LineMatcher: Sendable {
  private static let textLimit = 500

  let app: App
  /// The events that have been seen on this phone. A wholly hidden line is not suspected of being one.
  var proven: Set<String> = []

  package init(app: App) { self.app = app }

  /// Throws if a pattern gives up on the line, since it might have been the one that was awaited.
  package mutating func events(message: String, process: String?, isApp: Bool, at: TimeSpan, bound: TimeSpan)
    throws(RigFault) -> [Event]
  {
    var events: [Event] = []
    var isRead = isApp
    func add(_ lane: Event.Lane, _ name: String, _ fields: Facts) {
      let text =
        message.utf8.count > Self.textLimit
        ? String(message.unicodeScalars.prefix(Self.textLimit)) + "…" : message
      events.append(
        Event(
          at: at, bound: bound, lane: lane, source: lane == .app ? "app" : process ?? "", name: name,
          fields: fields, text: text))
    }
    let plain = message.withoutColors
    for event in app.events where event.process.map({ $0 == process }) ?? isApp {
      isRead = true
      do {
        if let captures = try event.pattern.search(plain) {
          add(.app, event.name, captures)
          proven.insert(event.name)
        } else if mightBeHidden(event, in: plain) {
          add(.phone, Event.LostLine.redacted.rawValue, ["event": event.name])
        }
      } catch {
        throw RigFault(
          "the pattern of app.\(event.name) takes too long on the line \(message.quoted); simplify it")
      }
    }
    if !isApp, let change = ScreenChange(message: plain, process: process) {
      add(.phone, Event.PhoneKind.screen.rawValue, ["became": change.rawValue])
    }
    if events.isEmpty, isRead { add(.phone, Event.PhoneKind.log.rawValue, [:]) }
    return events
  }

  /// One for each pattern that fits a line which could not be taken as the log's. Its message may start
  /// after any colon.
  func events(lost reason: Event.LostLine, _ line: String, between span: ClosedRange<TimeSpan>) -> [Event] {
    let line = line.withoutColors
    let tails =
      [line] + line.ranges(of: ": ").prefix(12).map { String(line[$0.upperBound...].trimmingPrefix("\"")) }
    return app.events.filter { event in tails.contains { (try? event.pattern.search($0)) != nil } }.map {
      Event(
        at: span.lowerBound, bound: span.upperBound - span.lowerBound, lane: .phone, source: "",
        name: reason.rawValue, fields: ["event": $0.name], text: String(line.prefix(Self.textLimit)))
    }
  }

  private func mightBeHidden(_ event: AppEvent, in message: String) -> Bool {
    guard message.utf8.contains(UInt8(ascii: "<")), let hidden = message.firstRange(of: Probe.redaction)
    else { return false }
    let shown = String(message[..<hidden.lowerBound])
    return message.trimmed == Probe.redaction
      ? !proven.contains(event.name) : event.pattern.begins(atEndOf: shown)
  }
}

extension String {
  /// Less a terminal's control sequences, such as colours, which would otherwise end up in a capture.
  package var withoutColors: String {
    guard utf8.contains(0x1B) else { return self }
    let parts = Bytes(utf8).split(separator: 0x1B, omittingEmptySubsequences: false)
    let rest = parts.dropFirst().flatMap { part in
      let end = part.dropFirst().drop { (0x20..<0x40).contains($0) }
      return part.first == UInt8(ascii: "[") && (0x40..<0x7F).contains(end.first ?? 0)
        ? end.dropFirst() : [0x1B] + part
    }
    return String(decoding: parts[0] + rest, as: UTF8.self)
  }
}
