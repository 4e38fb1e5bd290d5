import Basics
import Plans
import Records
import YAML

/// The command line and the files of a stored run, read again as they were then.
struct StoredInput {
  let arguments: Arguments
  private let isTrigger: Bool
  private let run: RunRecord

  init(_ run: RunRecord) throws {
    self.run = run
    let parsed = try Main.parse(run.arguments)
    (arguments, isTrigger) = (parsed.arguments, parsed.command.name == Command.trigger.name)
  }

  func planInput() throws -> PlanInput {
    var input = try PlanInput(
      arguments, plans: paths(.plan), rig: paths(.rig).first, overlays: paths(.settings),
      only: isTrigger ? Array(arguments.positionals.dropFirst()) : nil, read: read)
    if isTrigger { input.selection.trials = 1 }
    return input
  }

  /// The run's plans under more settings, with any that has the name of one in `changed` read from there.
  func plans(replacedBy changed: [String], adding extra: Arguments) throws -> [Plan] {
    let problems = Problems()
    let fresh = extra.values("with")
    var loader = PlanLoader()
    loader.overlays = paths(.settings) + fresh
    loader.settings = arguments.values("set") + extra.values("set")
    loader.refusesUnknownSettings = changed.isEmpty
    loader.read = { fresh.contains($0) ? Node.text(ofFile: $0, problems: $1) : read($0, $1) }
    let stored = loader.load(paths(.plan), problems: problems)
    try problems.throwIfErrors()

    let kept = paths(.settings).filter { !fresh.contains($0) }
    loader.refusesUnknownSettings = changed.count == stored.count
    loader.read = { kept.contains($0) ? read($0, $1) : Node.text(ofFile: $0, problems: $1) }
    let replacements = loader.load(changed, problems: problems)
    try problems.throwIfErrors()
    if let stranger = replacements.first(where: { plan in !stored.contains { $0.name == plan.name } }) {
      throw InputError(
        "run \(run.id) has no plan \(stranger.name.quoted)\(stranger.name.suggestion(from: stored.map(\.name)))"
      )
    }
    return stored.map { plan in replacements.first { $0.name == plan.name } ?? plan }
  }

  private func paths(_ kind: SourceFile.Kind) -> [String] { run.files.filter { $0.kind == kind }.map(\.path) }

  private func read(_ path: String, _ problems: Problems) -> String? {
    run.files.first { $0.path == Files.rooted(path) }?.text ?? Node.text(ofFile: path, problems: problems)
  }
}
