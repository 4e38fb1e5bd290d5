import Basics

/// An HTTP response.
struct Reply: Sendable {
  enum Body: Sendable {
    case text(String)
    /// An open file, which is closed when it has been sent.
    case file(descriptor: Int32, size: Int)
    case events(EventStream)
  }

  static let policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
    + "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

  var status: Int
  var body: Body
  var headers: Facts = [
    "Content-Security-Policy": Self.policy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
  ]

  init(_ body: Body, type: String, status: Int = 200) {
    (self.body, self.status) = (body, status)
    headers["Content-Type"] = type
  }

  static func json(text: String, status: Int = 200) -> Reply {
    Reply(.text(text), type: "application/json", status: status)
  }

  static func json(_ json: JSON, status: Int = 200) -> Reply { .json(text: json.text + "\n", status: status) }

  static func html(_ text: String, status: Int = 200) -> Reply {
    Reply(.text(text), type: "text/html; charset=utf-8", status: status)
  }

  /// A `Refusal` has its own status. Any other error is the server's.
  static func failure(_ error: any Error) -> Reply {
    let refusal = error as? Refusal ?? Refusal(500, "\(error)")
    var reply = json(["error": .string(refusal.reason)], status: refusal.status)
    if refusal.status == 401 { reply.headers["WWW-Authenticate"] = "Bearer" }
    if refusal.status == 503 { reply.headers["Retry-After"] = "1" }
    return reply
  }

  /// The browser saves it under this name, and does not show it. Unusual characters become `_`.
  func saved(as name: String) -> Reply {
    let plain = name.map { $0.isASCII && ($0.isLetter || $0.isNumber || ".-".contains($0)) ? $0 : "_" }
    var reply = self
    reply.headers["Content-Disposition"] = "attachment; filename=\"\(String(plain))\""
    return reply
  }
}
