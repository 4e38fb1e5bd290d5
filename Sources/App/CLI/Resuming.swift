import Basics
import Lab
import Records
import Reports
import Store

extension RunSession {
  /// What may differ from the first time, since it changes no trial.
  private static let freeOptions = [
    "resume", "results", "unattended", "wait", "until", "scheduled", "on-finish",
  ]

  static func resume(_ name: String, _ given: Arguments) throws -> ExitStatus {
    guard given.positionals.isEmpty, given.names.allSatisfy(freeOptions.contains) else {
      throw InputError(
        "--resume takes the plans, rig and seed from the stored run; it goes only with --results, --unattended, --wait, --until and --scheduled"
      )
    }
    let store = try Store(folder: given.resultsFolder, create: false)
    let stored = try store.load(name)
    switch stored.status {
    case .running: throw Busy("run \(stored.id) is still running; 'blerig status' shows how far it is")
    case .finished:
      Console.errors.say("Run \(stored.id) has finished already.")
      try Console.output.write(
        TextReport.render(stored, color: Console.output.usesColor, width: Console.output.columns))
      return ExitStatus(of: stored)
    case .interrupted: break
    }
    guard try store.judgements(of: stored.id).count == 1 else {
      throw InputError("run \(stored.id) has been judged again since it stopped, so it cannot be resumed")
    }
    let input = try StoredInput(stored)
    let arguments = input.arguments.replacing(freeOptions, from: given, keeping: ["unattended", "until"])
    func session() throws -> RunSession {
      var session = try RunSession(input.planInput(), arguments)
      session.options.seed = stored.seed
      session.resumed = stored
      return session
    }
    return given.has("scheduled")
      ? try ScheduledRun(arguments, rig: try? session().rig).perform(session) : try session().perform().status
  }
}
