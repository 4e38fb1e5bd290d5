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
    let parsed = try CommandLineTool.parse(run.arguments)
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
    let fresh = extra.values("with")
    let kept = paths(.settings)
    func load(_ plans: [String], isStored: Bool, settings: [String], overlays: [String], isAll: Bool) throws
      -> [Plan]
    {
      var loader = PlanLoader()
      loader.overlays = kept + overlays
      loader.settings = arguments.values("set") + settings
      loader.refusesUnknownSettings = isAll
      loader.read = { path, problems in
        let isOld = !overlays.contains(path) && (isStored || kept.contains(path))
        return isOld ? read(path, problems) : Node.text(ofFile: path, problems: problems)
      }
      let problems = Problems()
      let loaded = loader.load(plans, problems: problems)
      try problems.throwIfErrors()
      return loaded
    }
    let names = try load(paths(.plan), isStored: true, settings: [], overlays: [], isAll: true).map(\.name)
    let replacements = try load(
      changed, isStored: false, settings: extra.values("set"), overlays: fresh,
      isAll: changed.count == names.count)
    if let stranger = replacements.first(where: { !names.contains($0.name) }) {
      throw InputError(
        "run \(run.id) has no plan \(stranger.name.quoted)\(stranger.name.suggestion(from: names))")
    }
    let others = zip(names, paths(.plan)).filter { name, _ in !replacements.contains { $0.name == name } }
      .map(\.1)
    return try replacements
      + load(others, isStored: true, settings: extra.values("set"), overlays: fresh, isAll: changed.isEmpty)
  }

  private func paths(_ kind: SourceFile.Kind) -> [String] { run.files.filter { $0.kind == kind }.map(\.path) }

  private func read(_ path: String, _ problems: Problems) -> String? {
    run.files.first { $0.path == Files.rooted(path) }?.text ?? Node.text(ofFile: path, problems: problems)
  }
}
