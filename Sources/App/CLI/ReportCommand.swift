import Basics
import Records
import Reports
import Store

extension Command {
  static let report = Command(
    name: "report", usage: "[RUN]... [--format FORMAT] [--output FILE]",
    summary: "Write a run's matrix, or the newest result of each cell in several runs",
    options: [
      Option(
        "format", "FORMAT", help: "text, markdown, html, csv, json or junit (default: by --output, else text)"
      ),
      Option("output", "FILE", help: "Write here, not to standard output"), .judgement,
      Option("since", "AGE", help: "Gather the runs begun in this time, such as 7d"),
      Option("rig", "NAME", help: "With --since: only runs on the rig of this name"),
      Option("simulated", help: "With --since: take simulated runs (default: real ones, if there are any)"),
      .results,
    ],
    examples: [
      "blerig report", "blerig report 7 --format markdown", "blerig report --output report.html",
      "blerig report --since 7d --output week.html",
    ]
  ) { arguments in
    let output = arguments.value("output").flatMap { $0 == "-" ? nil : $0 }
    let endings: KeyValuePairs = [
      "text": ".txt", "markdown": ".md", "html": ".html", "csv": ".csv", "json": ".json", "junit": ".xml",
    ]
    let format =
      try arguments.format(among: endings.map(\.key)) ?? endings.first { output?.hasSuffix($1) == true }?.key
    let store = try Store(folder: arguments.resultsFolder, create: false)
    if let output, Files.absolute(output).hasPrefix(Files.absolute(store.path)) {
      throw InputError("--output \(output.quoted) would overwrite the results themselves")
    }
    let matrix = try gather(arguments, from: store)
    let console = output == nil ? Console.output : nil
    let text =
      switch format {
      case "markdown": MarkdownReport.render(matrix)
      case "html": try HTMLReport.render(matrix, timelines: store.timelines(judgement: arguments.judgement()))
      case "csv": CSVReport.render(matrix)
      case "json": JSONReport.render(matrix)
      case "junit": JUnitReport.render(matrix)
      default: TextReport.render(matrix, color: console?.usesColor ?? false, width: console?.columns)
      }
    guard let output else {
      try Console.output.write(text)
      return .success
    }
    try Files.makeFolder(Files.folder(of: output))
    try Files.write(Bytes(text.utf8), to: output)
    Console.errors.say("Wrote \(Files.absolute(output).printable)")
    return .success
  }
}

/// The chosen runs' cells, each held against its last result before.
private func gather(_ arguments: Arguments, from store: Store) throws -> ResultMatrix {
  var names = arguments.positionals
  if arguments.has("since") {
    guard names.isEmpty else { throw InputError("give runs or --since, not both") }
    names = try arguments.chosenRuns(in: store).map(String.init)
  } else if let option = ["rig", "simulated"].first(where: arguments.has) {
    throw InputError("--\(option) goes with --since")
  }
  let judgement = try arguments.judgement()
  guard judgement == nil || names.count <= 1 else { throw InputError("--judgement goes with one run") }

  var matrix = ResultMatrix(try store.load(names.first ?? "last", judgement: judgement))
  for name in names.dropFirst() { try matrix.add(store.load(name)) }
  var earlier: [ResultMatrix.Entry] = []
  for run in matrix.runs {
    matrix.remarks += try store.remarks(on: run, judgement: judgement)
    let keys = matrix.entries.filter { $0.run.id == run.id && $0.cell.attempts > 0 }.map(\.cell.key)
    earlier += try store.results(before: run, of: keys).flatMap { ResultMatrix($0).entries }
  }
  if !earlier.isEmpty { matrix.changes = Comparison(before: earlier, after: matrix.entries) }
  return matrix
}
