import Basics
import Lab
import Store

extension Command {
  static let prune = Command(
    name: "prune", usage: "[--older-than AGE] [--max-size SIZE] [--dry-run]",
    summary: "Free space: captures and logs go first, then timelines; verdicts and samples stay",
    options: [
      Option("older-than", "AGE", help: "Remove the captures and logs of runs older than this, such as 30d"),
      Option("timelines", help: "With --older-than: remove those runs' timelines too"),
      Option(
        "max-size", "SIZE", help: "Remove the oldest until the folder is no larger than this, such as 20GB"),
      Option("dry-run", help: "Say what would go, and remove nothing"), .results,
    ],
    examples: ["blerig prune --older-than 30d --dry-run", "blerig prune --max-size 20GB"]
  ) { arguments in
    _ = try arguments.positionals([])
    let (age, limit) = (
      try arguments.span("older-than"), try arguments.value("max-size").map(ByteSize.init(parsing:))
    )
    guard age != nil || limit != nil else {
      throw InputError("say what to prune, with --older-than or --max-size")
    }
    let isDry = arguments.has("dry-run")
    let store = try Store(folder: arguments.resultsFolder, create: false)
    let (now, before) = (UnixTime.host, store.size)
    var size = before
    for clutter in try store.clutter(now: now) {
      let isOld =
        age.map { now - clutter.started > $0 } == true
        && (clutter.kind != .timelines || arguments.has("timelines"))
      guard isOld || size > limit?.bytes ?? .max else { continue }
      if !isDry { try store.remove(clutter) }
      size -= clutter.bytes
      let what = clutter.kind == .timelines ? "timelines" : "captures and logs"
      let whose = clutter.run.map { "run \($0)" } ?? "a run that never began"
      try Console.output.write(
        "\(isDry ? "Would remove" : "Removed") the \(what) of \(whose) (\(clutter.started.formatted("%Y-%m-%d", local: true)), \(ByteSize(clutter.bytes)))\n"
      )
    }
    try Console.output.write(
      "\(ByteSize(max(0, before - size))) \(isDry ? "would be freed" : "freed"), leaving \(ByteSize(size)).\n"
    )
    if let limit, size > limit.bytes {
      Console.errors.say(
        "That is still over \(limit): verdicts, samples, reports and running runs are never pruned.")
    }
    return .success
  }
}
