import Basics
import Records
import Reports
import Store

// What the commands that read stored runs have in common.

extension Option {
  static let since = Option("since", "AGE", help: "Only runs begun in this time, such as 7d or 12h")
  static let rigName = Option("rig", "NAME", help: "Only runs on the rig of this name")
  static let simulated = Option(
    "simulated", help: "Take simulated runs (default: real ones, if there are any)")
  static let judgement = Option(
    "judgement", "N", help: "An earlier judgement; 1 is the run's own (default: the newest)")
  static let textOrJSON = Option("format", "FORMAT", help: "text (the default) or json")
}

extension Arguments {
  func format(among formats: [String]) throws(InputError) -> String? {
    guard let format = value("format") else { return nil }
    guard formats.contains(format) else {
      throw InputError("unknown format \(format.quoted)\(format.suggestion(from: formats))")
    }
    return format
  }

  func wantsJSON() throws(InputError) -> Bool { try format(among: ["text", "json"]) == "json" }
  func since() throws(InputError) -> UnixTime? { try span("since").map { UnixTime.host - $0 } }
  func judgement() throws(InputError) -> Int? { try integer("judgement", in: 1...1_000_000) }

  /// The runs that `--since`, `--rig` and `--simulated` choose, newest first: real or simulated, never both.
  func chosenRuns(in store: Store) throws -> [Int] {
    for isSimulated in has("simulated") ? [true] : [false, true] {
      let ids = try store.ids(since: since(), rig: value("rig"), isSimulated: isSimulated)
      if !ids.isEmpty { return ids }
    }
    throw InputError("no run in \(resultsFolder.quoted) fits these options; 'blerig runs' lists them all")
  }
}

extension Store {
  func timelines(judgement: Int?) -> TimelineSource {
    {
      try self.timeline(
        run: $0.run.id, cell: $0.position, trial: $1, attempt: $2, judgement: judgement, limit: $3)
    }
  }

  /// Says which judgement a report shows, if the run has more than its own.
  func remarks(on run: RunRecord, judgement: Int?) throws -> [String] {
    let all = try judgements(of: run.id)
    guard all.count > 1, let shown = all.last(where: { $0.number == judgement ?? $0.number }) else {
      return []
    }
    let origin =
      shown.number == 1 ? "the run's own" : "made \(shown.made.formatted("%Y-%m-%d %H:%M", local: true))"
    return [
      "This is judgement \(shown.number) of \(all.count) of run \(run.id), \(origin)"
        + (shown.note.isEmpty ? "." : ": \(shown.note)")
    ]
  }
}

/// The cells that a scenario's name, `--plan`, `--phone` and `--where` choose.
struct CellChoice {
  static let options = [
    Option("phone", "NAME", repeats: true, help: "Only this phone"),
    Option("plan", "NAME", help: "Only this plan"),
    Option("where", "NAME=VALUE", repeats: true, help: "Only cells with this matrix value"),
  ]

  /// Each has the words that would do, and reads a cell's own.
  private var conditions: [(noun: String, words: [String], read: (CellKey) -> [String])]

  init(scenario: String?, _ arguments: Arguments) {
    conditions = [
      ("plan", arguments.values("plan"), { [$0.plan] }),
      ("scenario", scenario.map { [$0] } ?? [], { [$0.scenario] }),
      ("phone", arguments.values("phone"), { [$0.phone] }),
    ]
    for value in arguments.values("where") {
      conditions.append(("matrix value", [value], { $0.matrix.map { "\($0.name)=\($0.value)" } }))
    }
    conditions.removeAll(where: \.words.isEmpty)
  }

  var isEverything: Bool { conditions.isEmpty }

  func contains(_ key: CellKey) -> Bool {
    conditions.allSatisfy { $0.read(key).contains(where: $0.words.contains) }
  }

  /// Throws if a word names none of `keys`, which are those of `place`.
  func check(against keys: some Sequence<CellKey>, of place: String) throws(InputError) {
    var keys = Array(keys)
    for (noun, words, read) in conditions {
      let known = Set(keys.flatMap(read)).sorted()
      if let word = words.first(where: { !known.contains($0) }) {
        throw InputError("there is no \(noun) \(word.quoted) in \(place)\(word.suggestion(from: known))")
      }
      keys.removeAll { !read($0).contains(where: words.contains) }
    }
  }
}
