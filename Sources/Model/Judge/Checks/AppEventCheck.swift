import Basics
import Records

/// Holds an event of the app's against what else may have caused it: a neighbour, or an earlier trial.
final class AppEventCheck: SampleCheck {
  /// A phone may report a device this long after it has gone, as it does the exit from a region.
  private static let lateReport = TimeSpan.seconds(60)

  private let strays: Strays
  /// Without those that a link has shown to be the phone.
  private var neighbours: [Precautions.Neighbour] = []

  init(_ evidence: Evidence) {
    strays = Strays(evidence.timeline)
    guard let heard = evidence.timeline.precautions?.neighbours, !heard.isEmpty else { return }
    let proofs = Contacts(evidence.timeline).proofs
    neighbours = heard.filter { proofs[$0.address] != .linkEndLogged }
  }

  func examine(_ finding: inout Finding, in evidence: Evidence) {
    let (measurement, precautions) = (finding.measurement, evidence.timeline.precautions)
    guard measurement.kind != .battery else { return }
    let isNamed = finding.hasEvent && namesRole(measurement, in: evidence)
    if let name = measurement.event, name.isApp,
      let cause = doubt(about: finding, name, isNamed: isNamed, in: evidence)
    {
      return finding.setAside(as: .invalid, because: cause)
    }
    finding.attribution =
      if measurement.event != nil, !finding.hasEvent {
        .nothingCame
      } else if isNamed {
        .identity
      } else if evidence.timeline.meaning(of: measurement.event) == .exited, precautions?.neighbours == [] {
        // The last trial's exit comes while the rig is silent, so the watch shows nothing.
        .nobodyHeard
      } else if measurement.event?.isApp == true, evidence.timeline.meaning(of: measurement.event) != .exited,
        strays.wasWatched(measurement)
      {
        if precautions?.launchTalk.contains(measurement.event?.name ?? "") == true {
          .launchTalk
        } else if precautions?.neighbours == [] {
          strays.cameInSetUp(measurement, in: evidence) ? .nobodyHeard : .clearAir
        } else {
          strays.cameInSetUp(measurement, in: evidence) ? .assumed : .silentWatch
        }
      } else {
        precautions?.policy == .shielded ? .shielded : .assumed
      }
  }

  private func doubt(about finding: Finding, _ name: EventName, isNamed: Bool, in evidence: Evidence)
    -> String?
  {
    let (measurement, timeline) = (finding.measurement, evidence.timeline)
    let meaning = timeline.meaning(of: name)
    // A neighbour cannot have made the app silent, unless it had already launched it or put it inside a region.
    let comesOnce = meaning == .launched || meaning == .entered
    if finding.hasEvent || comesOnce || finding.rule?.isMetBySilence != true,
      let stray = strays.stray(for: measurement, in: evidence)
    {
      return stray.strayCause
    }
    let watched = (finding.stimulus.opens - Self.lateReport)...max(finding.end, finding.stimulus.opens)
    if finding.hasEvent ? !isNamed : comesOnce || meaning == .exited,
      let neighbour = neighbours.first(where: {
        $0.present.overlaps(watched) && !isRelaunchedPhone($0, in: timeline)
      })
    {
      return
        "a neighbour was advertising the plan's UUID, at \(neighbour.address), and \(name) does not tell it from the role"
    }
    if finding.hasEvent {
      let isRegion = meaning == .entered || meaning == .exited
      let isLaunch = meaning == .launched || meaning == .restored
      if isLaunch, let launch = evidence.answers(to: measurement).first?.event,
        let cause = doubt(aboutLaunch: launch, in: timeline)
      {
        return cause
      }
      return (finding.rule?.isMetBySilence == true || isLaunch) && !isRegion
        && wasWokenByForeignBeacon(in: timeline)
        ? "the app entered or left a region that no role played, which may have woken it; another beacon is near"
        : nil
    }
    if meaning == .launched || meaning == .restored, wasRunning(at: finding.stimulus.opens, in: timeline) {
      return "something else had launched the app again before the step, so the step could not"
    }
    if comesOnce, timeline.precautions?.isInsideRegion == true {
      return
        "the phone had not left the beacon's region, so it could not enter it; another beacon may be near"
    }
    return evidence.doubtfulReport(for: measurement).map {
      $0.reportedID.map {
        "\(name) came only for \($0.quoted), which seems to be an earlier identity or another device"
      }
        ?? "\(name) may have been about an earlier link or another device; capture an id in its pattern"
    }
  }

  private func doubt(aboutLaunch launch: Event, in timeline: Timeline) -> String? {
    // With a live log, the run has looked for such a neighbour itself.
    if timeline.pulledLog != nil, timeline.precautions?.policy == .required,
      !timeline.explains(launch: launch)
    {
      return "nothing shows what launched the app; a neighbour may have, by connecting to it"
    }
    let isForExit = timeline.events.contains {
      timeline.meaning(of: $0) == .exited && $0.isReason(for: launch)
    }
    return isForExit && timeline.precautions?.isInsideRegion == true
      ? "the app was launched for leaving a region that it had entered before the trial" : nil
  }

  /// With no live log, the run could not know that the system had launched the app, which then advertised.
  private func isRelaunchedPhone(_ advertiser: Precautions.Neighbour, in timeline: Timeline) -> Bool {
    guard timeline.pulledLog != nil, timeline.precautions?.neighbours?.count == 1 else { return false }
    return timeline.events.contains {
      timeline.isLaunch($0) && $0.at > .zero
        && ($0.at - $0.bound...$0.at + Precautions.Neighbour.startUp).contains(advertiser.firstHeard)
    }
  }

  private func wasRunning(at time: TimeSpan, in timeline: Timeline) -> Bool {
    guard let ended = timeline.events.last(where: { $0.enteredState != nil && $0.at <= time }),
      ended.enteredState?.endsApp == true
    else { return false }
    return timeline.events.contains { timeline.isLaunch($0) && ended.at < $0.at && $0.at < time }
  }

  /// A step that starts several roles names no identity, so one of those may have been a beacon.
  private func wasWokenByForeignBeacon(in timeline: Timeline) -> Bool {
    guard timeline.precautions?.policy == .required,
      !timeline.events.contains(where: {
        $0.stepKind == .start && ($0.fields.isEmpty || $0.fields["major"] != nil)
      })
    else { return false }
    // The last trial's beacon explains an exit, which cannot wake an app that stays in the foreground.
    let isExitHarmless =
      timeline.precautions?.isInsideRegion == true
      && timeline.events.allSatisfy { $0.enteredState ?? .foreground == .foreground }
    return timeline.events.contains {
      let meaning = timeline.meaning(of: $0)
      return $0.at > .zero && (meaning == .entered || (meaning == .exited && !isExitHarmless))
    }
  }

  private func namesRole(_ measurement: Measurement, in evidence: Evidence) -> Bool {
    guard let first = evidence.answers(to: measurement).first?.event else { return false }
    return measurement.namesRole || first.isFromOwnRole
      || evidence.ids.standing(of: first, for: measurement) == .ours
  }
}

extension Event {
  fileprivate var strayCause: String {
    let device = reportedID.map { ", for \($0.quoted)" } ?? ""
    return
      "app.\(name) also came while the rig was silent\(device); another device may be near, or the pattern too wide"
  }
}

extension Timeline {
  /// Why nothing that comes later can give this measurement a sample. Nil if something can: an event that names
  /// an address may yet be told from the role's.
  package func strayThatSpoils(_ measurement: Measurement) -> String? {
    guard events.contains(where: { $0.planName == measurement.event }),
      let stray = Strays(self).stray(for: measurement, in: Evidence(self, rules: [])),
      stray.reportedID.map(ReportedIDs.isAddress) != true
    else { return nil }
    return stray.strayCause
  }

}
