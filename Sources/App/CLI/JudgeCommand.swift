import Basics
import PhoneLogs
import Records
import Reports
import Runner
import Store
import YAML

extension Command {
  static let judge = Command(
    name: "judge", usage: "[RUN] [PLAN...] [OPTIONS]",
    summary: "Judge a stored run again, from a pulled log or with changed expectations",
    options: [
      Option(
        "log", "PHONE=FILE", repeats: true, help: "Take the app's events from a log pulled off this phone"),
      Option(
        "zone", "OFFSET", help: "The zone of log times that have none, as in +01:00 (default: the host's)"),
    ] + PlanInput.planOptions + [.results],
    examples: [
      "blerig judge last --log pixel-8=pulled.log",
      "blerig judge 7 testplans/smoke.yaml --set detect-limit=5s",
    ]
  ) { arguments in
    let store = try Store(folder: arguments.resultsFolder, create: false)
    var changed = arguments.positionals
    let namesRun = changed.first.map { Int($0) != nil || !Files.exists($0) || $0 == "last" } == true
    var run = try store.load(namesRun ? changed.removeFirst() : "last")
    guard run.status != .running else { throw InputError("run \(run.id) is still running") }
    let plans = try StoredInput(run).plans(replacedBy: changed, adding: arguments)
    var judgement = try Rejudgement(run, plans: plans) { [id = run.id] in
      try store.attempts(run: id, cell: $0, judgement: $1)
    }

    let zone = try arguments.value("zone").map(LogZone.init(parsing:)) ?? .host
    var phones: Set<String> = []
    for given in arguments.values("log") {
      let parts = given.split(separator: "=", maxSplits: 1).map(String.init)
      guard parts.count == 2 else { throw InputError("write it as --log PHONE=FILE, not \(given.quoted)") }
      guard phones.insert(parts[0]).inserted else { throw InputError("--log names \(parts[0].quoted) twice") }
      for warning in try judgement.read(log: parts[1], of: parts[0], zone: zone) {
        Console.errors.say("warning: \(warning.printable)")
      }
    }
    for warning in judgement.warnings { Console.errors.say("warning: \(warning.printable)") }

    run.cells = judgement.cells
    let note = "blerig " + arguments.line.joined(separator: " ")
    let number = try store.addJudgement(
      run: run.id, cells: run.cells, attempts: judgement.changedAttempts, note: note)
    Console.errors.say("Stored as judgement \(number) of run \(run.id); the earlier ones are kept.")
    run = try store.load(String(run.id))
    try Console.output.write(
      TextReport.render(run, color: Console.output.usesColor, width: Console.output.columns))
    return ExitStatus(of: run)
  }
}
