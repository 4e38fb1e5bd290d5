import Basics
import Glibc

/// The secret that every request must show.
struct Token: Sendable {
  let text: String

  static func random() -> Token { Token(text: (0..<24).map { _ in UInt8.random(in: 0 ... .max) }.hex) }

  /// Reads the file. If there is none, it is made with a new token, for its owner's eyes only.
  static func load(_ path: String) throws -> Token {
    do {
      if !Files.exists(path) { try Files.write(Bytes((random().text + "\n").utf8), to: path, mode: 0o600) }
      let text = String(decoding: try Files.read(path, limit: 1024), as: UTF8.self).trimmed
      // These need no quoting in a header or a cookie.
      guard !text.isEmpty,
        text.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || "-._~+/=".contains($0)) })
      else {
        throw InputError(
          "\(path.printable) must hold one token, of letters, digits and -._~+/=; remove the file to get a new one"
        )
      }
      return Token(text: text)
    } catch let error as SystemError { throw InputError("\(error)") }
  }

  static func isReadableByAll(_ path: String) -> Bool {
    var status = stat()
    return stat(path, &status) == 0 && status.st_mode & S_IROTH != 0
  }

  /// Takes the same time wherever the first wrong character is.
  func matches(_ offered: String?) -> Bool {
    guard let offered, offered.utf8.count == text.utf8.count else { return false }
    return zip(offered.utf8, text.utf8).reduce(0) { $0 | ($1.0 ^ $1.1) } == 0
  }
}
