import Basics
import EventLoop
import Plans
import Records
import Rigs

extension AttemptRunner {
  /// Tells a simulated phone with `stumbles` if a sample begins with the first of these steps. One begins at a
  /// stimulus that is measured, and at a `count` that starts by itself. An `await` is no sample.
  func announceSample(before steps: ArraySlice<Step>) {
    let listeners = active.compactMap(\.handset.beginSample)
    guard !listeners.isEmpty, let first = steps.first else { return }
    var probes: [Probe] = []
    switch first {
    case .wait, .mark: return
    case .probe(let step):
      guard step.probe.kind == .count, !isFresh else { return }
      probes = [step.probe]
    default: probes = Self.probes(answeringStimulusBefore: steps.dropFirst())
    }
    for begin in listeners { begin(probes.map(\.length).max(), probes.contains { $0.kind == .count }) }
  }

  private static func probes(answeringStimulusBefore steps: ArraySlice<Step>) -> [Probe] {
    var probes: [Probe] = []
    var isFresh = true
    for step in steps {
      switch step {
      case .mark: continue
      case .wait: break
      case .probe(let step) where step.probe.kind == .measure || (step.probe.kind == .count && isFresh):
        probes.append(step.probe)
      default: return probes
      }
      isFresh = false
    }
    return probes
  }
}
