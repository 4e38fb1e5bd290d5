import Basics

/// An HTTP request, with its path and query decoded.
struct Request: Sendable {
  var method: String
  var path: String
  var query: [String: String] = [:]
  /// By their names in lower case. The values of a repeated header are joined by commas.
  var headers: [String: String] = [:]
  var cookies: [String: String] = [:]
  var body = Bytes()

  /// A whole number in the query, or `standard` if it is not there.
  func integer(_ name: String, in range: ClosedRange<Int>, standard: Int) throws(Refusal) -> Int {
    guard let text = query[name] else { return standard }
    guard let number = Int(text), range.contains(number) else {
      throw Refusal(
        400,
        "'\(name)' takes a whole number from \(range.lowerBound) to \(range.upperBound), not \(text.quoted)")
    }
    return number
  }
}

/// Why a request is not carried out, with the HTTP status that says so.
struct Refusal: Error, Equatable {
  let status: Int
  let reason: String

  init(_ status: Int, _ reason: String) { (self.status, self.reason) = (status, reason) }

  static let bodyTooLarge = Refusal(413, "a request's body may have at most \(Limits.bodyBytes) bytes")

  static func overloaded(_ reason: String) -> Refusal { Refusal(503, "\(reason); try again in a moment") }
}
