import Basics
import CPCRE2

/// A user's regular expression. PCRE2 runs it, because it can give up on one that would take for ever.
package struct Pattern: Sendable, Equatable {
  /// The match limit was reached, so whether the text matches is not known.
  package struct TooCostly: Error, Equatable {}

  package let text: String
  private let compiled: Compiled

  package init(_ text: String) throws(InputError) {
    self.text = text
    compiled = try Compiled(text)
  }

  /// The names of its named groups.
  package var names: [String] { compiled.groups.map(\.name) }

  /// The named groups of the first match anywhere in `subject`, or nil.
  package func search(_ subject: String) throws(TooCostly) -> Facts? {
    guard let data = pcre2_match_data_create_from_pattern_8(compiled.code, nil) else { throw TooCostly() }
    defer { pcre2_match_data_free_8(data) }
    let length = subject.utf8.count
    let status = pcre2_match_8(compiled.code, subject, length, 0, PCRE2_NO_UTF_CHECK, data, compiled.limits)
    if status == PCRE2_ERROR_NOMATCH { return nil }
    guard status > 0, let offsets = pcre2_get_ovector_pointer_8(data) else { throw TooCostly() }
    var captures = Facts()
    for group in compiled.groups where group.number < status {
      let (start, end) = (offsets[group.number * 2], offsets[group.number * 2 + 1])
      guard start >= 0, start <= end else { continue }
      captures[group.name] = String(decoding: subject.utf8.prefix(end).dropFirst(start), as: UTF8.self)
    }
    return captures
  }

  /// Whether `subject` ends in the first few characters of a match, as a line that was cut short would.
  package func begins(atEndOf subject: String) -> Bool {
    guard let data = pcre2_match_data_create_from_pattern_8(compiled.code, nil) else { return false }
    defer { pcre2_match_data_free_8(data) }
    let length = subject.utf8.count
    let options = PCRE2_NO_UTF_CHECK | PCRE2_PARTIAL_HARD
    guard
      pcre2_match_8(compiled.code, subject, length, 0, options, data, compiled.limits) == PCRE2_ERROR_PARTIAL,
      let offsets = pcre2_get_ovector_pointer_8(data)
    else { return false }
    return length - offsets[0] >= 3
  }

  package static func == (left: Pattern, right: Pattern) -> Bool { left.text == right.text }
}

/// PCRE2 never changes compiled code or a context while matching, so threads may share them.
private final class Compiled: Sendable {
  nonisolated(unsafe) let code: OpaquePointer
  nonisolated(unsafe) let limits: OpaquePointer?
  let groups: [(name: String, number: Int)]

  init(_ text: String) throws(InputError) {
    var error: Int32 = 0
    var offset = 0
    let options = PCRE2_UTF | PCRE2_DUPNAMES | PCRE2_NEVER_BACKSLASH_C
    guard let code = pcre2_compile_8(text, text.utf8.count, options, &error, &offset, nil) else {
      var message = Bytes(repeating: 0, count: 256)
      let length = max(0, Int(pcre2_get_error_message_8(error, &message, 256)))
      let cause = String(decoding: message[..<length], as: UTF8.self)
      throw InputError("\(text.quoted) is not a regular expression: \(cause), at character \(offset)")
    }
    self.code = code
    pcre2_jit_compile_8(code, PCRE2_JIT_COMPLETE)  // Where this fails, PCRE2 interprets.
    limits = pcre2_match_context_create_8(nil)
    if let limits { pcre2_set_match_limit_8(limits, 1_000_000) }

    var count: UInt32 = 0
    var size: UInt32 = 0
    var table: UnsafePointer<UInt8>?
    pcre2_pattern_info_8(code, UInt32(PCRE2_INFO_NAMECOUNT), &count)
    pcre2_pattern_info_8(code, UInt32(PCRE2_INFO_NAMEENTRYSIZE), &size)
    pcre2_pattern_info_8(code, UInt32(PCRE2_INFO_NAMETABLE), &table)
    groups = (0..<Int(count)).compactMap { index in
      guard let entry = table?.advanced(by: index * Int(size)) else { return nil }
      return (String(cString: entry + 2), Int(entry[0]) << 8 | Int(entry[1]))
    }.sorted { $0.1 < $1.1 }
  }

  deinit {
    pcre2_match_context_free_8(limits)
    pcre2_code_free_8(code)
  }
}
