import Basics

/// Decides, from its headers alone, whether a request gets any further.
///
/// The token keeps strangers out. The other two checks keep a foreign web page from using the browser of
/// somebody who has the token. `Host` must name this server, which defeats a page whose own name has been
/// pointed at this address. `Origin` must be this server's page, if it is given at all.
struct Gate: Sendable {
  let token: Token
  let address: ListenAddress
  let publicURLs: [PublicURL]
  let hostName: String
  /// A browser shares cookies between the ports of a host, so two tunnelled labs need two names.
  let cookieName: String
  /// The page that asks for the token. `NONCE` in it stands for what lets its style apply.
  let signInPage: String

  /// Nil if the request may go on.
  func screen(_ request: Request) -> Reply? {
    let authority = request.headers["host"]?.lowercased() ?? ""
    let host = ListenAddress.split(authority)?.host ?? ""
    guard isOwn(host) || publicURLs.contains(where: { $0.host == host }) else {
      return .failure(
        Refusal(
          403, "this server does not answer to the name \(authority.quoted); --public-url allows a name"))
    }
    if let origin = request.headers["origin"]?.lowercased(),
      !(isOwn(host) && origin == "http://\(authority)"), !publicURLs.contains(where: { $0.origin == origin })
    {
      return .failure(
        Refusal(403, "requests from pages of \(origin.quoted) are refused; --public-url allows an address"))
    }

    let isPage = request.method == "GET" && request.path == "/"
    if isPage, let offered = request.query["token"] {
      guard token.matches(offered) else { return signIn }
      let isSecure =
        request.headers["x-forwarded-proto"] == "https"
        || publicURLs.contains { $0.host == host && $0.isSecure }
      return welcome(isSecure: isSecure)
    }
    if hasToken(request) { return nil }
    return isPage ? signIn : .failure(Refusal(401, "the token is missing or wrong"))
  }

  /// Any port will do, since an SSH tunnel has one of its own.
  private func isOwn(_ host: String) -> Bool {
    if ListenAddress.isLoopback(host) || host == address.host { return true }
    guard !address.isLoopback else { return false }
    return host == hostName.lowercased() || (address.isWildcard && ListenAddress.bytes(of: host) != nil)
  }

  private func hasToken(_ request: Request) -> Bool {
    let words = request.headers["authorization"]?.split(separator: " ", maxSplits: 1) ?? []
    // A proxy's own password may come in this header, beside the cookie.
    guard words.first?.lowercased() == "bearer" else { return token.matches(request.cookies[cookieName]) }
    return token.matches(words.dropFirst().first?.trimmed)
  }

  /// Trades the link's token for a cookie, and takes it out of the address bar.
  private func welcome(isSecure: Bool) -> Reply {
    var reply = Reply.html("", status: 303)
    reply.headers["Location"] = "/"
    reply.headers["Set-Cookie"] =
      "\(cookieName)=\(token.text); Path=/; Max-Age=\(30 * 86_400); HttpOnly; SameSite=Lax"
      + (isSecure ? "; Secure" : "")
    return reply
  }

  private var signIn: Reply {
    let nonce = Token.random().text
    var reply = Reply.html(signInPage.replacing("NONCE", with: nonce), status: 401)
    reply.headers["WWW-Authenticate"] = "Bearer"
    reply.headers["Content-Security-Policy"] =
      "default-src 'none'; style-src 'nonce-\(nonce)'; img-src data:; base-uri 'none'; form-action 'self'; "
      + "frame-ancestors 'none'"
    return reply
  }
}
