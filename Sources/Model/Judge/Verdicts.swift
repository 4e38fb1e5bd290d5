import Basics
import Records

extension CellJudge {
  /// The cell with its verdict so far. `wasSeen` says whether the run has seen an event on this
  /// phone anywhere; without that, its absence here may be only a wrong pattern.
  package func judged(wasSeen: (EventName) -> Bool) -> CellRecord {
    var record = cell
    (record.verdict, record.reason) = verdict(wasSeen)
    if record.verdict == .pass {
      record.notes += ruled.compactMap(\.rule.known).map { "The known issue did not show: \(sentence($0))" }
    }
    if isDone, finishedTrials < cell.plannedTrials {
      record.notes.append(
        "Stopped after \(finishedTrials) of \(cell.plannedTrials) trials, since the rest could not change the verdict."
      )
    }
    return record
  }

  private func verdict(_ wasSeen: (EventName) -> Bool) -> (Verdict, String?) {
    let ruled = ruled
    if let broken = ruled.first(where: { $0.rule.known == nil && $0.isBroken }) {
      let unseen = broken.question.event.flatMap { $0.isApp && !wasSeen($0) ? $0 : nil }
      let hint = unseen.map { ", and \($0) was never seen on this phone, so check its pattern" } ?? ""
      return (.fail, sentence(broken.score + hint))
    }
    if let reason = rigTrouble { return (.error, sentence(reason)) }
    if let reason = openDoubt ?? ruled.compactMap({ doubt(about: $0, wasSeen) }).first {
      return (.inconclusive, sentence(reason))
    }
    if let broken = ruled.first(where: \.isBroken), let known = broken.rule.known {
      return (.known, sentence("\(known.trimmed.droppingFullStop) (\(broken.score))"))
    }
    return ruled.isEmpty ? (.observed, observation) : (.pass, nil)
  }

  private var rigTrouble: String? {
    let cause = lastFault.map { ": \($0)" } ?? ""
    if lostTrials > 0 { return "Rig faults left \(lostTrials.counted("trial")) without a sample\(cause)" }
    guard cell.spoiledAttempts >= 3, cell.spoiledAttempts * 5 > cell.attempts else { return nil }
    return "Rig faults spoiled \(cell.spoiledAttempts) of \(cell.attempts) attempts\(cause)"
  }

  private var openDoubt: String? {
    if finishedTrials == 0 { return "No trial was run" }
    if awaitsLog { return "The phone was untethered; pull its log and give it to 'blerig judge'" }
    return questions.first { $0.expectation == .noRuleFits }.map {
      "No rule for \($0.name) has a 'when' that fits this cell"
    }
  }

  private func doubt(about item: Ruled, _ wasSeen: (EventName) -> Bool) -> String? {
    let (rule, tally) = (item.rule, item.tally)
    if item.holds || item.isBroken {
      let restsOnSilence = item.isBroken || rule.isMetBySilence
      guard restsOnSilence, let event = item.question.event, event.isApp || rule.control != nil,
        !wasSeen(event)
      else {
        return nil
      }
      let remedy =
        rule.control.map { "not even in the control \($0)" } ?? "and the rule names no control that shows it"
      return "\(event) was never seen on this phone, \(remedy), so its absence proves nothing"
    }
    if let needed = rule.trialsNeeded, tally.planned < needed {
      return "\(item.question.name) needs \(needed) trials to pass \(rule), and this run has \(tally.planned)"
    }
    if !isDone { return "Only \(finishedTrials) of \(cell.plannedTrials) trials were run" }
    if let why = tally.whyNotReached {
      return "\(item.question.name) was not reached \(tally.notReached) of \(tally.planned) times, as \(why)"
    }
    return "\(item.score), which neither proves nor disproves it"
  }

  private var observation: String {
    let unreached = !tallies.isEmpty && tallies.allSatisfy { $0.met == 0 }
    let why = unreached ? tallies.first?.whyNotReached.map { "Nothing was measured, as \($0)." } : nil
    return why ?? "Measured only; the plan expects nothing here."
  }
}

extension CellJudge.Ruled {
  /// `detect was within 2 s in 7 of 10 samples, and needs 90%`
  fileprivate var score: String {
    let counted = tally.met + tally.broken
    if rule.never, rule.rate == 1 {
      return "\(question.name) was seen in \(tally.broken) of \(counted.counted("sample")), and must never be"
    }
    let need = rule.rate < 1 ? "\((rule.rate * 100).trimmed(places: 3))%" : "all"
    let confidence = rule.confidence.map { " at \(($0 * 100).trimmed(places: 3))% confidence" } ?? ""
    return
      "\(question.name) met '\(rule.demand)' in \(tally.met) of \(counted.counted("sample")), and needs \(need)\(confidence)"
  }
}

private func sentence(_ text: String) -> String { text.droppingFullStop + "." }

extension String {
  fileprivate var droppingFullStop: String { hasSuffix(".") ? String(dropLast()) : self }
}
