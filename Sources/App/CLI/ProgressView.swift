import Basics
import Drivers
import EventLoop
import Lab
import Records
import Runner

/// A run's progress on standard error: one line that is redrawn on a terminal, plain lines in a pipe.
@Loop final class ProgressView {
  private let console = Console.errors
  private let isLive: Bool
  private let claim: DeviceLock
  private var published: UnixTime?
  private let started = UnixTime.host
  private var total = 0
  private var finished = 0
  private var isRealTime = false
  private var latest: (progress: Run.Progress, at: UnixTime)?
  private var isDrawn = false
  private var ticker: Timer?

  /// `status` learns the same through `claim`.
  init(isLive: Bool, claim: DeviceLock) {
    self.isLive = isLive && Console.errors.isTerminal
    self.claim = claim
  }

  /// With no `estimate`, the run keeps virtual time.
  func begin(_ run: RunRecord, open: Int, results: String, estimate: TimeSpan?) {
    total = run.cells.count { $0.verdict != .skipped }
    finished = total - open
    isRealTime = estimate != nil
    let length = estimate.map { ", about \(Self.rough($0))" } ?? ""
    let done = finished > 0 ? " (\(finished) done before)" : ""
    say(
      "Run \(run.id) on \(run.rig.printable)\(run.isSimulated ? " (simulated)" : ""): \(total.counted("cell"))\(done), seed \(run.seed)\(length)"
    )
    claim.publish([
      "run": String(run.id), "results": Files.absolute(results), "simulated": run.isSimulated ? "true" : nil,
    ])
  }

  func show(_ progress: Run.Progress) {
    let now = UnixTime.host
    latest = (progress, now)
    guard isRealTime || published.map({ now - $0 > .milliseconds(100) }) != false else { return }
    published = now
    claim.publish(standing)
    if isLive { draw() }
  }

  func finish(_ cell: CellRecord) {
    finished += 1
    // Hundreds of simulated cells a second would only push the matrix off the screen.
    guard isRealTime || !isLive else { return }
    say("[\(finished)/\(total)] \(cell.key.description.printable): \(cell.verdict.rawValue)")
  }

  func say(_ line: String) {
    erase()
    console.say(line)
  }

  /// Stays away until the next trial, so that a prompt is not drawn over.
  func end() {
    erase()
    ticker.take()?.cancel()
  }

  private func erase() {
    if isDrawn { try? console.write("\r\u{1B}[K") }
    isDrawn = false
  }

  private var standing: Facts {
    guard let (progress, since) = latest, let first = progress.cells.first else { return [:] }
    // The plan's estimate gives way to the pace so far.
    let prior = isRealTime ? 60.0 : 0.001
    let pace = ((since - started).seconds + prior) / (progress.done.seconds + prior)
    let left = max(.seconds(1), TimeSpan(seconds: progress.left.seconds * pace) - (.host - since))
    return [
      "cells": "\(finished)/\(total)", "left": Self.rough(left).description,
      "trial": "\(progress.trial)/\(progress.trials)",
      "cell": progress.cells.count == 1
        ? first.description : "\(first.row) on \(progress.cells.count) phones",
    ]
  }

  private func draw() {
    guard let progress = latest?.progress else { return }
    let filled = min(
      16, max(0, Int(16 * progress.done.seconds / max(1, (progress.done + progress.left).seconds))))
    let bar = String(repeating: "█", count: filled) + String(repeating: "░", count: 16 - filled)
    let facts = standing
    var line =
      "\(bar) \(facts["cells"] ?? "") cells, about \(facts["left"] ?? "") left; trial \(facts["trial"] ?? "") of \(facts["cell"] ?? "")"
      .printable
    while line.displayWidth >= console.columns ?? 80, !line.isEmpty { line.removeLast() }
    try? console.write("\r\(line)\u{1B}[K")
    isDrawn = true
    ticker?.cancel()
    if isRealTime { ticker = Loop.after(.seconds(1)) { [weak self] in self?.draw() } }
  }

  static func rough(_ span: TimeSpan) -> TimeSpan {
    span < .minutes(2)
      ? .seconds(Int(span.seconds.rounded(.up))) : .minutes(Int((span.seconds / 60).rounded()))
  }
}

/// Keeps the progress line off the operator's prompts.
@Loop final class QuietOperator: Operator {
  private let person = TerminalOperator()
  private let progress: ProgressView

  init(_ progress: ProgressView) { self.progress = progress }

  func ask(_ text: String) async throws -> Interval {
    progress.end()
    return try await person.ask(text)
  }
}
