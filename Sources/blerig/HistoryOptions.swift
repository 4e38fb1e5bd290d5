import Basics
import Records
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
