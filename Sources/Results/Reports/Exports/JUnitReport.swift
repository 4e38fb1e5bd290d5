import Basics
import Records

/// A suite for each plan, and a case for each cell.
package enum JUnitReport {
  package static func render(_ matrix: ResultMatrix) -> String {
    let label = matrix.isSimulated ? " (simulated)" : ""
    let suites: [Markup] = matrix.entries.grouped(by: \.cell.key.plan).map { plan, entries in
      let properties =
        [("simulated", "\(matrix.isSimulated)")] + matrix.runs.map { ("run \($0.id)", $0.circumstances) }
        + matrix.phones.map { ("phone \($0.name)", $0.details) }
      return """
          <testsuite name="\(plan + label)" \(totals(entries)) \
        timestamp="\(matrix.newest.started.formatted("%Y-%m-%dT%H:%M:%S", local: false))" hostname="\(matrix.newest.host)">
            <properties>
        \(properties.map { "      <property name=\"\($0)\" value=\"\($1)\"/>\n" as Markup })    </properties>
        \(entries.map { testCase($0, label: label) })  </testsuite>

        """
    }
    let document: Markup = """
      <?xml version="1.0" encoding="UTF-8"?>
      <testsuites name="blerig: \(matrix.title)" \(totals(matrix.entries))>
      \(suites)</testsuites>

      """
    return document.text
  }

  private static func element(for verdict: Verdict) -> String? {
    switch verdict {
    case .fail: "failure"
    case .error, .inconclusive: "error"
    case .known, .skipped: "skipped"
    case .pass, .observed: nil
    }
  }

  private static func totals(_ entries: [ResultMatrix.Entry]) -> Markup {
    func count(_ name: String) -> Int { entries.count { element(for: $0.cell.verdict) == name } }
    return """
      tests="\(entries.count)" failures="\(count("failure"))" errors="\(count("error"))" skipped="\(count("skipped"))"
      """
  }

  private static func testCase(_ entry: ResultMatrix.Entry, label: String) -> Markup {
    let cell = entry.cell
    let verdict = cell.verdict.rawValue
    let result: Markup? = element(for: cell.verdict).map {
      "      <\($0) type=\"\(verdict)\" message=\"\(verdict): \(cell.reason ?? cell.verdict.meaning)\"/>\n"
    }
    var lines = [cell.title?.prose, "\(verdict) in \(entry.run.name), \(entry.run.started.minute)"]
      .compactMap(\.self)
    lines += cell.measures.map {
      "\($0.name): \($0.result ?? "no samples")" + ($0.expectation.map { "; expected \($0)" } ?? "")
    }
    return """
          <testcase classname="\(cell.key.plan).\(cell.key.scenario)" name="\(cell.key.description + label)">
      \(result)      <system-out>\((lines + cell.notes).map { "\($0)\n" as Markup })</system-out>
          </testcase>

      """
  }
}
