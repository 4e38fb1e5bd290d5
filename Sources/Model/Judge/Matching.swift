import Basics
import Records

extension Probe {
  /// What iOS prints in place of a value that the app did not mark public.
  package static let redaction = "<private>"

  /// When it stops looking.
  package var deadline: TimeSpan? { stimulus.map { $0.end + length } }

  /// Whether the event answers this probe.
  package func accepts(_ candidate: Event) -> Bool {
    names(candidate) && covers(candidate)
      && match.allSatisfy { wanted in candidate.fields[wanted.name].map { has($0, wanted.value) } == true }
      && exclude.allSatisfy { barred in
        candidate.fields[barred.name].map { $0 != Self.redaction && !has($0, barred.value) } == true
      }
  }

  /// Whether the event might have answered it, had the phone not hidden part of the line.
  func isBlinded(by candidate: Event) -> Bool {
    guard let event, event.isApp, covers(candidate) else { return false }
    if candidate.lane == .phone { return mayHaveLost(candidate, as: .redacted) }
    return names(candidate)
      && (Array(match) + exclude).contains { candidate.fields[$0.name] == Self.redaction }
  }

  /// Whether the event stands for a line of this kind, which might have answered it.
  func mayHaveLost(_ candidate: Event, as reason: Event.LostLine) -> Bool {
    candidate.lostLine == reason && event?.isApp == true && candidate.fields["event"] == event?.name
      && covers(candidate)
  }

  private func names(_ candidate: Event) -> Bool {
    guard let event, candidate.name == event.name else { return false }
    if event.isApp { return candidate.lane == .app }
    // Another role is not the phone, so hearing one counts only where the step asks for it.
    return candidate.lane == .role && candidate.source == event.source
      && (!candidate.isFromOwnRole || match["role"] ?? exclude["role"] ?? match["address"] != nil)
  }

  private func covers(_ candidate: Event) -> Bool {
    guard let stimulus, let deadline else { return false }
    return candidate.at + candidate.bound >= stimulus.opens && candidate.at <= deadline
      && (candidate.arrived ?? stimulus.opens) >= stimulus.opens
  }

  /// A role's field may hold several values, split by spaces.
  private func has(_ found: String, _ wanted: String) -> Bool {
    if sameValue(found, wanted) { return true }
    return event?.isApp == false && found.split(separator: " ").contains { sameValue(String($0), wanted) }
  }
}

/// Apps print identifiers in their own style, so hex is compared without case or separators, and a
/// short UUID equals its long form.
package func sameValue(_ left: String, _ right: String) -> Bool {
  func canonical(_ text: String) -> String? {
    var text = text.lowercased()
    if text.hasPrefix("0x") { text.removeFirst(2) }
    guard text.first?.isHexDigit == true else { return nil }
    if text.contains(" "), let bytes = try? Bytes(hex: text) { text = bytes.hex }
    text.removeAll { $0 == "-" || $0 == ":" }
    guard text.allSatisfy(\.isHexDigit) else { return nil }
    let isShort = text.count == 32 && text.hasPrefix("0000") && text.hasSuffix("00001000800000805f9b34fb")
    return isShort ? String(text.prefix(8).suffix(4)) : text
  }
  return left == right || canonical(left).map { $0 == canonical(right) } == true
}
