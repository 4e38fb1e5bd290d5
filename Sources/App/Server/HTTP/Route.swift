import Basics
import EventLoop

/// A method and a path, in which each `*` stands for one part that is handed to `respond`.
struct Route: Sendable {
  let method: String
  let path: String
  let respond: @Loop (Request, [String]) async throws -> Reply

  init(_ method: String, _ path: String, respond: @escaping @Loop (Request, [String]) async throws -> Reply) {
    (self.method, self.path, self.respond) = (method, path, respond)
  }

  /// Nil if the path is not this route's.
  func parts(of requested: String) -> [String]? {
    let (own, given) = (Self.split(path), Self.split(requested))
    guard own.count == given.count, zip(own, given).allSatisfy({ $0 == "*" ? !$1.isEmpty : $0 == $1 }) else {
      return nil
    }
    return zip(own, given).filter { $0.0 == "*" }.map(\.1)
  }

  private static func split(_ path: String) -> [String] {
    path.utf8.split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false).map {
      String(decoding: $0, as: UTF8.self)
    }
  }
}

extension [Route] {
  @Loop func respond(to request: Request) async -> Reply {
    let fitting = compactMap { route in route.parts(of: request.path).map { (route: route, parts: $0) } }
    guard !fitting.isEmpty else {
      return .failure(Refusal(404, "there is nothing at \(request.path.quoted)"))
    }
    let method = request.method == "HEAD" ? "GET" : request.method
    guard let (route, parts) = fitting.first(where: { $0.route.method == method }) else {
      let allowed = fitting.map(\.route.method).joined(separator: ", ")
      var reply = Reply.failure(Refusal(405, "\(request.path.quoted) takes only \(allowed)"))
      reply.headers["Allow"] = allowed
      return reply
    }
    do { return try await route.respond(request, parts) } catch { return .failure(error) }
  }
}
