import Basics
import Plans
import Records
import YAML

/// Sorts every value in a run's files and settings into those that are known to be harmless, and secrets.
///
/// A variable's value is judged by each place in which the variable is used. So `--set service=FFF0` is a UUID,
/// and `--set pin=4821` is not. It needs only YAML, so it also serves for files that no longer load as plans.
struct UserValues: Sendable {
  /// Whether a value is written where it is used, or comes from a variable in a file, or from `--set`.
  private enum Source: Hashable, Sendable {
    case written, variable, setting
  }

  private struct Visit: Hashable, Sendable {
    let path: [String]
    let use: ValueUse
  }

  /// The texts to look for wherever they may have spread.
  private(set) var secrets: Set<String> = []
  /// What `from-env` names.
  private(set) var environmentNames: Set<String> = []

  private var declared: [String: [(node: Node, source: Source)]] = [:]
  /// The paths of the files that are just as they came with blerig.
  private let shipped: Set<String>
  private var visits: Set<Visit> = []
  /// Used as a name somewhere; written as a key or as prose; harmless in its own place.
  private var (names, words, fitting): (Set<String>, Set<String>, Set<String>) = ([], [], [])
  private var (doubtful, keys): (Set<String>, Set<String>) = ([], [])

  init(files: [SourceFile], settings: [String]) {
    shipped = Set(files.filter { ShippedFiles.hasFile(withText: $0.text) }.map(\.path))
    var documents: [Node] = []
    for file in files {
      let document = Node(parsing: file.text, file: file.path, problems: Problems())
      if document.entries == nil { doubtful.formUnion(file.text.randomParts) }
      documents.append(document)
    }
    for document in documents { declare(in: document) }
    for (name, value) in settings.map(Self.parts) { declared[name, default: []].append((value, .setting)) }
    for document in documents { sort(document, as: .unknown, from: .written, depth: 0) }
    let used = Set(visits.filter { $0.path.count == 1 }.map { $0.path[0] })
    for name in declared.keys.sorted() where !used.contains(name) { follow([name], as: .unknown, depth: 0) }

    secrets = keys.union(doubtful.filter { !isVouchedFor($0) })
    secrets.formUnion(
      secrets.flatMap(\.randomParts).filter { !isVouchedFor($0) && !ShippedFiles.hasWord($0) })
  }

  func isHarmless(_ text: String) -> Bool {
    !secrets.contains(text)
      && (names.contains(text) || words.contains(text) || fitting.contains(text) || text.isPlainlyHarmless)
  }

  /// `setting` is `NAME=VALUE`.
  func isHarmless(setting: String) -> Bool {
    func check(_ node: Node) -> Bool {
      if case .spoiled = node.value { return false }
      return node.text.map { isHarmless($0) }
        ?? (node.items ?? node.entries?.map(\.value) ?? []).allSatisfy(check)
    }
    return check(Self.parts(of: setting).value)
  }

  private func isVouchedFor(_ text: String) -> Bool {
    names.contains(text) || (words.contains(text) && text.randomParts.isEmpty)
  }

  private static func parts(of setting: String) -> (name: String, value: Node) {
    let name = setting.prefix { $0 != "=" }
    let text = String(setting[name.endIndex...].dropFirst())
    let list = text.hasPrefix("[") ? Node(parsing: text, file: "", problems: Problems()) : nil
    let plain = Node(.text(text), at: Location(file: "")).readingFromEnvSetting
    return (String(name), list?.items == nil ? plain : list ?? plain)
  }

  private mutating func declare(in document: Node) {
    let platforms = document["platforms"]?.entries?.map(\.value) ?? []
    let rows =
      (document["scenarios"]?.entries?.map(\.value) ?? []) + [document["defaults"]].compactMap(\.self)
    for entry in ([document] + platforms).flatMap({ $0["vars"]?.entries ?? [] }) {
      declared[entry.key, default: []].append((entry.value, .variable))
    }
    for axis in rows.flatMap({ $0["matrix"]?.entries ?? [] }) {
      for value in axis.value.items ?? [axis.value] {
        declared[axis.key, default: []].append((value, .variable))
      }
    }
  }

  private mutating func sort(
    _ node: Node, as use: ValueUse, from source: Source, depth: Int, isApp: Bool = false
  ) {
    if let name = node.environmentName {
      environmentNames.insert(name)
      fitting.formUnion(["from-env", name])
    } else if let text = node.text {
      sort(text, as: use, from: source, depth: depth, isShipped: shipped.contains(node.location.file))
    } else if let items = node.items {
      for (index, item) in items.enumerated() {
        sort(item, as: use != .command ? use : index == 0 ? .prose : .argument, from: source, depth: depth)
      }
    } else {
      for entry in node.entries ?? [] {
        words.insert(entry.key)
        let isSection = source == .written && use == .unknown
        if isSection, entry.key == "vars" {
          words.formUnion(entry.value.entries?.map(\.key) ?? [])
          continue
        }
        let inner: ValueUse =
          isApp && entry.key == "id"
          ? .name : isSection && entry.key == "matrix" ? .each(.prose) : use.inside(at: entry.key)
        sort(entry.value, as: inner, from: source, depth: depth, isApp: isSection && entry.key == "app")
      }
    }
  }

  private mutating func sort(
    _ text: String, as use: ValueUse, from source: Source, depth: Int, isShipped: Bool
  ) {
    let (pieces, variables) = source == .setting ? ([text], []) : split(text)
    let isWhole = variables.count == 1 && pieces.allSatisfy(\.isEmpty)
    for path in variables { follow(path, as: isWhole ? use : use.ofPart, depth: depth + 1) }
    let found = pieces.map(\.trimmed).filter { variables.isEmpty || $0.count > 3 }
    switch use {
    case .name, .each(.name):
      names.insert(text)
      words.formUnion(text.split(separator: ".").map(String.init))
    case .prose where isShownAsProse(text, from: source), .command where isShownAsProse(text, from: source):
      words.insert(text)
    case .partOfName where text.randomParts.isEmpty && (source != .setting || !text.allSatisfy(\.isNumber)):
      words.insert(text)
    case .key:
      // Such as `key: stored`, in a `match`.
      let isWord = text.allSatisfy(\.isLetter) && ShippedFiles.hasWord(text) && source != .setting
      if isWord || found.isEmpty { fitting.insert(text) } else { keys.formUnion(found) }
    default:
      let unfit = found.filter { !isShipped && !Self.fits($0, as: use, from: source) }
      if unfit.isEmpty { fitting.insert(text) } else { doubtful.formUnion(unfit + [text]) }
    }
  }

  private func isShownAsProse(_ text: String, from source: Source) -> Bool {
    source == .written || (source == .variable && text.randomParts.isEmpty)
  }

  private static func fits(_ text: String, as use: ValueUse, from source: Source) -> Bool {
    if text.isPlainlyHarmless { return true }
    let isShippedWord = source != .setting && ShippedFiles.hasWord(text)
    // An API token can look like a UUID, and a password like an everyday word.
    if use == .argument { return text.isOption || (isShippedWord && !text.allSatisfy(\.isLetter)) }
    let isTwoBytes = source == .written && text.count <= 4 && text.allSatisfy(\.isHexDigit)
    return text.isUUID || isShippedWord || isTwoBytes
  }

  /// `path` is a variable's name, and the keys after it.
  private mutating func follow(_ path: [String], as use: ValueUse, depth: Int) {
    guard depth < 16, visits.insert(Visit(path: path, use: use)).inserted else { return }
    for (node, source) in declared[path[0]] ?? [] {
      // In `$role.connected`, what follows the dot is no key.
      let inner = path.dropFirst().reduce(node) { $0[$1] ?? $0 }
      sort(inner, as: use, from: source, depth: depth)
    }
  }

  /// `Bearer $token` gives the pieces `Bearer ` and an empty one, and the variable `token`.
  private func split(_ text: String) -> (pieces: [String], variables: [[String]]) {
    var (pieces, variables): ([String], [[String]]) = ([""], [])
    var rest = text[...]
    while let dollar = rest.firstIndex(of: "$") {
      pieces[pieces.count - 1] += rest[..<dollar]
      rest = rest[dollar...].dropFirst()
      let isBraced = rest.first == "{"
      let written = rest.dropFirst(isBraced ? 1 : 0).prefix(200).prefix {
        $0.isLetter || $0.isNumber || "_-.".contains($0)
      }
      var name = written.prefix { $0 != "." }
      while declared[String(name)] == nil, let dash = name.lastIndex(of: "-") { name = name[..<dash] }
      guard let values = declared[String(name)] else {
        pieces[pieces.count - 1] += "$"
        if rest.first == "$" { rest.removeFirst() }
        continue
      }
      let hasKeys = written[name.endIndex...].first == "." && values.contains { $0.node.entries != nil }
      let reference = hasKeys ? written : name
      variables.append(reference.split(separator: ".").map(String.init))
      rest = rest[reference.endIndex...].dropFirst(isBraced ? 1 : 0)
      pieces.append("")
    }
    pieces[pieces.count - 1] += rest
    return (pieces, variables)
  }
}
