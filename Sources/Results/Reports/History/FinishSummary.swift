import Basics
import Records

/// What a scheduled run's `on-finish` command reads.
package enum FinishSummary {
  /// `earlier` holds each cell's last result before the run, and `reports` the files that were written.
  package static func json(of run: RunRecord, earlier: [RunRecord], reports: Facts, status: Int) -> JSON {
    let matrix = ResultMatrix(run)
    let regressions = Comparison(before: earlier.flatMap { ResultMatrix($0).entries }, after: matrix.entries)
      .regressions
    let counts = Verdict.allCases.compactMap { verdict in
      matrix.counts[verdict].map { (name: verdict.rawValue, count: $0) }
    }
    let headline =
      "Run \(run.id)\(run.request.label.map { " (\($0))" } ?? "") on \(run.rig)\(run.realism.suffix), \(run.status.rawValue): "
      + counts.map { "\($0.count) \($0.name)" }.joined(separator: ", ")
      + "; \(regressions.count.counted("regression"))."
    let lines = regressions.prefix(20).map {
      "\($0.after.cell.key): \($0.descriptions.joined(separator: "; "))"
        + ($0.after.cell.diagnosis.map { ". \($0.text)" } ?? "")
    }
    func describe(_ cell: CellRecord) -> JSON {
      cell.key.json.merging([
        "verdict": .string(cell.verdict.rawValue), "diagnosis": cell.diagnosis?.json ?? .null,
        "reason": JSON(cell.reason),
      ])
    }
    return summary(
      text: ([headline] + lines).joined(separator: "\n"), status: status,
      [
        "run": [
          "id": .integer(run.id), "rig": .string(run.rig), "seed": .integer(run.seed),
          "simulated": .bool(run.isSimulated), "emulated": .bool(run.isEmulated),
          "status": .string(run.status.rawValue), "label": JSON(run.request.label),
        ],
        "verdicts": .object(counts.map { JSON.Member($0.name, .integer($0.count)) }),
        "problems": .array(run.cells.filter(\.verdict.needsAttention).map(describe)),
        "regressions": .array(
          regressions.map { describe($0.after.cell).merging(["changes": JSON($0.descriptions)]) }),
        "reports": JSON(reports),
      ])
  }

  /// For a run that could not start, or could not be stored.
  package static func json(rig: String, error: String, status: Int) -> JSON {
    summary(
      text: "The run on \(rig) did not finish: \(error)", status: status,
      [
        "run": .null, "verdicts": [:], "problems": [], "regressions": [], "reports": [:],
        "error": .string(error),
      ])
  }

  private static func summary(text: String, status: Int, _ rest: JSON) -> JSON {
    (["format": .integer(1), "text": .string(text), "exit-status": .integer(status)] as JSON).merging(rest)
  }
}
