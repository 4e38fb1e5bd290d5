import Basics
import Records

extension Attempt {
  /// Each measure's samples, in the order of the steps. A rule decides only what survives a fault.
  package func samples(rules: [String: Rule]) -> [(measure: String, sample: Sample)] {
    var samples: [(measure: String, sample: Sample)] = []
    var passes: [String: Int] = [:]
    var blocked: Sample?
    for probe in timeline.probes {
      let rule = rules[probe.name]
      var sample = blocked ?? Sampler(timeline: timeline, probe: probe, rule: rule).sample()
      guard probe.kind != .precondition else {
        if sample.outcome == .missed {
          sample = Sample(trial: trial, outcome: .notReached)
          sample.note = "\(probe.event?.description ?? "its event") did not come within \(probe.length)"
        }
        if sample.outcome != .seen { blocked = sample }
        continue
      }
      passes[probe.name, default: 0] += 1
      (sample.trial, sample.attempt, sample.pass) = (trial, number, passes[probe.name, default: 1])
      if let rule, sample.outcome.isCounted {
        sample.meetsRule = rule.isMet(by: sample)
        sample.isMarginal = rule.isStraddled(by: sample)
      }
      samples.append((probe.name, sample))
    }
    return samples
  }
}

/// Answers one probe from the part of a timeline that no fault has touched.
private struct Sampler {
  let timeline: Timeline
  let probe: Probe
  let rule: Rule?

  private var isApp: Bool { probe.event?.isApp == true }

  func sample() -> Sample {
    guard let stimulus = probe.stimulus else { return invalid() }
    if isApp, timeline.awaitsLog { return invalid("the phone's log has not been read yet") }
    // As a miss it would meet the rule, though the app was never put to the test.
    if !stimulus.hadPeer, rule?.isMetBySilence == true, isSilenceTrusted(until: stimulus.end) {
      return notReached("nobody was connected")
    }
    if stimulus.isHeldOff, isSilenceTrusted(until: stimulus.end + probe.length),
      !timeline.events.contains(where: probe.accepts)
    {
      return notReached(
        "a connection kept the role off the air; disconnect it first, or set 'keep-advertising'")
    }
    switch probe.kind {
    case .precondition, .measure: return timed(from: stimulus)
    case .count: return counted(from: stimulus)
    case .verify: return verified(at: stimulus.end)
    }
  }

  /// An event is genuine up to the first fault. The log has no part in what a dongle saw.
  private func isGenuine(_ event: Event) -> Bool {
    timeline.faults.allSatisfy { event.at <= $0.since || ($0.part == .log && !isApp) }
  }

  /// Silence means something only while the whole rig worked and the phone was seen to be alive.
  private func isSilenceTrusted(until time: TimeSpan) -> Bool { trustedUntil.map { time <= $0 } == true }

  private var trustedUntil: TimeSpan? {
    guard let alive = timeline.awaitsLog ? TimeSpan.longest * 100 : timeline.logCompleteUntil else {
      return nil
    }
    return timeline.faults.map(\.since).reduce(alive, min)
  }

  private var blindedAt: TimeSpan? { timeline.events.lazy.filter(probe.isBlinded).map(\.at).min() }

  private func timed(from stimulus: Stimulus) -> Sample {
    guard stimulus.hadPeer else {
      guard isSilenceTrusted(until: stimulus.end) else { return invalid() }
      return missed(after: probe.length, note: "nobody was connected")
    }
    let first = timeline.events.lazy.filter(probe.accepts).min { $0.at < $1.at }
    if let blindedAt, first.map({ blindedAt < $0.at }) != false { return redacted() }
    if let lost = lostLine(before: first, from: stimulus) { return invalid(lost) }
    if let first, isGenuine(first) {
      var sample = Sample(trial: 0, outcome: .seen)
      sample.time = max(.zero, first.at - stimulus.end)
      sample.bound = first.bound + (stimulus.end - min(stimulus.start, max(first.at, stimulus.opens)))
      return sample
    }
    if isSilenceTrusted(until: stimulus.end + probe.length) { return missed(after: probe.length) }
    // Slow trials meet more faults, so discarding this one would flatter the app.
    if let limit = rule?.within, let trustedUntil, trustedUntil - stimulus.end >= limit {
      return missed(after: trustedUntil - stimulus.end, note: "already past its limit when \(cause)")
    }
    return invalid()
  }

  /// Why a line that could not be used may have changed the sample. One on standard error is taken for an
  /// echo if the event came too, and a damaged one cannot turn a time that meets its rule into a worse one.
  private func lostLine(before first: Event?, from stimulus: Stimulus) -> String? {
    if timeline.events.contains(where: { probe.mayHaveLost($0, as: .misdirected) }),
      !timeline.events.contains(where: { $0.lane == .app && $0.name == probe.event?.name })
    {
      return "the log program printed the event to standard error, and only its standard output is read"
    }
    if let first, probe.kind != .count, rule?.notBefore == nil,
      first.at - stimulus.end <= rule?.within ?? .longest
    {
      return nil
    }
    let end = probe.kind == .count ? nil : first?.at
    let isDamaged = timeline.events.contains {
      probe.mayHaveLost($0, as: .damaged) && $0.at < end ?? .longest * 100
    }
    return isDamaged ? "a line of the log that may be the event cannot be read" : nil
  }

  private func counted(from stimulus: Stimulus) -> Sample {
    var sample = Sample(trial: 0, outcome: .seen)
    let count = timeline.events.count { probe.accepts($0) && isGenuine($0) }
    sample.value = count
    let lost = lostLine(before: timeline.events.first(where: probe.accepts), from: stimulus)
    if blindedAt == nil, lost == nil, isSilenceTrusted(until: stimulus.end + probe.length) { return sample }
    let isDecided = rule?.atMost.map { count > $0 } ?? rule?.atLeast.map { count >= $0 } ?? false
    guard isDecided else { return blindedAt == nil ? invalid(lost) : redacted() }
    sample.note = "the count is incomplete, but already past its limit"
    return sample
  }

  private func verified(at time: TimeSpan) -> Sample {
    guard let status = probe.status, isSilenceTrusted(until: time) else { return invalid() }
    var sample = Sample(trial: 0, outcome: status == 0 ? .seen : .missed)
    sample.value = status
    return sample
  }

  private func missed(after watched: TimeSpan, note: String? = nil) -> Sample {
    var sample = Sample(trial: 0, outcome: .missed)
    sample.watched = watched
    sample.note = note
    return sample
  }

  private func notReached(_ note: String) -> Sample {
    var sample = Sample(trial: 0, outcome: .notReached)
    sample.note = note
    return sample
  }

  private var cause: String {
    if let fault = timeline.faults.min(by: { $0.since < $1.since }) { return fault.cause }
    return probe.stimulus == nil
      ? "a line that the trial was waiting for came too late" : "the phone's log showed no life afterwards"
  }

  private func redacted() -> Sample {
    invalid(
      "the log shows \(Probe.redaction) where a value was expected; have the app log it with privacy: .public"
    )
  }

  private func invalid(_ note: String? = nil) -> Sample {
    var sample = Sample(trial: 0, outcome: .invalid)
    sample.note = note ?? cause
    return sample
  }
}
