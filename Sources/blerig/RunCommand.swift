import Basics
import Runner

extension Command {
  private static let runningOptions = [
    Option("seed", "N", help: "Seed for rests, waits and rotated values (default: a new one)"),
    Option("unattended", help: "Skip cells that need an operator, as when there is no terminal"),
    Option.results,
  ]

  static let run = Command(
    name: "run", usage: "PLAN... --rig RIG [OPTIONS]",
    summary: "Run plans on a rig, store the verdicts and print the matrix",
    options: [.rig] + PlanInput.selectionOptions + PlanInput.planOptions + runningOptions + [
      Option("together", help: "Run advertise-only scenarios on all phones at once")
    ],
    examples: [
      "blerig run testplans/smoke.yaml --rig rigs/simulated.yaml",
      "blerig run testplans/smoke.yaml --rig rigs/simulated.yaml --only detect --trials 30 --seed 7",
    ]
  ) { arguments in
    let input = try PlanInput(arguments, plans: arguments.positionals, rig: arguments.required("rig"))
    return try RunSession(input, arguments).perform()
  }

  static let trigger = Command(
    name: "trigger", usage: "PLAN SCENARIO --rig RIG [OPTIONS]",
    summary: "Run one trial of a scenario now, with its timeline live",
    options: [.rig, PlanInput.phoneOption] + PlanInput.planOptions + runningOptions,
    examples: ["blerig trigger testplans/smoke.yaml reconnect --rig rigs/simulated.yaml"]
  ) { arguments in
    let words = try arguments.positionals(["PLAN", "SCENARIO"])
    var input = try PlanInput(arguments, plans: [words[0]], rig: arguments.required("rig"), only: [words[1]])
    input.selection.trials = 1
    var session = try RunSession(input, arguments)
    session.showsTimeline = true
    return try session.perform()
  }
}
