import Basics
import EventLoop
import Glibc

/// The person at the bench.
@Loop package protocol Operator: AnyObject, Sendable {
  /// From the asking to the answer.
  func ask(_ text: String) async throws -> Interval
}

/// Prompts on standard error with a bell, and waits for Enter.
///
/// Bays may ask at the same time. Enter alone would then not say which thing was done, so those prompts get
/// numbers, and keep them until they are answered.
@Loop package final class TerminalOperator: Operator {
  @Loop private final class Prompt {
    let text: String
    var number: Int?
    var isAnswered = false

    init(_ text: String) { self.text = text.printable }
  }

  /// Whether somebody could answer.
  package nonisolated static var isAvailable: Bool {
    // A job in the background would be stopped for touching its terminal.
    isatty(STDIN_FILENO) == 1 && [-1, getpgrp()].contains(tcgetpgrp(STDIN_FILENO))
  }

  private let patience: TimeSpan
  private let changed = Condition()
  private var prompts: [Prompt] = []
  private var lastNumber = 0
  private var watch: Watch?
  private var line = Bytes()
  private var isClosed = false

  package init(patience: TimeSpan = .minutes(10)) { self.patience = patience }

  package var isAsking: Bool { !prompts.isEmpty }

  package func ask(_ text: String) async throws -> Interval {
    guard Self.isAvailable else { throw RigFault("there is no terminal on which to ask: \(text.printable)") }
    let (prompt, start) = (Prompt(text), Loop.now)
    try open(prompt)
    defer { close(prompt) }
    show(ringing: true)
    try await RealTimeout.wait(on: changed, upTo: patience) { prompt.isAnswered || isClosed }
    if prompt.isAnswered { return Interval(start: start, end: Loop.now) }
    throw RigFault(
      isClosed
        ? "the operator's terminal gave end-of-file, not Enter"
        : "the operator did not answer within \(patience): \(prompt.text)")
  }

  /// Prints the prompts that are open, for when other lines have come below them.
  package func show(ringing: Bool = false) {
    let unanswered = prompts.filter { !$0.isAnswered }
    guard let first = unanswered.first, !isClosed else { return }
    let lines = unanswered.map { ">>> " + ($0.number.map { "(\($0)) " } ?? "") + $0.text + "\n" }
    let request =
      first.number == nil ? "Press Enter when that is done." : "When one is done, type its number and Enter."
    let text = (ringing ? "\u{7}" : "") + "\n\(lines.joined())>>> \(request) "
    Outbox.errors.post(text)
  }

  private func open(_ prompt: Prompt) throws {
    if prompts.isEmpty {
      // An Enter that was pressed earlier answers nothing.
      tcflush(STDIN_FILENO, TCIFLUSH)
      (line, isClosed) = ([], false)
      watch = try Watch(STDIN_FILENO) { [weak self] _ in self?.readInput() }
    }
    prompts.append(prompt)
    guard prompts.count > 1 else { return }
    for prompt in prompts where prompt.number == nil {
      lastNumber += 1
      prompt.number = lastNumber
    }
  }

  private func close(_ prompt: Prompt) {
    prompts.removeAll { $0 === prompt }
    if prompts.isEmpty { watch.take()?.cancel() } else if !Task.isCancelled { show() }
  }

  private func readInput() {
    var typed = Bytes(repeating: 0, count: 256)
    let count = read(STDIN_FILENO, &typed, 256)
    isClosed = count <= 0
    for byte in typed.prefix(max(0, count)) {
      if byte == 0x0A || byte == 0x0D { takeLine() } else if line.count < 256 { line.append(byte) }
    }
    changed.signal()
  }

  private func takeLine() {
    let number = Int(String(decoding: line, as: UTF8.self).trimmed)
    line = []
    // A number that was given out is meant for that prompt, even if it has been withdrawn since.
    let meant = number.flatMap { $0 >= 1 && $0 <= lastNumber ? $0 : nil }
    guard let prompt = prompts.first(where: { $0.number == meant }) else { return show() }
    prompt.isAnswered = true
  }
}
