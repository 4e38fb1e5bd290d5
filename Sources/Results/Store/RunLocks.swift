import Basics
import Glibc

/// Tells a live run from one whose process is gone. A run's writer locks the byte at the run's id in
/// one file. The kernel drops the lock with the process, so a reused pid, a reboot or a container
/// cannot mislead.
final class RunLocks {
  private let path: String
  private var descriptor: Int32?
  /// F_OFD_GETLK and F_OFD_SETLK, whose locks last until their own descriptor closes.
  private static let (test, take): (Int32, Int32) = (36, 37)

  init(folder: String) { path = "\(folder)/blerig.running" }

  deinit {
    if let descriptor { close(descriptor) }
  }

  /// Until this object goes. The lock is a shared one, which needs no right to write the file, so
  /// users can share a folder.
  func hold(_ run: Int) throws {
    let descriptor =
      try descriptor
      ?? systemCall("open \(path.printable)") { open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0o666) }
    self.descriptor = descriptor
    var lock = Self.lock(F_RDLCK, on: run)
    try systemCall("lock \(path.printable)") { fcntl(descriptor, Self.take, &lock) }
  }

  /// False if that cannot be told.
  func isAbandoned(_ run: Int) -> Bool {
    let probe = open(path, O_RDONLY | O_CLOEXEC)
    guard probe >= 0 else { return errno == ENOENT }
    defer { close(probe) }
    var lock = Self.lock(F_WRLCK, on: run)
    return fcntl(probe, Self.test, &lock) == 0 && lock.l_type == F_UNLCK
  }

  private static func lock(_ type: Int32, on run: Int) -> flock {
    flock(l_type: Int16(type), l_whence: Int16(SEEK_SET), l_start: run, l_len: 1, l_pid: 0)
  }
}
