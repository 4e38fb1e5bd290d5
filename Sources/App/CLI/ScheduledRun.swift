import Basics
import EventLoop
import Records
import Reports
import Rigs
import Store

/// What follows a run that nobody watches: its reports are written, and `on-finish` is told, even
/// if the run could not start.
struct ScheduledRun {
  private static let hookTimeout = TimeSpan.minutes(5)

  private let results: String
  private let rigName: String
  private let hook: Program?

  init(_ arguments: Arguments, rig given: Rig? = nil) {
    let rig = given ?? arguments.value("rig").flatMap { try? Rig.load($0) }
    results = arguments.resultsFolder
    rigName = rig?.name ?? arguments.value("rig") ?? ""
    hook = arguments.value("on-finish").map { Program([$0]) } ?? rig?.onFinish
  }

  func perform(_ session: () throws -> RunSession) throws -> ExitStatus {
    let status: ExitStatus
    let summary: JSON
    do {
      let outcome = try session().perform()
      guard let record = outcome.record else { return outcome.status }
      status = outcome.status
      let earlier = try Store(folder: results, create: false).results(
        before: record, of: record.cells.map(\.key))
      summary = FinishSummary.json(
        of: record, earlier: earlier, reports: writeReports(of: record), status: Int(status.code))
    } catch {
      _ = runFinishCommand(
        FinishSummary.json(rig: rigName, error: "\(error)", status: Int(ExitStatus(of: error).code)))
      throw error
    }
    return runFinishCommand(summary) || status != .success ? status : .undecided
  }

  /// Gives the paths of those that could be written.
  private func writeReports(of run: RunRecord) -> Facts {
    var paths: Facts = [:]
    for (format, ending) in [("html", "html"), ("json", "json"), ("junit", "xml"), ("markdown", "md")] {
      let path = Files.rooted("\(results)/reports/run-\(run.id).\(ending)")
      do {
        _ = try CommandLineTool.run([
          "report", String(run.id), "--results=\(results)", "--format=\(format)", "--output=\(path)",
        ])
        paths[format] = path
      } catch {
        Console.errors.say("warning: \(error)")
      }
    }
    return paths
  }

  /// False if the command failed.
  private func runFinishCommand(_ summary: JSON) -> Bool {
    guard let hook else { return true }
    do {
      let input = Bytes((summary.text + "\n").utf8)
      let (result, _) = try Loop.run(.real) {
        try await Signals.cancelling { try await hook.output(timeout: Self.hookTimeout, input: input) }
      }
      try Console.errors.write(result.get())
      return true
    } catch {
      Console.errors.say("blerig: on-finish: \(error)")
      return false
    }
  }
}
