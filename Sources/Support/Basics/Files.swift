import FoundationEssentials
import Glibc

/// Whole-file and path helpers whose errors name the file.
package enum Files {
  /// Refuses a file of more than `limit` bytes without reading the rest.
  package static func read(_ path: String, limit: Int) throws -> Bytes {
    let descriptor = try systemCall("read \(path.printable)") { open(path, O_RDONLY | O_CLOEXEC) }
    defer { close(descriptor) }
    var bytes = Bytes()
    var chunk = Bytes(repeating: 0, count: 65_536)
    while true {
      let count = try systemCall("read \(path.printable)") { Glibc.read(descriptor, &chunk, 65_536) }
      if count == 0 { return bytes }
      bytes += chunk[..<count]
      guard bytes.count <= limit else {
        throw InputError("\(path.printable) is larger than the limit of \(limit) bytes")
      }
    }
  }

  /// Replaces a regular file in one step, so that a failure leaves the old one whole.
  package static func write(_ bytes: Bytes, to path: String, mode: mode_t = 0o666) throws(SystemError) {
    try replace(path, mode: mode) { (output, action) throws(SystemError) in
      try writeAll(bytes, to: output, action: action)
    }
  }

  private static func replace(_ path: String, mode: mode_t, fill: (Int32, String) throws(SystemError) -> Void)
    throws(SystemError)
  {
    var status = stat()
    let inPlace = lstat(path, &status) == 0 && status.st_mode & S_IFMT != S_IFREG
    let draft = inPlace ? path : "\(path).\(getpid()).part"
    let action = "write \(path.printable)"
    let descriptor = try systemCall(action) { open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode) }
    defer {
      close(descriptor)
      if !inPlace { unlink(draft) }
    }
    try fill(descriptor, action)
    if !inPlace { try systemCall(action) { rename(draft, path) } }
  }

  package static func writeAll(_ bytes: Bytes, to descriptor: Int32, action: String) throws(SystemError) {
    var rest = bytes[...]
    while !rest.isEmpty {
      let count = try systemCall(action) {
        rest.withUnsafeBytes { Glibc.write(descriptor, $0.baseAddress, $0.count) }
      }
      rest = rest.dropFirst(count)
    }
  }

  /// Makes the folder and those above it.
  package static func makeFolder(_ path: String) throws(SystemError) {
    if exists(path) { return }
    if folder(of: path) != path { try makeFolder(folder(of: path)) }
    if mkdir(path, 0o777) != 0, errno != EEXIST { throw SystemError("make the folder \(path.printable)") }
  }

  /// Removes a folder and all in it, as far as it can.
  package static func removeFolder(_ path: String) { try? FileManager.default.removeItem(atPath: path) }

  /// Streams it, and replaces the target in one step.
  package static func copy(_ source: String, to path: String) throws {
    let input = try systemCall("read \(source.printable)") { open(source, O_RDONLY | O_CLOEXEC) }
    defer { close(input) }
    try replace(path, mode: 0o666) { (output, action) throws(SystemError) in
      while try systemCall(action, { sendfile(output, input, nil, 1 << 30) }) > 0 {}
    }
  }

  /// What a folder holds, sorted. Empty for anything else.
  package static func names(in folder: String) -> [String] {
    ((try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? []).sorted()
  }

  /// The bytes of a file, or of all in a folder. Links are not followed.
  package static func size(of path: String) -> Int {
    var status = stat()
    guard lstat(path, &status) == 0 else { return 0 }
    return status.st_mode & S_IFMT == S_IFDIR
      ? names(in: path).reduce(0) { $0 + size(of: "\(path)/\($1)") } : status.st_size
  }

  package static func modified(_ path: String) -> UnixTime? {
    status(of: path).map { UnixTime(sinceEpoch: TimeSpan($0.st_mtim)) }
  }
  package static func inode(of path: String) -> UInt? { status(of: path)?.st_ino }

  private static func status(of path: String) -> stat? {
    var status = stat()
    return stat(path, &status) == 0 ? status : nil
  }

  /// From the root, without asking whether it exists.
  package static func rooted(_ path: String) -> String {
    "/" + resolve(path, in: absolute(".")).split(separator: "/").filter { $0 != "." }.joined(separator: "/")
  }

  package static func exists(_ path: String) -> Bool { access(path, F_OK) == 0 }

  package static func folder(of path: String) -> String {
    guard let slash = path.utf8.lastIndex(of: UInt8(ascii: "/")) else { return "." }
    return slash == path.startIndex ? "/" : String(path[..<slash])
  }

  /// `path` itself if it is absolute.
  package static func resolve(_ path: String, in folder: String) -> String {
    path.utf8.first == UInt8(ascii: "/") || folder == "." ? path : "\(folder)/\(path)"
  }

  /// With links followed, if it exists.
  package static func absolute(_ path: String) -> String {
    guard let real = realpath(path, nil) else { return path }
    defer { free(real) }
    return String(cString: real)
  }
}

package func environmentVariable(_ name: String) -> String? {
  getenv(name).map { String(cString: $0) }
}
