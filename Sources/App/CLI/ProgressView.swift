import Basics
import Drivers
import EventLoop
import Operations
import Records
import Reports
import Runner

/// A run's progress on standard error: one line that is redrawn on a terminal, plain lines in a pipe.
@Loop final class ProgressView {
  private let console = Console.errors
  /// Prints every event, as `trigger` does, in place of the redrawn line.
  private let showsTimeline: Bool
  private var latest: RunStanding?
  private var drawnAt: UnixTime?
  private var isDrawn = false
  private var ticker: Timer?
  private let isLive: Bool

  init(showsTimeline: Bool) {
    self.showsTimeline = showsTimeline
    isLive = !showsTimeline && Console.errors.isTerminal
  }

  func show(_ update: RunOperation.Update) {
    switch update {
    case .lease(let update):
      erase()
      console.show(update)
    case .began(let run, let standing, let estimate):
      let length = estimate.map { ", about \($0.rounded)" } ?? ""
      let done = standing.finishedCells > 0 ? " (\(standing.finishedCells) done before)" : ""
      say(
        "Run \(run.id) on \(run.rig.printable)\(run.realism.suffix): "
          + "\(standing.totalCells.counted("cell"))\(done), seed \(run.seed)\(length)")
    case .trialBegan(let standing) where showsTimeline:
      say("\n" + (standing.trial?.cells ?? []).map(\.description.printable).joined(separator: ", "))
    case .trialBegan(let standing):
      latest = standing
      guard isLive, standing.isRealTime || drawnAt.map({ .host - $0 > .milliseconds(100) }) != false else {
        return
      }
      draw()
    case .event(_, let event):
      if showsTimeline { say(TextReport.line(for: event, color: console.usesColor)) }
    case .cellEnded(let cell, let standing):
      // Hundreds of simulated cells a second would only push the matrix off the screen.
      guard standing.isRealTime || !isLive else { return }
      say(
        "[\(standing.finishedCells)/\(standing.totalCells)] \(cell.key.description.printable): \(cell.verdict.rawValue)"
          + (cell.verdict == .fail ? cell.diagnosis.map { ". \($0.text.printable)" } ?? "" : "")
      )
    case .warning(let text):
      say("warning: \(text.printable)")
    }
  }

  private func say(_ line: String) {
    erase()
    console.say(line)
  }

  /// Stays away until the next trial, so that a prompt is not drawn over.
  func end() {
    erase()
    ticker.take()?.cancel()
  }

  private func erase() {
    if isDrawn { console.post("\r\u{1B}[K") }
    isDrawn = false
  }

  private func draw() {
    guard let standing = latest, let trial = standing.trial, let left = standing.timeLeft else { return }
    let filled = Int(16 * standing.shareDone)
    let bar = String(repeating: "█", count: filled) + String(repeating: "░", count: 16 - filled)
    var line =
      "\(bar) \(standing.finishedCells)/\(standing.totalCells) cells, about \(left.rounded) left; "
      + "trial \(trial.trial)/\(trial.trials) of \(standing.cellName ?? "")".printable
    while line.displayWidth >= console.columns ?? 80, !line.isEmpty { line.removeLast() }
    console.post("\r\(line)\u{1B}[K")
    (isDrawn, drawnAt) = (true, .host)
    ticker?.cancel()
    if standing.isRealTime { ticker = Loop.after(.seconds(1)) { [weak self] in self?.draw() } }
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
