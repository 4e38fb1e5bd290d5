import Basics
import Plans
import Records
import Rigs
import Runner
import YAML

/// The plans, the rig and the part of the matrix that a command line names.
struct PlanInput {
  static let planOptions = [
    Option("set", "NAME=VALUE", repeats: true, help: "Override a variable of the plans"),
    Option("with", "FILE", repeats: true, help: "Override the plans' vars and app from a file"),
  ]
  static let phoneOption = Option("phone", "NAME", repeats: true, help: "Test only this phone")
  static let selectionOptions = [
    Option("only", "SCENARIO", repeats: true, help: "Take only this scenario, and its controls"),
    Option("tag", "TAG", repeats: true, help: "Take only scenarios with this tag"),
    phoneOption,
    Option("trials", "N", help: "Use N trials a cell, whatever the plan says"),
    Option("shard", "I/N", help: "Take the Ith of N parts of about equal duration"),
  ]

  let plans: [Plan]
  let rig: Rig?
  var selection = Selection()
  let warnings: [Problem]

  /// Throws the errors of all the files at once. `read` gives a file's text.
  init(
    _ arguments: Arguments, plans paths: [String], rig rigPath: String?, overlays: [String]? = nil,
    only: [String]? = nil,
    read: @escaping (String, Problems) -> String? = Node.text(ofFile:problems:)
  ) throws {
    guard !paths.isEmpty else { throw InputError("PLAN is needed") }
    let problems = Problems()
    var loader = PlanLoader()
    loader.overlays = overlays ?? arguments.values("with")
    loader.settings = arguments.values("set")
    loader.read = read
    plans = loader.load(paths, problems: problems)
    rig = rigPath.flatMap { Rig.load($0, problems: problems, read: read) }
    try problems.throwIfErrors()
    warnings = problems.warnings
    selection.scenarios = only ?? arguments.values("only")
    selection.tags = arguments.values("tag")
    selection.phones = arguments.values("phone")
    selection.trials = try arguments.integer("trials", in: 1...Scenario.trialLimit)
    selection.shard = try arguments.value("shard").map(Shard.init(parsing:))
    try selection.check(plans: plans, phones: rig?.phones.map(\.spec.name))
  }

  /// Each file that was read, by a path that holds from any folder.
  var files: [SourceFile] {
    (plans.flatMap(\.files) + (rig.map { [$0.file] } ?? [])).reduce(into: []) { files, file in
      let rooted = SourceFile(kind: file.kind, path: Files.rooted(file.path), text: file.text)
      if !files.contains(rooted) { files.append(rooted) }
    }
  }
}
