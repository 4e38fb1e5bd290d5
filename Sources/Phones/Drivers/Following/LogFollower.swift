import Basics
import EventLoop
import PhoneLogs

/// Reads a phone's live log, and reports every stretch of time in which lines may have been lost.
///
/// An app that logs nothing looks just like a log that has died. So silence counts against the app
/// only once the log has been proven to work, and the proof is a new line: the follower makes the phone
/// log something (`provokeLogLine`), and waits for it. If a line written at 12 s arrives, everything
/// before 12 s has arrived too. That time is `flowedUntil`. If the log is then found dead at 15 s, the
/// follower reports a `gap` from 12 s, and the judge discards what was measured from there on. A log
/// that cannot be provoked counts as working for as long as its program runs.
///
/// The runner calls `prepare` before each attempt, which tests the log and restarts it if need be. It
/// calls `drain` after each, which waits for late lines and then gets the proof. In between, a
/// watchdog tests a silent log once a minute, and restarts a dead one up to three times. All three take
/// turns through `oneAtATime`. They also read the phone's clock, because a clock that has jumped gives
/// lines the wrong times, and that is reported as a gap too.
///
/// Turning the bytes into timed lines is `LogReader`'s job.
@Loop final class LogFollower {
  var onEvent: (@Loop (PhoneEvent) -> Void)?

  /// How often the clock is read and a silent log is tested, when nothing else has done so.
  private static let watchPeriod = TimeSpan.minutes(1)
  /// Between tries to start a log.
  private static let pause = TimeSpan.milliseconds(500)
  private static let longestDrain = TimeSpan.minutes(1)
  /// How long a log program may take to attach, as through ssh or a tunnel.
  private static let slowestStart = TimeSpan.seconds(10)

  private let driver: any PhoneDriver
  private let recovery: Recovery
  /// Somebody who just watches the log wants every line, at once.
  var isForRun = false
  private let changed = Condition()
  private let oneAtATime = Turnstile()
  private let raw: RawLog
  private var reader: LogReader?
  private var stream: (any LogStream)?
  /// Rises when a stream is given up, so that its last callbacks are ignored.
  private var generation = 0
  /// Why no stream is flowing.
  private var failure: String? = "it has not been started"
  private(set) var canProvoke = true
  private var provenUntil = Loop.now
  private var hasGap = false
  private var isPreparing = false
  private var hasWarnedOfLag = false
  /// A log that keeps dying is left dead until the next attempt.
  private var restartsLeft = 0
  private var watchdog: Task<Void, Never>?
  /// When the stream first printed something, or else when it must have attached.
  private var attachedBy = Loop.now
  private var streamStarted = Loop.now
  /// When the phone's Bluetooth will have recovered from its last crash.
  private var bluetoothBack = Loop.now

  init(_ driver: any PhoneDriver, recovery: Recovery, logFile: String?) {
    self.driver = driver
    self.recovery = recovery
    raw = RawLog(path: logFile)

  }

  var clock: PhoneClock? { reader?.timer.clock }

  /// A log that cannot be provoked may have lost what the app wrote before this time.
  var mayBeginAt: Instant? { canProvoke || recovery.knowsLogStart ? nil : attachedBy }

  func start() async throws {
    let clock = try await ClockSync.measure(driver.readClock).map(PhoneClock.init)
    if clock == nil, driver.logFormat != .plain {
      onEvent?(.warning("its clock cannot be read, so its log's times are taken to be the host's"))
    }
    reader = LogReader(driver, clock: clock) { [weak self] in self?.onEvent?($0) }
    reader?.onBluetoothCrash = { [weak self] in self?.noteBluetoothCrash($0) }
    reader?.lateHistory = isForRun && !recovery.knowsLogStart ? recovery.logStart : nil
    // The first start may have a long history to get through.
    try await restart(extraPatience: .seconds(15))
    hasGap = false
    watchdog = Loop.spawn { try? await self.watch() }
  }

  func stop() async {
    let task = watchdog.take()
    task?.cancel()
    await task?.value
    await endStream()
    keepRaw { try $0.flush() }
    raw.close()
  }

  func prepare() async throws {
    try await oneAtATime.pass {
      isPreparing = true
      defer { isPreparing = false }
      if clockAge > .seconds(10) { try await readClock() }
      if failure == nil, Loop.now - flowedUntil > recovery.drain + .seconds(1) { try await testStream() }
      if failure != nil {
        // A step of the clock would make every line of the new stream look misdated.
        try await readClock()
        try await restart()
      }
      try await awaitHistory()
      try await awaitBluetooth()
      _ = reader?.takeDoubt()
      hasGap = false
      restartsLeft = 3
    }
  }

  func drain() async throws -> Instant? {
    let asked = Loop.now
    defer { keepRaw { try $0.flush() } }
    return try await oneAtATime.pass {
      try await changed.wait(until: asked + recovery.drain) { failure != nil }
      do { try await readClock() } catch let fault as RigFault {
        if failure == nil { reportGap(since: flowedUntil, "the phone's clock cannot be read: \(fault)") }
      }
      try await allowForLag(since: asked)
      if failure == nil { try await testStream() }
      if let doubt = reader?.takeDoubt() { reportGap(since: doubt.since, doubt.cause) }
      if let failure, !hasGap { reportGap(since: flowedUntil, "the log stopped: \(failure)") }
      if hasGap { return nil }
      provenUntil = max(provenUntil, asked)
      return asked
    }
  }

  /// A plain log's lines have no times, so history that came during an attempt would count as new.
  private func awaitHistory() async throws {
    let settled = streamStarted + Self.slowestStart + recovery.logStart
    guard isForRun, driver.logFormat == .plain, !recovery.knowsLogStart, Loop.now < settled else { return }
    reader?.isSettling = true
    defer { reader?.isSettling = false }
    try await changed.wait(until: settled) { failure != nil }
    if let failure { throw RigFault("cannot follow the log: \(failure)") }
  }

  private func noteBluetoothCrash(_ outage: Interval) {
    bluetoothBack = outage.end
    if !isPreparing {
      onEvent?(.warning("\(BluetoothCrashes.cause); an attempt that this disturbs is invalid"))
    }
    reportGap(since: outage.start, BluetoothCrashes.cause)
  }

  private func awaitBluetooth() async throws {
    for _ in 0..<3 where Loop.now < bluetoothBack { try await Loop.sleep(until: bluetoothBack) }
    if Loop.now < bluetoothBack { throw RigFault("\(BluetoothCrashes.cause) again and again") }
  }

  /// A log whose lines have outlasted the drain gets longer. Call it after reading the clock, since a
  /// step back looks like lag.
  private func allowForLag(since asked: Instant) async throws {
    guard let lag = reader?.lag, lag > recovery.drain else { return }
    if !hasWarnedOfLag {
      hasWarnedOfLag = true
      onEvent?(
        .warning(
          "a log line came \(lag) after it was written, so an earlier miss may be a late line; have the log program flush each line, or lengthen 'drain' under 'recovery'"
        ))
    }
    try await changed.wait(until: asked + min(lag * 2, Self.longestDrain)) { failure != nil }
  }

  private var flowedUntil: Instant { max(provenUntil, reader?.flow?.earliest ?? provenUntil) }

  private var clockAge: TimeSpan {
    reader?.timer.clock.map { Loop.unixTime(at: Loop.now) - $0.latest.host } ?? .zero
  }

  private func watch() async throws {
    while true {
      try await changed.wait(upTo: Self.watchPeriod) { failure != nil && restartsLeft > 0 }
      try await oneAtATime.pass {
        // A failure here shows again in `prepare` or `drain`, where it can be thrown.
        if failure == nil, clockAge > Self.watchPeriod / 2 { try? await readClock() }
        if failure == nil, Loop.now - flowedUntil > Self.watchPeriod / 2 { try await testStream() }
        guard failure != nil, restartsLeft > 0 else { return }
        restartsLeft -= 1
        try? await restart()
      }
    }
  }

  private func readClock() async throws {
    guard let reader, let before = reader.timer.clock?.latest,
      let sync = try await ClockSync.measure(driver.readClock), let jump = reader.timer.clock?.update(sync)
    else { return }
    // A nudge leaves the order of lines alone.
    if jump.magnitude > .seconds(1) { reader.timer.clockStepped(at: sync.host) }
    _ = reader.takeDoubt()
    reader.lag = .zero
    // After a step back, new lines are dated among the earlier ones.
    reportGap(since: Loop.instant(at: before.host) + min(.zero, jump), "the phone's clock moved by \(jump)")
  }

  private func testStream() async throws {
    do {
      if try await !showsLife(by: Loop.now + recovery.logRestart) {
        fail("it showed no life for \(recovery.logRestart)")
      }
    } catch let fault as RigFault {
      fail("\(fault)")
    }
  }

  /// Whether a line that was written from now on arrives.
  private func showsLife(by deadline: Instant) async throws -> Bool {
    let asked = Loop.now
    var isAlive: Bool { reader?.flow.map { $0.arrived >= asked && $0.latest >= asked } ?? false }
    repeat {
      canProvoke = try await driver.provokeLogLine()
      guard canProvoke else { break }
      // A stream that is still starting may miss the first line.
      try await changed.wait(upTo: .seconds(1)) { failure != nil || isAlive }
    } while failure == nil && !isAlive && Loop.now < deadline
    return failure == nil && (isAlive || !canProvoke)
  }

  private func restart(extraPatience: TimeSpan = .zero) async throws {
    let deadline = Loop.now + recovery.logRestart
    while true {
      do {
        try await startStream(by: deadline + extraPatience)
        return
      } catch let fault as RigFault {
        await endStream()
        failure = "\(fault)"
        guard Loop.now + Self.pause < deadline else { throw RigFault("cannot follow the log: \(fault)") }
        try await Loop.sleep(for: Self.pause)
      }
    }
  }

  private func startStream(by deadline: Instant) async throws {
    await endStream()
    guard let reader else { throw RigFault("the phone has not been opened") }
    reader.streamWillStart()
    failure = nil
    let mine = generation
    (streamStarted, attachedBy) = (Loop.now, Loop.now + Self.slowestStart)
    stream = try await driver.followLog { [weak self] bytes, at in
      guard let self, generation == mine else { return }
      keepRaw { try $0.append(bytes) }
      attachedBy = min(attachedBy, at)
      if reader.timer.clock == nil { reader.timer.hostClockShift = Loop.wallClockShift }
      if let cause = reader.readBytes(bytes, at: at) { fail(cause) }
      changed.signal()
    } ended: { [weak self] cause in
      if self?.generation == mine { self?.fail(cause) }
    }
    stream?.onErrorLine { [weak self] in self?.onEvent?(.errorLine($0)) }
    let isAlive = try await showsLife(by: max(deadline, Loop.now + Self.pause))
    if !canProvoke { try await waitForLogStart() }
    if let failure { throw RigFault(failure) }
    guard isAlive else { throw RigFault("it showed no new line within \(recovery.logRestart)") }
    (reader.isSettling, reader.provesItsFlow) = (false, canProvoke)
    provenUntil = Loop.now
  }

  /// Lets a log that cannot be provoked start, replay its history, or fail. On a busy host a program may
  /// need longer, and would miss the first trial's lines.
  private func waitForLogStart() async throws {
    try await changed.wait(upTo: recovery.logStart) { failure != nil }
    let deadline = Loop.now + recovery.logRestart
    while failure == nil, stream?.isStarting == true, Loop.now < deadline {
      try await changed.wait(upTo: Self.pause) { failure != nil }
    }
  }

  private func endStream() async {
    generation += 1
    failure = failure ?? "it was stopped"
    await stream.take()?.stop()
  }

  private func fail(_ cause: String) {
    guard failure == nil else { return }
    failure = cause
    changed.signal()
    guard reader?.isSettling == false else { return }
    // A log that cannot be provoked counts as alive for as long as it runs.
    let since = canProvoke ? flowedUntil : max(flowedUntil, Loop.now - recovery.drain)
    reportGap(since: since, "the log stopped: \(cause)")
  }

  private func reportGap(since: Instant, _ cause: String) {
    hasGap = true
    onEvent?(isPreparing ? .warning("between trials, \(cause)") : .gap(since: since, cause: cause))
  }

  private func keepRaw(_ action: (RawLog) throws -> Void) {
    do { try action(raw) } catch { onEvent?(.warning("the rest of its log is not kept: \(error)")) }
  }
}
