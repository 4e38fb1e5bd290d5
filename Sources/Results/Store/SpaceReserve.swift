import Basics
import CSQLite
import Glibc

/// A little disk space that is held back for `prune`. Deleting from the database needs room for its log,
/// which a full disk would not have. The space belongs to an empty file, so copies of the folder do not grow.
struct SpaceReserve {
  private static let bytes = 512 << 10
  private let path: String

  init(folder: String) { path = "\(folder)/blerig.reserve" }

  /// Does nothing where the disk is full already, or the file system cannot do it.
  func take() {
    let descriptor = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0o666)
    guard descriptor >= 0 else { return }
    _ = blerig_reserve_blocks(descriptor, Self.bytes)
    close(descriptor)
  }

  /// Says whether there was one.
  func release() -> Bool { unlink(path) == 0 }
}
