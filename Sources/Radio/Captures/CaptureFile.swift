import Basics
import Glibc

/// One record of a capture, as far as advertisements go.
struct Frame {
  enum Content {
    /// An HCI event, from its code on.
    case event(Bytes)
    case air(AirPacket)
    case other
  }

  /// On the capture's own clock.
  let stamp: TimeSpan
  let content: Content
}

/// A file that cannot be read further, and why.
struct Damage: Error {
  let cause: String

  static let cutShort = Damage(cause: "it is cut short")
}

protocol CaptureFormat {
  /// For people.
  var name: String { get }

  /// Nil at the end.
  func next() throws(Damage) -> Frame?
}

/// A capture file, read a piece at a time.
final class CaptureFile {
  /// No Bluetooth record is longer, so a greater length is damage.
  static let longestRecord = 1 << 17

  let path: String
  private let stream: UnsafeMutablePointer<FILE>

  init(path: String) throws(InputError) {
    self.path = path
    // Not blocking, or a pipe with no writer would hang here.
    let descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
    let code = errno
    guard descriptor >= 0 else { throw InputError("\(SystemError("read \(path.printable)", code: code))") }
    var status = stat()
    guard fstat(descriptor, &status) == 0, status.st_mode & S_IFMT == S_IFREG,
      let stream = fdopen(descriptor, "r")
    else {
      close(descriptor)
      throw InputError("\(path.printable) is not a regular file")
    }
    self.stream = stream
  }

  deinit { fclose(stream) }

  /// Tells the format by its first bytes, whatever the file is called.
  func format() throws(InputError) -> any CaptureFormat {
    let start = read(upTo: 16)
    rewind(stream)
    if start.starts(with: Btsnoop.magic) { return try BtsnoopFormat(self) }
    if PcapFormat.recognises(start) { return try PcapFormat(path: path) }
    if let format = PacketLoggerFormat(self, start: start) { return format }
    let archives: [Bytes] = [[0x1F, 0x8B], [0x50, 0x4B, 3, 4]]
    let cause =
      start.isEmpty
      ? "is empty"
      : archives.contains(where: start.starts(with:))
        ? "is compressed; unpack the capture first"
        : "is not a capture in btsnoop, pcap, pcapng or PacketLogger format"
    throw InputError("\(path.printable) \(cause)")
  }

  /// Nil where the file ends between records.
  func readHeader(_ count: Int) throws(Damage) -> ByteReader? {
    let bytes = read(upTo: count)
    guard ferror(stream) == 0 else { throw Damage(cause: "the disk gave an error") }
    if bytes.isEmpty { return nil }
    guard bytes.count == count else { throw .cutShort }
    return ByteReader(bytes)
  }

  func readBody(_ count: Int) throws(Damage) -> Bytes {
    guard (0...Self.longestRecord).contains(count) else {
      throw Damage(cause: "a record has an impossible length")
    }
    let bytes = read(upTo: count)
    guard bytes.count == count else { throw .cutShort }
    return bytes
  }

  private func read(upTo count: Int) -> Bytes {
    Bytes(unsafeUninitializedCapacity: count) { buffer, filled in
      filled = count == 0 ? 0 : Int(fread(buffer.baseAddress, 1, count, stream))
    }
  }
}

extension Frame.Content {
  init(h4 bytes: some Collection<UInt8>) {
    self = bytes.first == 4 ? .event(Bytes(bytes.dropFirst())) : .other
  }
}
