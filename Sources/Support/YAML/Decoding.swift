import Basics

extension Node {
  /// A file's text, from UTF-8 or UTF-16, with or without a byte order mark. Nil after a problem.
  package static func text(ofFile path: String, problems: Problems) -> String? {
    let bytes: Bytes
    do {
      bytes = try Files.read(path, limit: sizeLimit)
    } catch {
      problems.error("\(error)", at: Location(file: path))
      return nil
    }
    let text = decode(bytes)
    if text == nil {
      let good = zip(bytes, String(decoding: bytes, as: UTF8.self).utf8).prefix { $0 == $1 }.map(\.0)
      problems.error(
        "this is not UTF-8 or UTF-16; save the file as UTF-8", at: Location(file: path, after: good))
    }
    return text?.unicodeScalars.first == "\u{FEFF}"
      ? text.map { String($0.unicodeScalars.dropFirst()) } : text
  }

  private static func decode(_ bytes: Bytes) -> String? {
    guard bytes.count >= 2, bytes.count % 2 == 0 else { return String(validating: bytes, as: UTF8.self) }
    let isLittle = bytes.starts(with: [0xFF, 0xFE]) || bytes[1] == 0
    guard isLittle || bytes.starts(with: [0xFE, 0xFF]) || bytes[0] == 0 else {
      return String(validating: bytes, as: UTF8.self)
    }
    let units = stride(from: 0, to: bytes.count, by: 2).map { UInt16(bytes[$0]) << 8 | UInt16(bytes[$0 + 1]) }
    return String(validating: isLittle ? units.map(\.byteSwapped) : units, as: UTF16.self)
  }
}
