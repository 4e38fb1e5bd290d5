import Basics
import Reports

/// The page's own files. They are read once, so that no request's text ever becomes a path.
struct WebFiles: Sendable {
  private static let types = [
    ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
  ]

  let page: String
  let signInPage: String
  /// The OpenAPI description, whole in one file.
  let description: String
  private var assets: [String: Reply] = [:]

  /// `phones` is how many columns the matrix usually has.
  init(folder: String, phones: Int) throws {
    func text(_ name: String) throws -> String {
      String(decoding: try Files.read("\(folder)/\(name)", limit: 1 << 20), as: UTF8.self)
    }
    page = try text("index.html")
    signInPage = try text("sign-in.html").replacing("/* sign-in.css */", with: text("sign-in.css"))
    let report = try text("report.schema.json").replacing("\"#/", with: "\"#/components/schemas/Report/")
    description = try text("openapi.json").replacing(#"{"$ref": "report.schema.json"}"#, with: report)
    for name in Files.names(in: "\(folder)/static") {
      guard let type = Self.types.first(where: { name.hasSuffix($0.key) })?.value else { continue }
      assets[name] = Reply(.text(try text("static/\(name)")), type: type)
    }
    assets["report.css"] = Reply(.text(Fragments.styleSheet(phones: phones)), type: "text/css; charset=utf-8")
  }

  func asset(_ name: String) throws(Refusal) -> Reply {
    guard let reply = assets[name] else { throw Refusal(404, "the page has no file \(name.quoted)") }
    return reply
  }
}
