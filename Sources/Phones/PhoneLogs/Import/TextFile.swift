import Basics
import Glibc

/// Streams the lines of a file in UTF-8 or UTF-16, with or without a byte order mark.
struct TextFile {
  private enum Encoding { case utf8, utf16Little, utf16Big }

  private var encoding: Encoding?
  /// Whether lines end with CR alone, as Excel for Mac can save them.
  private var hasBareReturns: Bool?
  /// Part of a character, which the next read completes.
  private var carried = Bytes()

  /// `isCut` marks a last line that has no line feed.
  static func readLines(of path: String, each: (_ line: ArraySlice<UInt8>, _ isCut: Bool) throws -> Void)
    throws
  {
    let action = "read \(path.printable)"
    func attempt<Count: BinaryInteger>(_ call: () -> Count) throws -> Count {
      do { return try systemCall(action, call) } catch { throw InputError("\(error)") }
    }
    let descriptor = try attempt { open(path, O_RDONLY | O_CLOEXEC) }
    defer { close(descriptor) }
    var (file, splitter, chunk) = (TextFile(), LineSplitter(), Bytes(repeating: 0, count: 65_536))
    var bytesSinceLine = 0
    while true {
      let count = try attempt { read(descriptor, &chunk, 65_536) }
      var lines: [ArraySlice<UInt8>] = []
      splitter.splitLines(file.text(from: chunk[..<count])) { lines.append($0) }
      if count == 0 { splitter.finish { lines.append($0) } }
      for line in lines { try each(line, count == 0) }
      if count == 0 { return }
      bytesSinceLine = lines.isEmpty ? bytesSinceLine + count : 0
      guard bytesSinceLine < 1 << 20 else {
        throw InputError("\(path.printable) is not text: it has no lines")
      }
    }
  }

  private mutating func text(from chunk: ArraySlice<UInt8>) -> Bytes {
    let bytes = utf8(from: chunk)
    if hasBareReturns == nil {
      hasBareReturns = bytes.contains(0x0A) ? false : bytes.dropLast(2).contains(0x0D) ? true : nil
    }
    return hasBareReturns == true ? bytes.map { $0 == 0x0D ? 0x0A : $0 } : bytes
  }

  private mutating func utf8(from chunk: ArraySlice<UInt8>) -> Bytes {
    var bytes = (carried + chunk)[...]
    carried = []
    if encoding == nil {
      guard bytes.count >= 3 else {
        carried = Bytes(bytes)
        return []
      }
      let isLittle = bytes.starts(with: [0xFF, 0xFE]) || bytes[1] == 0
      let isBig = bytes.starts(with: [0xFE, 0xFF]) || bytes[0] == 0
      encoding = isLittle ? .utf16Little : isBig ? .utf16Big : .utf8
      for mark: Bytes in [[0xFF, 0xFE], [0xFE, 0xFF], [0xEF, 0xBB, 0xBF]] where bytes.starts(with: mark) {
        bytes.removeFirst(mark.count)
      }
    }
    if encoding == .utf8 { return Bytes(bytes) }
    var units = stride(from: bytes.startIndex, to: bytes.endIndex - 1, by: 2).map { index in
      let unit = UInt16(bytes[index]) << 8 | UInt16(bytes[index + 1])
      return encoding == .utf16Big ? unit : unit.byteSwapped
    }
    if let last = units.last, UTF16.isLeadSurrogate(last) { units.removeLast() }
    carried = Bytes(bytes.dropFirst(units.count * 2))
    return Bytes(String(decoding: units, as: UTF16.self).utf8)
  }
}
