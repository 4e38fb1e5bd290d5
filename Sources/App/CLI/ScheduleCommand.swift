import Basics
import EventLoop
import Lab
import Runner

extension Command {
  private static let timerOptions = [
    Option("at", "HH:MM", help: "When to start, on the host's clock"),
    Option("days", "DAYS", help: "Only on these days, as in Mon..Fri or Sat,Sun"),
    Option("name", "NAME", help: "The schedule's name (default: nightly)"),
    Option("system", help: "Use the system's timers, not the user's"),
    Option("print", help: "Print the units, and install nothing"),
    Option("cron", help: "Print a line for crontab, and install nothing"),
  ]

  static let schedule = Command(
    name: "schedule",
    usage:
      "add PLAN... --rig RIG --at HH:MM [OPTIONS]\n       blerig schedule list\n       blerig schedule remove NAME [--system]",
    summary: "Run plans every night, on a systemd timer or from cron", options: timerOptions + runOptions,
    examples: [
      "blerig schedule add testplans/smoke.yaml --rig rigs/simulated.yaml --at 22:00 --until 07:00 --print",
      "blerig schedule list", "blerig schedule remove nightly",
    ]
  ) { arguments in
    let actions = ["add", "list", "remove"]
    switch arguments.positionals.first {
    case "add": try addSchedule(arguments)
    case "list": try listSchedules(arguments)
    case "remove":
      let name = try arguments.value("name") ?? arguments.positionals(["remove", "NAME"])[1]
      let systemd = try Systemd(isSystem: arguments.has("system"))
      try Loop.run(.real) { try await systemd.remove(name) }
      Console.errors.say("Removed the schedule \(name.quoted).")
    case let other:
      throw InputError("unknown action \((other ?? "").quoted)\((other ?? "").suggestion(from: actions))")
    }
    return .success
  }

  private static func addSchedule(_ arguments: Arguments) throws {
    let plans = Array(arguments.positionals.dropFirst())
    let options = runOptions.flatMap { option in
      arguments.values(option.name).map {
        option.value == nil ? "--\(option.name)" : "--\(option.name)=\($0)"
      }
    }
    let line = ["run", "--scheduled"] + options + ["--"] + plans
    // A mistake is better found now than in the night.
    _ = try RunSession(CommandLineTool.parse(line).arguments)
    var environment: Facts = ["PATH": environmentVariable("PATH")]
    for name in ["LG_COORDINATOR", "BLERIG_LOCKS", "XDG_STATE_HOME"] {
      environment[name] = environmentVariable(name)
    }
    let schedule = try Schedule(
      name: arguments.value("name") ?? "nightly", at: TimeOfDay(parsing: arguments.required("at")),
      days: arguments.value("days"),
      command: [Installation.program] + line, folder: Files.absolute("."), environment: environment)
    if arguments.has("cron") { return try Console.output.write(schedule.cronLine) }
    let systemd = try Systemd(isSystem: arguments.has("system"))
    if arguments.has("print") {
      return try Console.output.write(
        systemd.files(of: schedule).map { "# \($0.path.printable)\n\($0.text)" }.joined(separator: "\n"))
    }
    try Loop.run(.real) { try await systemd.add(schedule) }
    Console.errors.say("Scheduled \(schedule.name.quoted), in \(systemd.folder.printable).")
    if !systemd.isSystem {
      Console.errors.say("For it to run while you are logged out: loginctl enable-linger")
    }
  }

  private static func listSchedules(_ arguments: Arguments) throws {
    _ = try arguments.positionals(["list"])
    let rows = (arguments.has("system") ? [true] : [false, true]).compactMap { try? Systemd(isSystem: $0) }
      .flatMap { systemd in
        systemd.entries.map { [$0.name, systemd.isSystem ? "system" : "user", $0.calendar, $0.command] }
      }
    if rows.isEmpty { return Console.errors.say("Nothing is scheduled.") }
    try Console.output.write(aligned([["NAME", "TIMER", "WHEN", "COMMAND"]] + rows))
  }
}
