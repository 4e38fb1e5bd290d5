import Basics
import EventLoop

/// A failure that WebDriverAgent has reported.
struct WDAError: Error, Equatable, CustomStringConvertible {
  /// WebDriver's name for it, such as `no such alert`.
  let kind: String
  let message: String

  /// The session or the element has gone, so starting the recipe again is likely to help.
  var isStale: Bool { ["invalid session id", "stale element reference"].contains(kind) }
  var description: String {
    "WebDriverAgent answered \(kind.quoted): \(String(message.prefix(200)).printable)"
  }
}

/// Requests to one WebDriverAgent, which curl carries.
@Loop final class WDAClient {
  private let url: String
  private var session: String?
  /// WebDriverAgent learns of the lock only when that changes. A new one takes any phone to be unlocked.
  var knowsLock: Bool

  init(url: String, isNew: Bool) { (self.url, knowsLock) = (url, !isNew) }

  /// The `value` of a reply.
  nonisolated static func value(ofReply text: String) throws -> JSON {
    guard let reply = try? JSON(parsing: text), reply.members?.contains(where: { $0.key == "value" }) == true
    else { throw RigFault("the answer \(text.trimmed.quoted) is not WebDriverAgent's") }
    guard let kind = reply["value"]["error"].string else { return reply["value"] }
    throw WDAError(kind: kind, message: reply["value"]["message"].string ?? "")
  }

  /// A route that needs no session. It is a POST if it has a body.
  @discardableResult
  func request(_ path: String, _ body: JSON? = nil) async throws -> JSON {
    try Self.value(ofReply: await send(body == nil ? "GET" : "POST", path, body))
  }

  /// A route under `/session/ID`. A session is opened if there is none.
  @discardableResult
  func inSession(_ path: String, _ body: JSON? = nil) async throws -> JSON {
    let id = try await openSession()
    do {
      return try await request("/session/\(id)\(path)", body)
    } catch let error as WDAError where error.kind == "invalid session id" {
      session = nil
      throw error
    }
  }

  func isAnswering() async throws -> Bool {
    do {
      _ = try Self.value(ofReply: await send("GET", "/status", nil, timeout: .seconds(5)))
      return true
    } catch {
      try Task.checkCancellation()
      return false
    }
  }

  func endSession() async {
    guard let id = session.take() else { return }
    _ = try? await send("DELETE", "/session/\(id)", nil, timeout: .seconds(5))
  }

  /// Ends the server, and with it the test that the runner is.
  func shutDown() async { _ = try? await send("GET", "/wda/shutdown", nil, timeout: .seconds(5)) }

  /// It names no app, because the end of a session terminates the app that it names.
  private func openSession() async throws -> String {
    if let session { return session }
    let reply = try await request("/session", ["capabilities": ["alwaysMatch": [:]]])
    guard let id = reply["sessionId"].string, id.isPlainIdentifier else {
      throw RigFault("WebDriverAgent gave no session")
    }
    session = id
    return id
  }

  private func send(_ method: String, _ path: String, _ body: JSON?, timeout: TimeSpan = .seconds(60))
    async throws -> String
  {
    // A proxy or a .curlrc of the user's is meant for the internet, and not for a phone on the bench.
    let options = ["--disable", "--noproxy", "*", "--globoff", "--silent", "--show-error"]
    let sending = body == nil ? [] : ["--header", "Content-Type: application/json", "--data-binary", "@-"]
    let limit = ["--max-time", "\(Int(timeout.seconds))"]
    let curl = Program(["curl"] + options + limit + sending + ["--request", method, "--url", url + path])
    let result = try await curl.run(timeout: timeout + .seconds(5), input: Bytes((body?.text ?? "").utf8))
    guard result.status == 0 else {
      throw RigFault("WebDriverAgent does not answer: \(result.errors.trimmed.printable)")
    }
    return result.output
  }
}
