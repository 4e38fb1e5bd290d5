import Basics
import EventLoop
import Phones
import Records
import Runner

/// A run's progress on standard error: one line that is redrawn on a terminal, plain lines in a pipe.
@Loop final class ProgressView {
  private let console = Console.errors
  private let isLive: Bool
  private let started = UnixTime.host
  private var total = 0
  private var finished = 0
  private var isRealTime = false
  private var latest: (progress: Run.Progress, at: UnixTime)?
  private var drawn: UnixTime?
  private var ticker: Timer?

  init(isLive: Bool) { self.isLive = isLive && Console.errors.isTerminal }

  /// With no `estimate`, the run keeps virtual time.
  func begin(_ run: RunRecord, estimate: Estimate?) {
    total = run.cells.count { $0.verdict != .skipped }
    isRealTime = estimate != nil
    let length = estimate.map { ", about \(Self.rough($0.typical))" } ?? ""
    say(
      "Run \(run.id) on \(run.rig.printable)\(run.isSimulated ? " (simulated)" : ""): \(total.counted("cell")), seed \(run.seed)\(length)"
    )
  }

  func show(_ progress: Run.Progress) {
    let now = UnixTime.host
    latest = (progress, now)
    if isLive, drawn.map({ now - $0 > .milliseconds(100) }) != false { draw() }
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
    if drawn.take() != nil { try? console.write("\r\u{1B}[K") }
  }

  private func draw() {
    guard let (progress, since) = latest else { return }
    let now = UnixTime.host
    // The plan's estimate gives way to the pace so far.
    let prior = isRealTime ? 60.0 : 0.001
    let pace = ((since - started).seconds + prior) / (progress.done.seconds + prior)
    let left = max(.seconds(1), Span(seconds: progress.left.seconds * pace) - (now - since))
    let share = progress.done.seconds / max(1, (progress.done + progress.left).seconds)
    let filled = Int(share * 16)
    let bar = String(repeating: "█", count: filled) + String(repeating: "░", count: 16 - filled)
    let cell =
      progress.cells.first.map {
        progress.cells.count == 1 ? $0.description : "\($0.row) on \(progress.cells.count) phones"
      } ?? ""
    var line =
      "\(bar) \(finished)/\(total) cells, about \(Self.rough(left)) left; trial \(progress.trial)/\(progress.trials) of \(cell.printable)"
    while line.displayWidth >= console.columns ?? 80, !line.isEmpty { line.removeLast() }
    try? console.write("\r\(line)\u{1B}[K")
    drawn = now
    ticker?.cancel()
    if isRealTime { ticker = Loop.after(.seconds(1)) { [weak self] in self?.draw() } }
  }

  static func rough(_ span: Span) -> Span {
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
