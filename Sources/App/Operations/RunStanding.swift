import Basics
import EventLoop
import Lab
import Records
import Runner

/// How far a run has got.
package struct RunStanding: Sendable {
  /// Skipped cells are not counted.
  package fileprivate(set) var totalCells = 0
  package fileprivate(set) var finishedCells = 0
  /// The trial that began last; nil before the first.
  package fileprivate(set) var trial: Run.Progress?
  package let isRealTime: Bool
  /// By the host's clock.
  fileprivate var started = UnixTime.host
  fileprivate var trialStarted = UnixTime.host

  /// From 0 to 1, by the plans' estimate.
  package var shareDone: Double {
    trial.map { min(1, max(0, $0.done.seconds / max(1, ($0.done + $0.left).seconds))) } ?? 0
  }

  /// Starts from the plans' estimate, and follows the real pace more as the run goes on.
  package var timeLeft: TimeSpan? {
    guard let trial else { return nil }
    let prior = isRealTime ? 60.0 : 0.001
    let pace = ((trialStarted - started).seconds + prior) / (trial.done.seconds + prior)
    return max(.seconds(1), TimeSpan(seconds: trial.left.seconds * pace) - (.host - trialStarted))
  }

  /// `detect on pixel-8`, or `detect on 3 phones`.
  package var cellName: String? {
    guard let cells = trial?.cells, let first = cells.first else { return nil }
    return cells.count == 1 ? first.description : "\(first.row) on \(cells.count) phones"
  }
}

/// Keeps a run's standing up to date, and posts it with the rig's lock, where `blerig status` reads it.
@Loop final class RunTracker {
  private(set) var standing: RunStanding
  private let lock: DeviceLock
  private var posted: UnixTime?

  init(lock: DeviceLock, isRealTime: Bool) {
    self.lock = lock
    standing = RunStanding(isRealTime: isRealTime)
  }

  func begin(_ run: RunRecord, openCells: Int, results: String) {
    standing.totalCells = run.cells.count { $0.verdict != .skipped }
    standing.finishedCells = standing.totalCells - openCells
    lock.publish([
      "run": String(run.id), "results": Files.absolute(results), "simulated": run.isSimulated ? "true" : nil,
      "emulated": run.isEmulated ? "true" : nil,
    ])
  }

  func trialBegan(_ trial: Run.Progress) {
    let now = UnixTime.host
    (standing.trial, standing.trialStarted) = (trial, now)
    // In virtual time, thousands of trials begin each second.
    guard standing.isRealTime || posted.map({ now - $0 > .milliseconds(100) }) != false else { return }
    posted = now
    lock.publish([
      "cells": "\(standing.finishedCells)/\(standing.totalCells)",
      "left": standing.timeLeft?.rounded.description, "trial": "\(trial.trial)/\(trial.trials)",
      "cell": standing.cellName,
    ])
  }

  func cellEnded() { standing.finishedCells += 1 }
}

extension TimeSpan {
  /// For an estimate: whole seconds up to two minutes, and whole minutes from there.
  package var rounded: TimeSpan {
    self < .minutes(2) ? .seconds(Int(seconds.rounded(.up))) : .minutes(Int((seconds / 60).rounded()))
  }
}
