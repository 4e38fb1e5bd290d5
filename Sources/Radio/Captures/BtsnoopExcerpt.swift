import Basics

/// The packets of one of blerig's own captures that fall in these spans, as a btsnoop file. Nil if there are none.
package func btsnoopExcerpt(of path: String, during spans: [ClosedRange<UnixTime>]) throws -> Bytes? {
  let file = try CaptureFile(path: path)
  guard var start = try? file.readHeader(16), let header = try? start.bytes(16),
    header.starts(with: Btsnoop.magic)
  else { throw InputError("\(path.printable) is not a btsnoop capture") }
  var excerpt = header
  // A run that was killed may have left half a record at the end.
  while var record = try? file.readHeader(24), let head = try? record.bytes(24) {
    var fields = ByteReader(head)
    try fields.skip(4)
    let size: UInt32 = try fields.big()
    try fields.skip(8)
    let stamp: Int64 = try fields.big()
    guard stamp >= Btsnoop.unixEpoch, let body = try? file.readBody(Int(size)) else { break }
    let time = TimeSpan.microseconds(Int(stamp - Btsnoop.unixEpoch))
    if spans.contains(where: { $0.lowerBound.sinceEpoch <= time && time <= $0.upperBound.sinceEpoch }) {
      excerpt += head + body
    }
  }
  return excerpt.count > header.count ? excerpt : nil
}
