import Basics
import PhoneLogs
import Planning
import Plans
import Records
import Rigs
import Runner
import YAML

/// The plans, the rig and the part of the matrix that a request names, read and checked.
package struct PlanInput: Sendable {
  package let plans: [Plan]
  /// The same plans for the app of `--reference`, on each platform under test.
  private(set) var references: [Platform: [Plan]] = [:]
  package let rig: Rig?
  package private(set) var selection = Selection()
  package let warnings: [Problem]

  /// Throws the errors of all the files at once. `read` gives a file's text.
  package init(
    _ request: RunRequest, read: @escaping (String, Problems) -> String? = Node.text(ofFile:problems:)
  ) throws {
    guard !request.plans.isEmpty else { throw InputError("PLAN is needed") }
    let problems = Problems()
    rig = request.rig.flatMap { Rig.load($0, problems: problems, read: read) }
    let named = rig?.phones(named: request.phones) ?? request.phones
    let tested = rig?.phones.filter { named.isEmpty || named.contains($0.spec.name) } ?? []
    var loader = PlanLoader()
    loader.scope = PlanScope(request, platforms: tested.map { $0.details?.platform ?? $0.spec.platform })
    loader.appFiles = request.appFiles
    loader.settings = request.settings
    loader.read = read
    // Beside a plan of the user's own, a shipped plan's variable may still be a slip for one of theirs.
    loader.variablesOfOtherPlans = { plans in
      let areShipped = plans.flatMap(\.files).allSatisfy {
        $0.kind != .plan || ShippedFiles.hasFile(withText: $0.text)
      }
      return areShipped ? ShippedFiles.variables : []
    }
    plans = loader.load(request.plans, problems: problems)
    try problems.throwIfErrors()
    warnings = problems.warnings
    selection.filter = request.filter
    selection.phones = named
    selection.partners = rig?.phones(named: request.partners) ?? request.partners
    selection.pools = rig?.pools ?? [:]
    if let rig { selection.addPartners(for: plans, on: rig) }
    selection.trials = request.trials
    selection.shard = request.shard
    for bay in rig?.bays ?? [] {
      for phone in bay.phones { selection.bays[phone] = bay.name }
    }
    try selection.check(plans: plans, phones: rig?.phones.map(\.spec.name))
    guard let file = request.reference else { return }
    for platform in Platform.allCases where loader.scope.platforms?.contains(platform) != false {
      references[platform] = try plans.map { try loader.reference(file, for: $0, on: platform) }
    }
  }

  /// A cell is stored under its matrix values.
  func refuseInMatrix(_ environment: EnvironmentValues) throws(InputError) {
    guard !environment.values.isEmpty else { return }
    for scenario in plans.flatMap({ plan in Platform.allCases.flatMap { plan.on($0).scenarios } })
    where scenario.matrix.contains(where: { environment.concealed($0.value) != $0.value }) {
      throw InputError(
        "\(scenario.location): a matrix value names its cell, so it cannot come from the environment")
    }
  }

  /// Each file that was read, by a path that holds from any folder.
  var files: [SourceFile] {
    let all = plans + Platform.allCases.flatMap { references[$0] ?? [] }
    return (all.flatMap(\.files) + (rig.map { [$0.file] } ?? [])).map {
      SourceFile(kind: $0.kind, path: Files.rooted($0.path), text: $0.text)
    }.uniqued
  }
}

extension PlanScope {
  /// `platforms` has an item for each phone under test, which is nil where its platform is not known.
  init(_ request: RunRequest, platforms: [Platform?]) {
    let known = platforms.isEmpty || platforms.contains(nil) ? nil : Set(platforms.compactMap(\.self))
    self.init(request.filter, platforms: known)
    allowsExtraTrials = request.kind != .trigger
  }
}

extension RunRequest {
  /// With paths that hold from any folder, as `PlanInput.files` has them.
  var rooted: RunRequest {
    var request = self
    request.plans = plans.map(Files.rooted)
    request.appFiles = appFiles.map(Files.rooted)
    request.installs = installs.map(Files.rooted)
    request.reference = reference.map(Files.rooted)
    request.rig = rig.map(Files.rooted)
    return request
  }
}
