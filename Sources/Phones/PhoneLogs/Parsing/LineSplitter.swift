import Basics

/// Cuts a byte stream into lines, whatever the reads that it came in.
package struct LineSplitter {
  /// The rest of a longer line is dropped. No phone writes a quarter of this.
  package static let longest = 32_768

  package static let complaint = "line reaches the limit of \(longest) bytes"

  /// Whether the last `take` met such a line.
  package private(set) var hasCut = false
  private var partial = Bytes()

  package init() {}

  package mutating func splitLines(_ bytes: Bytes, each: (ArraySlice<UInt8>) -> Void) {
    var rest = bytes[...]
    hasCut = false
    while let end = rest.firstIndex(of: 0x0A) {
      hasCut = hasCut || partial.count + end - rest.startIndex >= Self.longest
      if partial.isEmpty {
        each(Self.trimmed(rest[..<end].prefix(Self.longest)))
      } else {
        partial += rest[..<end].prefix(Self.longest - partial.count)
        finish(each: each)
      }
      rest = rest[(end + 1)...]
    }
    partial += rest.prefix(Self.longest - partial.count)
    hasCut = hasCut || partial.count == Self.longest
  }

  /// Gives a last line that had no line feed.
  package mutating func finish(each: (ArraySlice<UInt8>) -> Void) {
    if !partial.isEmpty { each(Self.trimmed(partial[...])) }
    partial = []
  }

  /// adb ends lines with CR LF, or CR CR LF.
  private static func trimmed(_ line: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    var line = line
    while line.last == 0x0D { line.removeLast() }
    return line
  }
}
