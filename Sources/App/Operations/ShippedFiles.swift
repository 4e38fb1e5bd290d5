import Basics
import Glibc
import YAML

/// The plans and rigs that came with this blerig.
package enum ShippedFiles {
  /// Holds `testplans`, `rigs`, `schemas` and `web`: under the installation's prefix, or else the checkout that built it.
  package static var folder: String? {
    let bin = Files.folder(of: Files.absolute("/proc/self/exe"))
    return ["\(bin)/../share/blerig", "\(bin)/../../..", "\(bin)/../../../.."].first {
      Files.exists("\($0)/testplans/smoke.yaml")
    }.map(Files.absolute)
  }

  /// Everybody can read these files, so a word of theirs is no secret.
  static func hasWord(_ word: String) -> Bool {
    !word.isEmpty && !word.utf8.contains { $0 == 0 || $0 == 10 } && strstr(wordLines, "\n\(word)\n") != nil
  }

  static func hasFile(withText text: String) -> Bool { files.contains(Bytes(text.utf8)) }

  static let comments = Set(
    lines.map { $0.drop { $0 != UInt8(ascii: "#") } }.map { String(decoding: $0, as: UTF8.self) })

  static let variables = Set(
    files.map { Node(parsing: String(decoding: $0, as: UTF8.self), file: "", problems: Problems()) }
      .flatMap { $0["vars"]?.entries?.map(\.key) ?? [] })

  /// A C string with a word on each line. A set of them would take 3 ms of every launch to build.
  private static let wordLines: [CChar] = {
    var forms = (0...UInt8.max).map(CChar.init(bitPattern:))
    for separator in " ,[]{}'\"".utf8 { forms[Int(separator)] = 10 }
    return [10] + files.flatMap { $0.map { forms[Int($0)] } + [10] } + [0]
  }()
  private static let lines = files.flatMap { $0.split(separator: 10) }
  private static let files: [Bytes] = {
    func read(_ path: String) -> [Bytes] {
      path.hasSuffix(".yaml")
        ? [(try? Files.read(path, limit: 1 << 20)) ?? []]
        : Files.names(in: path).flatMap { read("\(path)/\($0)") }
    }
    return folder.map { read("\($0)/testplans") + read("\($0)/rigs") } ?? []
  }()
}
