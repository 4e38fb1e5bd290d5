import Basics

/// An address by which browsers reach the server through a proxy, such as `https://lab.example.org`.
package struct PublicURL: Equatable, Sendable {
  let host: String
  /// As a browser spells it in the `Origin` header: in lower case, and without the scheme's usual port.
  let origin: String

  var isSecure: Bool { origin.hasPrefix("https:") }

  package init(parsing text: String) throws(InputError) {
    let parts = text.lowercased().split(separator: "/").map(String.init)
    guard parts.count == 2, let usualPort = ["http:": 80, "https:": 443][parts[0]],
      let (host, port) = ListenAddress.split(parts[1]), !host.isEmpty,
      ListenAddress.bytes(of: host) != nil
        || host.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || "-._".contains($0)) })
    else {
      throw InputError(
        "--public-url takes a scheme and a host with no path, such as https://lab.example.org, not \(text.quoted)"
      )
    }
    self.host = host
    origin = "\(parts[0])//\(host)" + (port.flatMap { Int($0) == usualPort ? nil : ":\($0)" } ?? "")
  }
}
