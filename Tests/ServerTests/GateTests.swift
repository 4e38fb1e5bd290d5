import Basics
import Testing

@testable import Server

private let secret = "0123456789abcdef"
private let bearer = ["authorization": "Bearer \(secret)"]

private func screen(
  _ headers: [String: String], listen: String = "127.0.0.1:8470", path: String = "/api/v1/status",
  query: [String: String] = [:], cookie: String? = nil
) throws -> Reply? {
  let gate = Gate(
    token: Token(text: secret), address: try ListenAddress(parsing: listen),
    publicURLs: [try PublicURL(parsing: "https://Lab.example.org:443/")], hostName: "bench", cookieName: "c",
    signInPage: "<style nonce=NONCE>")
  var request = Request(method: "GET", path: path, query: query)
  request.headers = headers.merging(["host": "127.0.0.1:8470"]) { given, _ in given }
  request.cookies["c"] = cookie
  return gate.screen(request)
}

@Suite struct GateTests {
  @Test(arguments: [
    "", "Bearer", "Bearer ", "Bearer 0123456789abcde", "Bearer \(secret)0", "Basic \(secret)", secret,
  ])
  func refusesAllButTheToken(authorization: String) throws {
    #expect(try screen(["authorization": authorization])?.status == 401)
  }

  @Test func takesTheTokenFromTheHeaderOrTheCookie() throws {
    #expect(try screen(bearer) == nil)
    #expect(try screen([:], cookie: secret) == nil)
    #expect(try screen(["authorization": "Basic of-a-proxy"], cookie: secret) == nil)
    #expect(try screen([:], cookie: "")?.status == 401)
    #expect(try screen(["authorization": "Bearer wrong"], cookie: secret)?.status == 401)
    #expect(try screen([:], query: ["token": secret])?.status == 401)
  }

  @Test func tradesTheLinkForACookie() throws {
    let local = try #require(try screen([:], path: "/", query: ["token": secret]))
    #expect(local.status == 303 && local.headers["Location"] == "/")
    #expect(local.headers["Set-Cookie"]?.hasSuffix("; HttpOnly; SameSite=Lax") == true)
    let proxied = try screen(["host": "lab.example.org"], path: "/", query: ["token": secret])
    #expect(proxied?.headers["Set-Cookie"]?.hasSuffix("; Secure") == true)
    let wrong = try screen([:], path: "/", query: ["token": "wrong"])
    #expect(wrong?.status == 401 && wrong?.headers["Set-Cookie"] == nil)
  }

  @Test(arguments: [
    ("localhost:9000", "127.0.0.1:8470", true), ("[::1]:8470", "127.0.0.1:8470", true),
    ("LAB.example.org", "127.0.0.1:8470", true), ("bench:8470", "0.0.0.0:8470", true),
    ("192.0.2.7:8470", "0.0.0.0:8470", true), ("192.0.2.7:8470", "192.0.2.7:8470", true),
    ("bench:8470", "127.0.0.1:8470", false), ("192.0.2.7:8470", "127.0.0.1:8470", false),
    ("other.example:8470", "0.0.0.0:8470", false), ("127.0.0.1.example:8470", "127.0.0.1:8470", false),
    ("localhost.example", "127.0.0.1:8470", false), ("localhost:80@other.example", "127.0.0.1:8470", false),
    ("localhost,other.example", "127.0.0.1:8470", false), ("", "127.0.0.1:8470", false),
  ])
  func answersOnlyToItsOwnNames(host: String, listen: String, isOwn: Bool) throws {
    let headers = bearer.merging(["host": host]) { $1 }
    #expect(try screen(headers, listen: listen)?.status == (isOwn ? nil : 403))
  }

  @Test(arguments: [
    ("http://127.0.0.1:8470", true), ("https://lab.example.org", true), ("http://lab.example.org", false),
    ("http://127.0.0.1:8471", false), ("http://localhost:8470", false), ("null", false), ("", false),
    ("https://lab.example.org.example", false),
  ])
  func takesRequestsOnlyFromItsOwnPage(origin: String, isOwn: Bool) throws {
    #expect(try screen(["origin": origin], cookie: secret)?.status == (isOwn ? nil : 403))
  }

  @Test(arguments: ["8470", "127.0.0.1", "bench:8470", "127.0.0.1:65536", "::1:8470", ":8470"])
  func refusesABadAddress(text: String) {
    #expect(throws: InputError.self) { try ListenAddress(parsing: text) }
  }

  @Test(arguments: ["lab.example.org", "ftp://lab", "https://lab/blerig", "https://", "https://a b"])
  func refusesABadPublicURL(text: String) {
    #expect(throws: InputError.self) { try PublicURL(parsing: text) }
  }
}
