import Basics
import EventLoop
import Glibc

/// The server's end of a run's feed. See `FeedPublisher`.
@Loop package final class FeedReader {
  private let socket: Int32
  private var watch: Watch?

  /// `onMessage` gets nil, once, when the run has closed its end. Throws if the run has no feed yet.
  package init(of notice: Notice, in folder: LockFolder, onMessage: @escaping @Loop (String?) -> Void) throws
  {
    // Anybody may post a notice, so its name must not lead out of the folder.
    guard notice.name.allSatisfy({ $0.isHexDigit || $0 == "-" }) else {
      throw InputError("\(notice.name.quoted) is not the name of a notice")
    }
    let socket = try FeedSocket.make()
    self.socket = socket
    do {
      try FeedSocket.address(folder.feedPath(of: notice.name), action: "follow a run") {
        connect(socket, $0, $1)
      }
      watch = try Watch(socket) { _ in
        let message = FeedSocket.receive(from: socket, limit: 256 << 10)
        if message == nil { self.close() }
        onMessage(message)
      }
    } catch {
      Glibc.close(socket)
      throw error
    }
  }

  /// Whether it was sent.
  package func send(_ message: String) -> Bool { watch != nil && FeedSocket.send(message, to: socket) }

  package func close() {
    guard let watch = watch.take() else { return }
    watch.cancel()
    Glibc.close(socket)
  }
}

/// Unix sockets that carry whole messages, and never wait.
enum FeedSocket {
  static func make() throws(SystemError) -> Int32 {
    let kind = Int32(SOCK_SEQPACKET.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue)
    return try systemCall("make a socket") { socket(AF_UNIX, kind, 0) }
  }

  /// Makes a call with the address of `path`. An address holds only 107 bytes, so it names the folder by
  /// a descriptor.
  static func address(_ path: String, action: String, _ call: (UnsafePointer<sockaddr>, socklen_t) -> Int32)
    throws(SystemError)
  {
    let folder = try systemCall(action) { open(Files.folder(of: path), O_DIRECTORY | O_CLOEXEC) }
    defer { close(folder) }
    let short = "/proc/self/fd/\(folder)/\(path.split(separator: "/").last ?? "")"
    var address = sockaddr_un()
    address.sun_family = sa_family_t(AF_UNIX)
    withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: short.utf8.prefix($0.count - 1)) }
    try systemCall(action) {
      withUnsafePointer(to: address) {
        $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
          call($0, socklen_t(MemoryLayout<sockaddr_un>.size))
        }
      }
    }
  }

  static func send(_ message: String, to socket: Int32) -> Bool {
    Glibc.send(socket, message, message.utf8.count, Int32(MSG_DONTWAIT | MSG_NOSIGNAL)) >= 0
  }

  /// For a socket that is ready. Nil if its other end has closed.
  static func receive(from socket: Int32, limit: Int) -> String? {
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: limit) { buffer in
      let count = recv(socket, buffer.baseAddress, limit, Int32(MSG_DONTWAIT))
      return count > 0 ? String(decoding: buffer[..<count], as: UTF8.self) : nil
    }
  }
}
