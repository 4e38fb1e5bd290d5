import Basics
import CICU

/// Turns the bytes of a user's file into UTF-8. Every text file that blerig reads goes through here.
///
/// A file may be UTF-8 or UTF-16, with or without a byte order mark. ICU recognises UTF-16 and converts
/// it. Anything else is passed on as it is.
package final class TextDecoder {
  private let converter: OpaquePointer?
  private var isAtStart = true

  /// `start` is the beginning of the file. Unless `isStrict`, damaged UTF-16 becomes U+FFFD.
  package init(start: Bytes, isStrict: Bool = false) {
    let sample = start.prefix(64).map(CChar.init(truncatingIfNeeded:))
    converter = blerig_utf16_converter(sample, Int32(sample.count), isStrict)
  }

  deinit { blerig_close_converter(converter) }

  /// The next part of the file, which may end in the middle of a character. Nil for damaged UTF-16.
  package func utf8(from bytes: Bytes, isLast: Bool) -> Bytes? {
    var text = bytes
    if let converter {
      var units = [UInt16](repeating: 0, count: bytes.count / 2 + 4)
      let count = blerig_convert(
        converter, bytes.map(CChar.init(truncatingIfNeeded:)), Int32(bytes.count), isLast, &units,
        Int32(bytes.count / 2 + 4))
      guard count >= 0 else { return nil }
      text = Bytes(String(decoding: units[..<Int(count)], as: UTF16.self).utf8)
    }
    defer { isAtStart = false }
    return isAtStart ? Bytes(text.trimmingPrefix("\u{FEFF}".utf8)) : text
  }

  /// A whole file's text. Nil unless it is valid UTF-8 or UTF-16.
  package static func text(of bytes: Bytes) -> String? {
    TextDecoder(start: bytes, isStrict: true).utf8(from: bytes, isLast: true)
      .flatMap { String(validating: $0, as: UTF8.self) }
  }
}
