import Basics
import EventLoop

/// A role's `program`, for one attempt.
///
/// Events join a queue, and the program is asked about them one at a time, in order. Nothing waits for it
/// but what needs its answer. This class carries out `emit` and `wake` itself, and hands the rest of each
/// answer to whoever asked.
///
/// The program is part of the rig. Anything that it does wrong is a fault, dated from its last good answer.
/// How long it kept a phone waiting goes into `answered` events, which the judge takes off the app's times.
@Loop final class PeerProgram {
  struct Question {
    let event: ProgramEvent
    /// When the event happened.
    let at: Instant
    var details: [JSON.Member] = []
    /// The phone has made this read or write, and the answer decides what it gets.
    var isRequest = false
    /// The phone may be waiting for this answer, even if the answer turns out to be `{}`.
    var holdsPhoneUp = false
    let onAnswer: @Loop (ProgramAnswer) -> Void
  }

  /// Given the answer to `woken`.
  var onWoken: (@Loop (ProgramAnswer) -> Void)?
  private(set) var hasEnded = false

  /// Of events that wait for the program, and of wakes that it has asked for.
  private static let mostWaiting = 10_000

  private let spec: ProgramSpec
  private let role: RoleSpec
  private let context: RoleContext
  private let tasks: RoleTasks
  private var process: ResidentProgram?
  /// The first is the one being answered.
  private var queue: ArraySlice<Question> = []
  private var answered = 0
  private var startedAt = Loop.now
  private var lastAnswerAt = Loop.now
  private var wakes: [Int: Timer] = [:]
  private let changed = Condition()

  init(_ spec: ProgramSpec, of role: RoleSpec, context: RoleContext, tasks: RoleTasks) {
    (self.spec, self.role, self.context, self.tasks) = (spec, role, context, tasks)
  }

  /// The first question starts the program.
  func ask(_ question: Question) {
    guard !hasEnded else { return }
    guard queue.count < Self.mostWaiting else { return fail("fell \(Self.mostWaiting) events behind") }
    queue.append(question)
    if queue.count == 1 { tasks.run { try await self.askAll() } }
  }

  /// Returns when the program has answered, or with nil if it has failed.
  func answer(to event: ProgramEvent, _ details: [JSON.Member]) async throws -> ProgramAnswer? {
    var answer: ProgramAnswer?
    ask(Question(event: event, at: Loop.now, details: details) { answer = $0 })
    try await awaitAnswers()
    return hasEnded ? nil : answer
  }

  /// Waits for the answers to the events so far.
  func awaitAnswers() async throws {
    let wanted = answered + queue.count
    // An event waits one timeout at most for its turn, and one more for its answer.
    let isDone = try await changed.wait(upTo: spec.timeout * 3) { answered >= wanted || hasEnded }
    if !isDone { fail("fell behind by more than \(spec.timeout)") }
  }

  /// Finds out whether the program has worked until now.
  func check() async throws {
    try await awaitAnswers()
    if !hasEnded { try await process?.checkHealth() }
  }

  func emit(_ answer: ProgramAnswer, at: Instant) {
    for event in answer.emitted { context.emit(RoleEvent(at: at, emitted: event.name, fields: event.fields)) }
  }

  /// Reports a fault, and stops the program. `cause` ends a sentence that begins with the program's name.
  func fail(_ cause: String, isOutOfStep: Bool = false) {
    guard !hasEnded else { return }
    hasEnded = true
    // The event that it failed on is no evidence either.
    let since = min(isOutOfStep ? startedAt : lastAnswerAt, queue.first?.at ?? Loop.now) - .microseconds(1)
    let words = process?.lastWords.map { "; its last words: \($0)" } ?? ""
    let fault = RigFault("the program \(spec.program) of the role \(role.name.quoted) \(cause)\(words)")
    context.blameScript(fault, since: since)
    tasks.run { await self.stop() }
    changed.signal()
  }

  /// Works in a cancelled task.
  func stop() async {
    (hasEnded, queue, onWoken) = (true, [], nil)
    for timer in wakes.values { timer.cancel() }
    wakes = [:]
    changed.signal()
    await process.take()?.stop()
  }

  private func launch() -> ResidentProgram {
    var program = spec.program
    program.environment["BLERIG_ROLE"] = role.name
    let process = ResidentProgram(program)
    process.onErrors = context.programErrors
    process.onFailure = { [weak self] in if self?.queue.isEmpty == true { self?.reportFailure() } }
    (self.process, startedAt, lastAnswerAt) = (process, Loop.now, Loop.now)
    return process
  }

  private func reportFailure() {
    if let failure = process?.failure { fail(failure.cause, isOutOfStep: failure.isOutOfStep) }
  }

  private func askAll() async throws {
    while !hasEnded, let question = queue.first {
      let (process, askedAt) = (process ?? launch(), Loop.now)
      guard askedAt - question.at <= spec.timeout else {
        return fail("fell behind by more than \(spec.timeout)")
      }
      let head = [
        JSON.Member("event", .string(question.event.rawValue)),
        JSON.Member("time", JSON(Loop.unixTime(at: question.at).sinceEpoch)),
      ]
      guard
        let line = try await process.ask(JSON.object(head + question.details).text, timeout: spec.timeout),
        !hasEnded
      else { break }
      let took = Loop.now - askedAt
      do {
        let answer = try await parse(line, answering: question, isRealTime: took > .zero)
        guard !hasEnded else { return }
        carryOut(answer, to: question, took: took)
      } catch {
        let shown = String(decoding: line.prefix(400), as: UTF8.self).quoted
        return fail("answered '\(question.event)' with \(shown): \(error)")
      }
      _ = queue.popFirst()
      answered += 1
      changed.signal()
    }
    queue = queue.isEmpty ? [] : queue
    reportFailure()
  }

  /// A long line takes milliseconds to parse. On the loop, that would hold up every role and skew their times.
  private func parse(_ line: Bytes, answering question: Question, isRealTime: Bool) async throws
    -> ProgramAnswer
  {
    let (request, role) = (question.isRequest ? question.event : nil, role)
    let parse: @Sendable () throws -> ProgramAnswer = {
      try ProgramAnswer(parsing: line, request: request, of: role)
    }
    return isRealTime && line.count > 2048 ? try await offLoop(parse) : try parse()
  }

  private func carryOut(_ answer: ProgramAnswer, to question: Question, took: TimeSpan) {
    lastAnswerAt = Loop.now
    // The plan's steps wait for `started` and `told`, which counts in a measure from an earlier mark.
    let isWaitedFor =
      [.started, .told].contains(question.event) || question.holdsPhoneUp || answer.actsOnLink
    let held = isWaitedFor ? Loop.now - question.at : .zero
    question.onAnswer(answer)
    // An emitted event has the time of its cause, which leaves the program's own time out. Those of
    // `started` wait until the role is on the air.
    if question.event != .started { emit(answer, at: question.at) }
    if let delay = answer.wake { wake(after: delay) }
    // In virtual time an answer takes none. A very long attempt keeps only the answers that were slow.
    guard took > .zero, answered < 10_000 || held >= .milliseconds(5) else { return }
    let fields: Facts = [
      "to": question.event.rawValue, "took": took.seconds.fixed(places: 6),
      "held": held.seconds.fixed(places: 6),
    ]
    context.emit(RoleEvent(at: lastAnswerAt, .answered, fields: fields))
  }

  private func wake(after delay: TimeSpan) {
    guard !hasEnded else { return }
    guard wakes.count < Self.mostWaiting else {
      return fail("asked for more than \(Self.mostWaiting) wakes at once")
    }
    // With no least delay, a program that always asks for 0 would stop virtual time for ever.
    wakes[answered] = Loop.after(max(delay, .milliseconds(1))) { [self, answered] in
      wakes[answered] = nil
      ask(Question(event: .woken, at: Loop.now) { self.onWoken?($0) })
    }
  }
}
