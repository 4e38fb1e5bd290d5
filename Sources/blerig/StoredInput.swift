import Basics
import Plans
import Records
import YAML

/// The command line and the files of a stored run, read again as they were then.
struct StoredInput {
  let arguments: Arguments
  private let run: RunRecord

  init(_ run: RunRecord) throws {
    self.run = run
    arguments = try Main.parse(run.arguments).arguments
  }

  private var planPaths: [String] { run.files.filter { $0.kind == .plan }.map(\.path) }

  /// The run's plans, with any that have the name of one in `paths` taken from there instead.
  func plans(replacedBy paths: [String], adding extra: Arguments) throws -> [Plan] {
    let problems = Problems()
    var loader = PlanLoader()
    loader.overlays = arguments.values("with") + extra.values("with")
    loader.settings = arguments.values("set") + extra.values("set")
    let fresh = Set(extra.values("with"))
    loader.read = { path, problems in
      fresh.contains(path) ? Node.text(ofFile: path, problems: problems) : read(path, problems)
    }
    let stored = loader.load(planPaths, problems: problems)
    try problems.throwIfErrors()

    let kept = Set(arguments.values("with")).subtracting(fresh)
    loader.read = { path, problems in
      kept.contains(path) ? read(path, problems) : Node.text(ofFile: path, problems: problems)
    }
    loader.refusesUnknownSettings = false
    let changed = loader.load(paths, problems: problems)
    try problems.throwIfErrors()
    if let stranger = changed.first(where: { plan in !stored.contains { $0.name == plan.name } }) {
      throw InputError(
        "run \(run.id) has no plan \(stranger.name.quoted)\(stranger.name.suggestion(from: stored.map(\.name)))"
      )
    }
    return stored.map { plan in changed.first { $0.name == plan.name } ?? plan }
  }

  private func read(_ path: String, _ problems: Problems) -> String? {
    run.files.first { $0.path == path }?.text ?? Node.text(ofFile: path, problems: problems)
  }
}
