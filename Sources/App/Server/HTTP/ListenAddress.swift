import Basics
import Glibc

/// An IP address and a port, as in `127.0.0.1:8470` or `[::1]:8470`.
package struct ListenAddress: Equatable, Sendable, CustomStringConvertible {
  /// As a URL has it: an IPv6 address is in brackets.
  let host: String
  /// Zero asks for any free port.
  private(set) var port: UInt16

  package static let standard = ListenAddress(host: "127.0.0.1", port: 8470)

  package var description: String { "\(host):\(port)" }
  package var isLoopback: Bool { Self.isLoopback(host) }
  /// It stands for all of this host's addresses.
  var isWildcard: Bool { Self.bytes(of: host)?.allSatisfy { $0 == 0 } == true }

  /// Nil if `host` is a name, or nonsense.
  static func bytes(of host: String) -> Bytes? {
    let isV6 = host.hasPrefix("[") && host.hasSuffix("]")
    var bytes = Bytes(repeating: 0, count: isV6 ? 16 : 4)
    let text = isV6 ? String(host.dropFirst().dropLast()) : host
    return inet_pton(isV6 ? AF_INET6 : AF_INET, text, &bytes) == 1 ? bytes : nil
  }

  static func isLoopback(_ host: String) -> Bool {
    guard let bytes = bytes(of: host) else { return host == "localhost" }
    return bytes.count == 4 ? bytes[0] == 127 : bytes == Bytes(repeating: 0, count: 15) + [1]
  }

  /// `example.org:80` gives `example.org` and 80. Nil if what follows the colon is no port.
  static func split(_ text: String) -> (host: String, port: UInt16?)? {
    guard !text.hasSuffix("]"), let colon = text.lastIndex(of: ":") else { return (text, nil) }
    return UInt16(text[colon...].dropFirst()).map { (String(text[..<colon]), $0) }
  }

  /// Gives a listening socket, and the address that it got.
  func listen() throws -> (socket: Int32, address: ListenAddress) {
    let action = "listen on \(self)"
    var hints = addrinfo()
    (hints.ai_flags, hints.ai_socktype) = (AI_NUMERICHOST | AI_NUMERICSERV, Int32(SOCK_STREAM.rawValue))
    var found: UnsafeMutablePointer<addrinfo>?
    guard getaddrinfo(host.filter { !"[]".contains($0) }, String(port), &hints, &found) == 0,
      let info = found?.pointee, let address = info.ai_addr
    else { throw InputError("cannot \(action)") }
    defer { freeaddrinfo(found) }
    let kind = Int32(SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue)
    let socket = try systemCall(action) { Glibc.socket(info.ai_family, kind, 0) }
    var (yes, length) = (Int32(1), info.ai_addrlen)
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, socklen_t(MemoryLayout<Int32>.size))
    do {
      try systemCall(action) { bind(socket, address, length) }
      try systemCall(action) { Glibc.listen(socket, Int32(Limits.connections)) }
      try systemCall(action) { getsockname(socket, address, &length) }
    } catch {
      close(socket)
      throw InputError("\(error); choose another address with --listen")
    }
    var bound = self
    // Both families keep the port in the same place.
    bound.port = address.withMemoryRebound(to: sockaddr_in.self, capacity: 1) {
      $0.pointee.sin_port.bigEndian
    }
    return (socket, bound)
  }
}

extension ListenAddress {
  package init(parsing text: String) throws(InputError) {
    let parts = Self.split(text.lowercased())
    let host = parts?.host == "localhost" ? Self.standard.host : parts?.host
    guard let host, Self.bytes(of: host) != nil, let port = parts?.port else {
      throw InputError(
        "--listen takes an IP address and a port, such as \(Self.standard), not \(text.quoted)")
    }
    self.init(host: host, port: port)
  }
}
