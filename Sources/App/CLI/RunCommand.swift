import Basics
import Runner

extension Command {
  private static let sharedOptions = [
    Option("seed", "N", help: "Seed for rests, waits and rotated values (default: a new one)"),
    Option("unattended", help: "Skip cells that need an operator, as when there is no terminal"),
    Option("wait", help: "If the rig is busy, queue for it"),
    Option.results,
  ]

  /// What `schedule add` passes on to `run`.
  static let runOptions =
    [.rig] + PlanInput.selectionOptions + PlanInput.planOptions + sharedOptions + [
      Option("together", help: "Run advertise-only scenarios on all phones at once"),
      Option(
        "until", "HH:MM", help: "Start no cell that might not end by then; those run least recently go first"),
      Option("on-finish", "PROGRAM", help: "With --scheduled: run this, not the rig's on-finish"),
    ]

  static let run = Command(
    name: "run", usage: "PLAN... --rig RIG [OPTIONS]\n       blerig run --resume RUN",
    summary: "Run plans on a rig, store the verdicts and print the matrix",
    options: runOptions + [
      Option("resume", "RUN", help: "Go on with an interrupted run, with its stored plans, rig and seed"),
      Option("scheduled", help: "Be unattended, wait for the rig, write reports, then run on-finish"),
    ],
    examples: [
      "blerig run testplans/smoke.yaml --rig rigs/simulated.yaml",
      "blerig run testplans/smoke.yaml --rig rigs/simulated.yaml --only detect --trials 30 --seed 7",
      "blerig run --resume last",
    ]
  ) { arguments in
    if let run = arguments.value("resume") { return try RunSession.resume(run, arguments) }
    guard arguments.has("scheduled") else {
      if arguments.has("on-finish") { throw InputError("--on-finish goes with --scheduled") }
      return try RunSession(arguments).perform().status
    }
    return try ScheduledRun(arguments).perform { try RunSession(arguments) }
  }

  static let trigger = Command(
    name: "trigger", usage: "PLAN SCENARIO --rig RIG [OPTIONS]",
    summary: "Run one trial of a scenario now, with its timeline live",
    options: [.rig, PlanInput.phoneOption] + PlanInput.planOptions + sharedOptions,
    examples: ["blerig trigger testplans/smoke.yaml reconnect --rig rigs/simulated.yaml --phone ios-18.2"]
  ) { arguments in
    let words = try arguments.positionals(["PLAN", "SCENARIO"])
    var input = try PlanInput(arguments, plans: [words[0]], rig: arguments.required("rig"), only: [words[1]])
    input.selection.trials = 1
    var session = try RunSession(input, arguments)
    session.showsTimeline = true
    return try session.perform().status
  }
}
