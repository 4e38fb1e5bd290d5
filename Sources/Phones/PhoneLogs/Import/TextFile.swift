import Basics
import TextDecoding

/// Streams the lines of a log file as UTF-8, whatever its packing, encoding and line endings.
enum TextFile {
  /// `isCut` marks a last line that has no line feed.
  static func readLines(of path: String, each: (_ line: ArraySlice<UInt8>, _ isCut: Bool) throws -> Void)
    throws
  {
    let file = try PackedFile.openLog(at: path)
    var chunk = try file.read()
    let decoder = TextDecoder(start: chunk)
    var splitter = LineSplitter()
    // Whether lines end with CR alone, as Excel for Mac can save them.
    var hasBareReturns: Bool?
    var bytesSinceLine = 0
    while true {
      let isLast = chunk.isEmpty
      guard var text = decoder.utf8(from: chunk, isLast: isLast) else {
        throw InputError("\(path.printable) is not UTF-8 or UTF-16; save it as UTF-8")
      }
      if hasBareReturns == nil {
        hasBareReturns = text.contains(0x0A) ? false : text.dropLast(2).contains(0x0D) ? true : nil
      }
      if hasBareReturns == true { text = text.map { $0 == 0x0D ? 0x0A : $0 } }
      var lines: [ArraySlice<UInt8>] = []
      splitter.splitLines(text) { lines.append($0) }
      if isLast { splitter.finish { lines.append($0) } }
      for line in lines { try each(line, isLast) }
      if isLast { return }
      bytesSinceLine = lines.isEmpty ? bytesSinceLine + chunk.count : 0
      guard bytesSinceLine < 1 << 20 else {
        throw InputError("\(path.printable) is not text: it has no lines")
      }
      chunk = try file.read()
    }
  }
}
