import Basics
import CMicroHTTPD
import Glibc

/// libmicrohttpd, with the limits on connections, bodies and unsent replies.
///
/// It has no thread. `HTTPServer` calls `run` from the loop, and every callback happens inside that call.
/// It lasts as long as the process does, so it is never stopped.
final class HTTPDaemon {
  /// Sees a request's headers, before any body is read. A reply refuses the request.
  var screen: (Request) -> Reply? = { _ in nil }
  /// Must answer the exchange, but not before it has returned.
  var handle: (Exchange) -> Void = { _ in }
  var needsRun: () -> Void = {}

  private var daemon: OpaquePointer?
  private var connectionCount = 0
  /// The connections on which no request has passed `screen`, and when each was opened.
  private var anonymous: [OpaquePointer: ContinuousClock.Instant] = [:]
  private var unsentBytes = 0

  init(listener: Int32) throws {
    daemon = blerig_http_start(
      listener, UInt32(Limits.idle.seconds), Unmanaged.passRetained(self).toOpaque(),
      { context, _, _ in
        (owner(context)?.connectionCount ?? .max) < Limits.connections ? blerig_http_yes : blerig_http_no
      },
      { context, connection, _, change in
        if let connection {
          owner(context)?.note(connection, isOpen: change == blerig_http_opened)
        }
      },
      { context, connection, path, method, _, data, size, slot in
        guard let daemon = owner(context), let connection, let path, let method, let size, let slot else {
          return blerig_http_no
        }
        guard let exchange = slot.pointee.map({ Unmanaged<Exchange>.fromOpaque($0).takeUnretainedValue() })
        else {
          let exchange = Exchange(
            connection, method: String(cString: method), path: String(cString: path),
            needsRun: daemon.needsRun)
          slot.pointee = Unmanaged.passRetained(exchange).toOpaque()
          return daemon.begin(exchange, on: connection)
        }
        defer { size.pointee = 0 }
        return daemon.advance(exchange, with: UnsafeRawBufferPointer(start: data, count: size.pointee))
      },
      { context, _, slot, _ in
        guard let pointer = slot?.pointee else { return }
        let exchange = Unmanaged<Exchange>.fromOpaque(pointer).takeRetainedValue()
        slot?.pointee = nil
        owner(context)?.unsentBytes -= exchange.unsentBytes
        exchange.end()
      })
    guard daemon != nil else { throw SystemError("start the HTTP server") }
  }

  var descriptor: Int32 { blerig_http_descriptor(daemon) }

  /// Does what is ready. Gives the time after which it must run again, even with no input.
  func run() -> TimeSpan? {
    MHD_run(daemon)
    var milliseconds: UInt64 = 0
    guard MHD_get_timeout(daemon, &milliseconds) == blerig_http_yes else { return nil }
    return .milliseconds(Int(clamping: milliseconds))
  }

  /// Without this, anybody could use up the connections by sending headers a byte at a time.
  func dropAnonymousConnections() {
    for (connection, opened) in anonymous where opened + .seconds(Limits.anonymous.seconds) < .now {
      shutdown(blerig_http_socket(connection), Int32(SHUT_RDWR))
    }
  }

  private func note(_ connection: OpaquePointer, isOpen: Bool) {
    connectionCount += isOpen ? 1 : -1
    anonymous[connection] = isOpen ? .now : nil
  }

  private func begin(_ exchange: Exchange, on connection: OpaquePointer) -> MHD_Result {
    if let reply = screen(exchange.request) { return exchange.queue(reply) }
    anonymous[connection] = nil
    let length = exchange.request.headers["content-length"].map { Int($0) ?? .max } ?? 0
    return length > Limits.bodyBytes ? exchange.queue(.failure(Refusal.bodyTooLarge)) : blerig_http_yes
  }

  private func advance(_ exchange: Exchange, with data: UnsafeRawBufferPointer) -> MHD_Result {
    guard data.isEmpty else {
      exchange.receivedBytes += data.count
      if exchange.receivedBytes <= Limits.bodyBytes { exchange.request.body += data }
      // A body in chunks cannot be answered until it ends. One that goes on and on loses its connection.
      return exchange.receivedBytes > 64 * Limits.bodyBytes ? blerig_http_no : blerig_http_yes
    }
    guard exchange.receivedBytes <= Limits.bodyBytes else {
      return exchange.queue(.failure(Refusal.bodyTooLarge))
    }
    guard let reply = exchange.reply else {
      exchange.suspend()
      handle(exchange)
      return blerig_http_yes
    }
    if case .text(let text) = reply.body, text.utf8.count > 64 << 10 {
      guard unsentBytes < Limits.unsentReplyBytes else {
        return exchange.queue(.failure(Refusal.overloaded("too many large replies are being sent")))
      }
      exchange.unsentBytes = text.utf8.count
      unsentBytes += exchange.unsentBytes
    }
    return exchange.queue(reply)
  }
}

private func owner(_ context: UnsafeMutableRawPointer?) -> HTTPDaemon? {
  context.map { Unmanaged<HTTPDaemon>.fromOpaque($0).takeUnretainedValue() }
}
