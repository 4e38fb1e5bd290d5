import Basics
import Glibc

/// A file that is to be written later, and must not replace another.
package struct NewFile: Sendable {
  private let path: String

  /// Throws now what would otherwise come to light only after minutes of work.
  package init(_ path: String) throws(InputError) {
    var status = stat()
    guard lstat(path, &status) != 0 else {
      throw InputError("\(path.printable) exists, and is left as it is; give --output another name")
    }
    guard errno == ENOENT, !path.isEmpty, access(Files.folder(of: path), W_OK | X_OK) == 0 else {
      throw InputError("\(SystemError("write \(path.quoted)"))")
    }
    self.path = path
  }

  /// Throws if the file has appeared meanwhile. A failure leaves no part of a file behind.
  package func write(_ text: String) throws(SystemError) {
    let action = "write \(path.printable)"
    let descriptor = try systemCall(action) { open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o666) }
    defer { close(descriptor) }
    do { try Files.writeAll(Bytes(text.utf8), to: descriptor, action: action) } catch {
      unlink(path)
      throw error
    }
  }
}
