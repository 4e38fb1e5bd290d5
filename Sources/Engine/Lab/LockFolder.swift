import Basics
import Glibc

/// The one folder in which every blerig on this host keeps its locks, whoever runs it. The locks are
/// the kernel's, so they go when their process does.
package struct LockFolder: Sendable {
  package let path: String

  package init(path: String) { self.path = path }

  package static var standard: LockFolder {
    LockFolder(
      path: environmentVariable("BLERIG_LOCKS")
        ?? (Files.exists("/run/lock") ? "/run/lock/blerig" : "/tmp/blerig-locks"))
  }

  /// F_OFD_GETLK and F_OFD_SETLK, with which a lock can be looked at without being taken.
  private static let (test, take): (Int32, Int32) = (36, 37)

  func prepare() throws {
    guard !Files.exists(path) else { return }
    try Files.makeFolder(path)
    chmod(path, 0o1777)
  }

  /// The descriptor that holds the device's lock, or nil if another does.
  func lock(device: String) throws -> Int32? {
    var digest = SeededRandom(seed: 0).fork(device)
    let file = "\(path)/\(digest.bytes(8).hex).lock"
    let flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC
    // In a sticky folder, O_CREAT is refused for another user's file even if it exists.
    var descriptor = open(file, flags | O_CREAT | O_EXCL, 0o444)
    if descriptor >= 0 {
      fchmod(descriptor, 0o444)
    } else {
      guard errno == EEXIST else { throw SystemError("make the lock \(file.printable)") }
      descriptor = try systemCall("open the lock \(file.printable)") { open(file, flags) }
    }
    if flock(descriptor, LOCK_EX | LOCK_NB) == 0 { return descriptor }
    let code = errno
    close(descriptor)
    guard code == EWOULDBLOCK else { throw SystemError("lock \(file.printable)", code: code) }
    return nil
  }

  /// Makes a notice that counts for as long as the descriptor is open.
  func post(_ name: String, text: String) throws -> Int32 {
    let draft = "\(path)/\(name).part"
    let action = "write in \(path.printable)"
    let descriptor = try systemCall(action) { open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0o644) }
    do {
      fchmod(descriptor, 0o644)
      var lock = Self.whole(F_WRLCK)
      try systemCall(action) { fcntl(descriptor, Self.take, &lock) }
      try Files.writeAll(Bytes(text.utf8), to: descriptor, action: action)
      try systemCall(action) { rename(draft, "\(path)/\(name).json") }
      return descriptor
    } catch {
      unlink(draft)
      close(descriptor)
      throw error
    }
  }

  func feedPath(of name: String) -> String { "\(path)/\(name).feed" }

  func withdraw(_ name: String) { unlink("\(path)/\(name).json") }

  /// The notices whose processes live, oldest first. The others are cleared away.
  package var notices: [Notice] {
    Files.names(in: path).filter { $0.hasSuffix(".json") }.compactMap { name in
      let file = "\(path)/\(name)"
      let descriptor = open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
      guard descriptor >= 0 else { return nil }
      defer { close(descriptor) }
      var lock = Self.whole(F_RDLCK)
      guard fcntl(descriptor, Self.test, &lock) == 0, lock.l_type != F_UNLCK else {
        unlink(feedPath(of: String(name.dropLast(".json".count))))
        unlink(file)
        return nil
      }
      // Its owner may be rewriting it just now.
      for _ in 0..<3 {
        let text = String(decoding: (try? Files.read(file, limit: 1 << 20)) ?? [], as: UTF8.self)
        if let notice = (try? JSON(parsing: text)).flatMap(Notice.init) { return notice }
      }
      return nil
    }.sorted { $0.name < $1.name }
  }

  private static func whole(_ type: Int32) -> flock {
    flock(l_type: Int16(type), l_whence: Int16(SEEK_SET), l_start: 0, l_len: 0, l_pid: 0)
  }
}
