import Basics
import CMicroHTTPD
import Glibc

/// One request on a libmicrohttpd connection, from its headers to the end of its reply.
///
/// While its reply is being made, and while its event stream has nothing to send, the connection is
/// suspended. It is Sendable only so that a task can hold it: nothing but the loop's thread touches it.
final class Exchange: @unchecked Sendable {
  var request: Request
  /// Of the body, including what was too much to keep.
  var receivedBytes = 0
  /// The size of its reply, if that counts toward `Limits.unsentReplyBytes`.
  var unsentBytes = 0
  private(set) var reply: Reply?
  private let connection: OpaquePointer
  /// Has the daemon run again. It would not notice a resumed connection by itself.
  private let needsRun: () -> Void

  init(_ connection: OpaquePointer, method: String, path: String, needsRun: @escaping () -> Void) {
    self.connection = connection
    self.needsRun = needsRun
    request = Request(
      method: method, path: path, query: Self.values(blerig_http_query, of: connection),
      headers: Self.values(blerig_http_headers, of: connection, name: { $0.lowercased() }),
      cookies: Self.values(blerig_http_cookies, of: connection))
  }

  func suspend() { MHD_suspend_connection(connection) }

  /// For a suspended exchange.
  func answer(with reply: Reply) {
    self.reply = reply
    resume()
  }

  func queue(_ reply: Reply) -> MHD_Result {
    self.reply = nil
    guard let response = response(for: reply.body) else { return blerig_http_no }
    defer { MHD_destroy_response(response) }
    for header in reply.headers { MHD_add_response_header(response, header.name, header.value) }
    return MHD_queue_response(connection, UInt32(reply.status), response)
  }

  /// The connection has no more use for it.
  func end() {
    if case .file(let descriptor, _) = reply?.body { close(descriptor) }
    if case .events(let stream) = reply?.body { stream.close() }
    stream?.wake = nil
    stream?.close()
  }

  private var stream: EventStream?

  private func resume() {
    MHD_resume_connection(connection)
    needsRun()
  }

  private func response(for body: Reply.Body) -> OpaquePointer? {
    switch body {
    case .text(var text):
      return text.withUTF8 {
        MHD_create_response_from_buffer(
          $0.count, UnsafeMutableRawPointer(mutating: $0.baseAddress), blerig_http_copy)
      }
    case .file(let descriptor, let size): return MHD_create_response_from_fd64(UInt64(size), descriptor)
    case .events(let stream):
      self.stream = stream
      return blerig_http_stream(
        { context, _, buffer, room in
          guard let context, let buffer else { return blerig_http_end_of_stream }
          return Unmanaged<Exchange>.fromOpaque(context).takeUnretainedValue().fill(buffer, room: room)
        }, Unmanaged.passUnretained(self).toOpaque())
    }
  }

  private func fill(_ buffer: UnsafeMutableRawPointer, room: Int) -> Int {
    guard let stream, !stream.isClosed else { return blerig_http_end_of_stream }
    let bytes = stream.take(upTo: room)
    if bytes.isEmpty {
      suspend()
      stream.wake = { [unowned self] in resume() }
    }
    UnsafeMutableRawBufferPointer(start: buffer, count: room).copyBytes(from: bytes)
    return bytes.count
  }

  private static func values(
    _ kind: MHD_ValueKind, of connection: OpaquePointer, name: (String) -> String = \.self
  ) -> [String: String] {
    var pairs: [(String, String)] = []
    withUnsafeMutablePointer(to: &pairs) { pairs in
      _ = MHD_get_connection_values(
        connection, kind,
        { context, _, name, value in
          let pair = (name.map { String(cString: $0) } ?? "", value.map { String(cString: $0) } ?? "")
          context?.assumingMemoryBound(to: [(String, String)].self).pointee.append(pair)
          return blerig_http_yes
        }, pairs)
    }
    return Dictionary(pairs.map { (name($0), $1) }) { "\($0),\($1)" }
  }
}
