import Basics

/// The server-sent events that one client has yet to take.
///
/// A client that falls too far behind loses its stream. Its browser then connects again, and is told the
/// present state. This is Sendable only so that a `Reply` can be: nothing but the loop's thread touches it.
final class EventStream: @unchecked Sendable {
  private(set) var isClosed = false
  /// Called once, when there is something to take or the stream closes.
  var wake: (() -> Void)?
  private var unsent = Bytes()

  /// A comment, which keeps proxies waiting and finds clients that have gone.
  static let heartbeat = Bytes(":\n\n".utf8)

  static func event(_ name: String, _ data: JSON) -> Bytes {
    Bytes("event: \(name)\ndata: \(data.text)\n\n".utf8)
  }

  func send(_ bytes: Bytes) {
    guard !isClosed else { return }
    guard unsent.count <= Limits.unsentEventBytes else { return close() }
    unsent += bytes
    wake.take()?()
  }

  func take(upTo limit: Int) -> Bytes {
    let bytes = Bytes(unsent.prefix(limit))
    unsent.removeFirst(bytes.count)
    return bytes
  }

  func close() {
    (isClosed, unsent) = (true, [])
    wake.take()?()
  }
}
