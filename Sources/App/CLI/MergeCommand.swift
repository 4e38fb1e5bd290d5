import Basics
import Store

extension Command {
  static let merge = Command(
    name: "merge", usage: "FOLDER... [--results DIR] [--format FORMAT] [--output FILE]",
    summary: "Copy the runs of other results folders into one, and report them as one matrix",
    options: [
      Option("results", "DIR", help: "The folder to merge into (default: results)"),
      Option("format", "FORMAT", help: "The matrix's format, as for report"),
      Option("output", "FILE", help: "Write the matrix here, not to standard output"),
    ],
    examples: ["blerig merge shard-1 shard-2 shard-3 --output matrix.html"]
  ) { arguments in
    let folders = try arguments.positionals(["FOLDER"], optional: .max)
    if let same = folders.first(where: { Files.absolute($0) == Files.absolute(arguments.resultsFolder) }) {
      throw InputError("\(same.quoted) is the folder to merge into; name another with --results")
    }
    let sources = try folders.map { try Store(folder: $0, create: false) }
    let store = try Store(folder: arguments.resultsFolder, create: true)
    var ids: Set<Int> = []
    for source in sources {
      let merged = try store.merge(from: source)
      ids.formUnion(merged.compactMap(\.id))
      let counts = [
        (Store.Merged.Outcome.added, "added"), (.updated, "updated"), (.unchanged, "here already"),
        (.running, "still running, and left"),
        (.diverged, "changed both here and there, and left"),
      ]
      .map { outcome, words in (merged.count { $0.outcome == outcome }, words) }.filter { $0.0 > 0 }
      Console.errors.say(
        "\(source.folder.printable): "
          + (counts.isEmpty ? "no runs" : counts.map { "\($0.counted("run")) \($1)" }.joined(separator: ", "))
      )
    }
    let real = try store.ids(isSimulated: false).filter(ids.contains)
    if !real.isEmpty, real.count < ids.count {
      Console.errors.say("The simulated runs were merged too, but are left out of the matrix.")
    }
    guard !ids.isEmpty else { throw InputError("there is no finished or interrupted run to merge") }
    let options = ["format", "output"].flatMap { name in arguments.values(name).map { "--\(name)=\($0)" } }
    return try CommandLineTool.run(
      ["report", "--results=\(store.folder)"] + options
        + (real.isEmpty ? Array(ids) : real).sorted().map(String.init))
  }
}
