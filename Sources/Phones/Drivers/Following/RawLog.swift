import Basics
import Glibc

/// A copy of a phone's log, byte for byte.
final class RawLog {
  /// An iPhone can log gigabytes in a night, and must not fill the disk that holds the results.
  private static let limit = 1 << 30

  private var path: String?
  private var pending = Bytes()
  private var written = 0
  private var file: Int32?

  init(path: String?) { self.path = path }

  deinit { close() }

  /// The next `flush` opens it again.
  func close() { if let file = file.take() { Glibc.close(file) } }

  func append(_ bytes: Bytes) throws {
    guard path != nil else { return }
    pending += bytes
    if pending.count >= 65_536 { try flush() }
  }

  /// Throws at most once, and keeps nothing after that.
  func flush() throws {
    guard !pending.isEmpty, let path = path.take() else { return }
    defer { pending.removeAll(keepingCapacity: true) }
    written += pending.count
    guard written <= Self.limit else { throw RigFault("\(path.printable) has reached 1 GiB") }
    let action = "write \(path.printable)"
    if file == nil {
      try Files.makeFolder(Files.folder(of: path))
      file = try systemCall(action) { open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0o666) }
    }
    if let file { try Files.writeAll(pending, to: file, action: action) }
    self.path = path
  }
}
