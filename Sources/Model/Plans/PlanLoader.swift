import Basics
import Records
import YAML

/// Reads plans with their includes, and lays the user's settings over them.
package struct PlanLoader {
  /// Files whose `vars` and `app` override those of every plan.
  package var overlays: [String] = []
  /// `name=value`, overriding all files.
  package var settings: [String] = []
  /// Gives a file's text, or records why not.
  package var read: (String, Problems) -> String? = Node.text(ofFile:problems:)

  /// Off where the settings are also for plans that are not being read.
  package var refusesUnknownSettings = true

  private static let includeLimit = 64

  package init() {}

  /// The plans mean nothing unless `problems` has no error afterwards.
  package func load(_ paths: [String], problems: Problems) -> [Plan] {
    let assigned = assignments(problems)
    var plans: [Plan] = []
    var known: Set<String> = []
    var overlaid: [Node.Entry] = []
    var events: (own: Set<String>, overlaid: [Node.Entry]) = ([], [])
    var isWhole = true
    for path in paths {
      var files: [SourceFile] = []
      guard var root = document(path, kind: .plan, chain: [], files: &files, problems: problems) else {
        isWhole = false
        continue
      }
      known.formUnion(root["vars"]?.entries?.map(\.key) ?? [])
      events.own.formUnion(root["app"]?["events"]?.entries?.map(\.key) ?? [])
      for path in overlays {
        guard let overlay = document(path, kind: .settings, chain: [], files: &files, problems: problems)
        else { continue }
        _ = Field(overlay, name: "a --with file", problems: problems).table(["vars", "app"])
        overlaid += overlay["vars"]?.entries ?? []
        events.overlaid += overlay["app"]?["events"]?.entries ?? []
        root = root.merged(with: overlay.keeping(["vars", "app"]))
      }
      let reader = PlanReader(root, assigned: assigned, problems: problems)
      if var plan = reader.plan() {
        plan.files = files
        if plans.contains(where: { $0.name == plan.name }) {
          problems.error(
            "another plan of this run is also named \(plan.name.quoted)",
            at: root["plan"]?.location ?? root.location)
        }
        plans.append(plan)
      }
      known.formUnion(reader.variables.mentioned)
    }
    guard isWhole, refusesUnknownSettings else { return plans }
    func unknown(_ name: String) -> String {
      "no plan has a variable \(name.quoted)\(name.suggestion(from: known.sorted()))"
    }
    for entry in assigned where !known.contains(entry.key) {
      problems.error(unknown(entry.key), at: entry.location)
    }
    for entry in overlaid where !known.contains(entry.key) {
      problems.warn(unknown(entry.key), at: entry.location)
    }
    let used = events.own.union(plans.flatMap(\.scenarios).flatMap(\.probes).compactMap(\.probe.event?.name))
    for entry in events.overlaid where !used.contains(entry.key) {
      problems.warn(
        "no plan uses an event \(entry.key.quoted)\(entry.key.suggestion(from: events.own.sorted()))",
        at: entry.location)
    }
    return plans
  }

  private func assignments(_ problems: Problems) -> [Node.Entry] {
    settings.compactMap { setting in
      let parts = setting.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map(
        String.init)
      let place = Location(file: "--set \(parts[0].prefix { $0 != "/" })")
      guard parts.count == 2, !parts[0].isEmpty else {
        problems.error("write it as --set NAME=VALUE", at: place)
        return nil
      }
      let value =
        parts[1].hasPrefix("[")
        ? Node(parsing: parts[1], file: place.file, problems: problems)
        : Node(parts[1].isEmpty ? .null : .text(parts[1].replacing("$", with: "$$")), at: place)
      return Node.Entry(key: parts[0], location: place, value: value)
    }
  }

  /// A file's mapping, laid over those that it includes.
  private func document(
    _ path: String, kind: SourceFile.Kind, chain: [String], files: inout [SourceFile], problems: Problems
  ) -> Node? {
    guard let text = read(path, problems) else { return nil }
    files.append(SourceFile(kind: kind, path: path, text: text))
    let own = Node(parsing: text, file: path, problems: problems)
    guard let entries = own.entries else {
      return Field(own, name: "", problems: problems).refuse(
        "a plan must be a mapping, with keys such as 'plan' and 'scenarios'")
    }
    var root = Node(.map([]), at: own.location)
    let chain = chain + [Files.absolute(path)]
    for field in own["include"].map({ Field($0, name: "include", problems: problems).oneOrMany() }) ?? [] {
      guard let included = field.path() else { return nil }
      if chain.contains(Files.absolute(included)) {
        return field.refuse("\(included.quoted) includes itself")
      }
      if files.count >= Self.includeLimit {
        return field.refuse("a plan may include at most \(Self.includeLimit) files")
      }
      guard let node = document(included, kind: .included, chain: chain, files: &files, problems: problems)
      else {
        return files.last?.path == included ? nil : field.refuse("cannot include \(included.quoted)")
      }
      root = root.merged(with: node)
    }
    return root.merged(with: Node(.map(entries.filter { $0.key != "include" }), at: own.location))
  }
}

extension Node {
  /// `vars`, `app`, its `events`, `roles` and `scenarios` merge by key. Anything else is replaced whole.
  fileprivate func merged(with over: Node, under parent: String? = nil) -> Node {
    guard var entries, !over.isNull else { return over.isNull ? self : over }
    guard let added = over.entries else { return over }
    var places = Dictionary(entries.enumerated().map { ($1.key, $0) }) { first, _ in first }
    for var entry in added {
      guard let index = places[entry.key] else {
        places[entry.key] = entries.count
        entries.append(entry)
        continue
      }
      if parent == nil || (parent == "app" && entry.key == "events") {
        entry.value = entries[index].value.merged(with: entry.value, under: entry.key)
      }
      entries[index] = entry
    }
    return Node(
      .map(entries), at: parent == nil && added.contains { $0.key == "plan" } ? over.location : location)
  }

  func keeping(_ keys: [String]) -> Node {
    Node(.map((entries ?? []).filter { keys.contains($0.key) }), at: location)
  }
}
