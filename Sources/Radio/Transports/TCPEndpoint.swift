import Basics
import EventLoop
import Glibc

/// A host and a port to connect to.
package struct TCPEndpoint: Equatable, Sendable {
  /// One of the socket addresses that a name stands for.
  private struct Candidate {
    let family: Int32
    let address: Bytes
  }

  private static let patience = TimeSpan.seconds(5)

  package let host: String
  package let port: UInt16

  init(host: String, port: UInt16) {
    self.host = host
    self.port = port
  }

  /// From `HOST:PORT`, or `[::1]:PORT`.
  package init?(_ text: String) {
    guard let colon = text.lastIndex(of: ":"), let port = UInt16(text[colon...].dropFirst()), port > 0,
      case let host = text[..<colon].filter({ $0 != "[" && $0 != "]" }), !host.isEmpty
    else { return nil }
    self.init(host: host, port: port)
  }

  /// Gives a socket that does not block. `fix` is the advice for a failure.
  @Loop package func connect(fix: String) async throws -> Int32 {
    var failure = SystemError(action, code: EADDRNOTAVAIL)
    for candidate in try await offLoop({ [host, port] in try Self.resolve(host, port) }) {
      do {
        return try await connect(to: candidate)
      } catch let error as SystemError {
        failure = error
      }
    }
    throw RigFault("\(failure)", fix: fix)
  }

  private var action: String { "connect to \(host.printable) port \(port)" }

  @Loop private func connect(to candidate: Candidate) async throws -> Int32 {
    let type = Int32(SOCK_STREAM.rawValue) | O_CLOEXEC | O_NONBLOCK
    let descriptor = try systemCall(action) { socket(candidate.family, type, 0) }
    do {
      enableTCPOption(TCP_NODELAY, on: descriptor)
      let started = candidate.address.withUnsafeBytes {
        Glibc.connect(descriptor, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count))
      }
      guard started == 0 || errno == EINPROGRESS else { throw SystemError(action, code: errno) }
      let changed = Condition()
      var isSettled = false
      let watch = try Watch(descriptor, for: .writable) { _ in
        isSettled = true
        changed.signal()
      }
      defer { watch.cancel() }
      var code = ETIMEDOUT
      if try await RealTimeout.wait(on: changed, upTo: Self.patience, for: { isSettled }) {
        var size = socklen_t(MemoryLayout<Int32>.size)
        getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &code, &size)
      }
      guard code == 0 else { throw SystemError(action, code: code) }
      enableTCPOption(TCP_QUICKACK, on: descriptor)
      return descriptor
    } catch {
      close(descriptor)
      throw error
    }
  }

  private static func resolve(_ host: String, _ port: UInt16) throws -> [Candidate] {
    var hints = addrinfo()
    hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
    var list: UnsafeMutablePointer<addrinfo>?
    let code = getaddrinfo(host, String(port), &hints, &list)
    guard code == 0, let list else {
      throw RigFault("cannot find the host \(host.quoted): \(String(cString: gai_strerror(code)))")
    }
    defer { freeaddrinfo(list) }
    return sequence(first: list.pointee) { $0.ai_next?.pointee }.map {
      let address = UnsafeRawBufferPointer(start: $0.ai_addr, count: Int($0.ai_addrlen))
      return Candidate(family: $0.ai_family, address: Bytes(address))
    }
  }
}

func enableTCPOption(_ option: Int32, on descriptor: Int32) {
  var on: Int32 = 1
  setsockopt(descriptor, Int32(IPPROTO_TCP), option, &on, socklen_t(MemoryLayout<Int32>.size))
}
