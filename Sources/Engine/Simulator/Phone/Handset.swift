import Adverts
import Basics
import Drivers
import EventLoop

/// A phone's operating system: its state, the app's process, and the services that outlive it.
@Loop final class Handset {
  let behaviour: Behaviour
  let log: PhoneLog
  let air: Air
  var random: SeededRandom
  private(set) lazy var central = Central(self)
  private(set) lazy var peripheral = Peripheral(self)
  private(set) lazy var location = RegionMonitor(self)

  private(set) var settings = AppSettings(AppSetup(id: "", vars: [:], services: [], regions: []))
  private(set) var state = PhoneState.forceQuit
  private(set) var app: App?
  /// What the installed build declares, and what it asked for when it last ran.
  var hasBackgroundMode = true
  var restores = (central: false, peripheral: false)
  /// The app's notifications keep a locked screen lit.
  var showsNotifications = false

  private let flawsUnderTest: Set<Flaw>
  private var flaws: Set<Flaw> { settings.isReference ? [] : flawsUnderTest }
  private let habits: Set<Habit>
  private var delays: SeededRandom
  /// Events on their way to the app, oldest first.
  private var inTransit: [(isRegion: Bool, event: @Loop (App) -> Void)] = []
  private var transit: Timer?
  /// Away from the foreground, iOS suspends the app at this time.
  private var runsUntil = Loop.now
  private var stallBegan = Loop.now
  private var lastPID = 4000
  /// Events for an app that is not running yet, or may not run now.
  private var queued: [@Loop (App) -> Void] = []
  /// The app's timers that fell due while it could not run.
  private var overdue: [@Loop () -> Void] = []
  private var relaunch: Timer?

  func signalStrength() -> Int { air.signalStrength(using: &random) }

  init(_ phone: SimulatedPhone, air: Air, random: SeededRandom) {
    behaviour = Behaviour(phone.details)
    log = PhoneLog(phone.details.platform, random: random.fork("log"))
    flawsUnderTest = phone.flaws
    habits = phone.habits
    delays = random.fork("delays")
    self.air = air
    self.random = random.fork("system")
  }

  var isParked = false {
    didSet {
      if isParked { stopApp() }
      refresh()
    }
  }

  /// See `Stumbler`.
  var isStalled = false {
    didSet {
      guard isStalled != oldValue else { return }
      refresh()
      if isStalled {
        stallBegan = Loop.now
        return
      }
      // A stall uses up none of the app's time in the background, so that it costs one sample and no later ones.
      if runsUntil > stallBegan { runsUntil += Loop.now - stallBegan }
      let held = stalledEvents
      stalledEvents = []
      if isForeground { flush() }
      for (isRegion, event) in held { handOver(isRegion: isRegion, event) }
      runOverdueTimers()
    }
  }
  private var stalledEvents: [(isRegion: Bool, event: @Loop (App) -> Void)] = []

  /// While it restarts, it drops its links and does nothing for the app.
  var isRestarting = false { didSet { refresh() } }

  var hasBeenUsed: Bool { lastPID > 4000 }
  var isForeground: Bool { state == .foreground || state == .noPermission }
  var isScreenLit: Bool { state != .locked && state != .doze && state != .rebooted }
  var isRadioOn: Bool { !isParked && state != .airplane }
  /// Whether the system does Bluetooth work on the app's behalf now.
  var servesApp: Bool {
    isRadioOn && !isRestarting && (isForeground || hasBackgroundMode)
      && (state != .noPermission || (behaviour.isIOS && !flaws.contains(.needsLocation)))
  }

  func install(_ settings: AppSettings) {
    self.settings = settings
    stopApp()
    // What an earlier day left in the log, for the rig to pass over.
    announceProcess(pid: 3000, age: .hours(2))
    log.write(
      "didDiscover: 0 rssi=-60 appState=0", by: .init(name: App.processName, pid: 3000), age: .hours(2))
  }

  /// Ends the app, and everything that the system would keep for it.
  func stopApp() {
    restores = (false, false)
    endProcess()
    isStalled = false
    location.monitor([])
    state = .forceQuit
    hasBackgroundMode = !flaws.contains(.noBackgroundMode)
  }

  func enter(_ new: PhoneState) {
    // A change of permission ends the app, which is then opened again.
    if (new == .noPermission) != (state == .noPermission) { stopApp() }
    let endsApp = new == .terminated || new == .forceQuit || new == .rebooted
    if app == nil, !endsApp {
      state = .foreground
      launch()
    }
    let (wasForeground, wasOn, wasLit) = (isForeground, isRadioOn, isScreenLit)
    state = new
    if wasForeground || (isScreenLit && !wasLit) { central.markActivity() }
    if wasForeground, !isForeground {
      runsUntil = Loop.now + Behaviour.runTime.afterLeaving
      app?.wentToBackground()
    }
    if new == .suspended { runsUntil = Loop.now }
    if new == .forceQuit { restores = (false, false) }
    if endsApp { endProcess() }
    if new == .noPermission { location.monitor([]) }
    refresh()
    if isRadioOn, !wasOn { app?.bluetoothCameOn() }
    if isForeground, !wasForeground { app?.cameToForeground() }
    if isForeground, !isStalled { flush() }
    runOverdueTimers()
  }

  func refresh() {
    central.refresh()
    peripheral.refresh()
    location.refresh()
  }

  /// Sends the app an event. They arrive in order, so a slow one holds up those behind it.
  func deliver(isRegion: Bool = false, _ event: @escaping @Loop (App) -> Void) {
    inTransit.append((isRegion, event))
    guard transit == nil else { return }
    transit = Loop.after(delays.span(in: Behaviour.deliveryTime, tail: Behaviour.tail.delivery)) { [self] in
      let arrived = inTransit
      (transit, inTransit) = (nil, [])
      for (isRegion, event) in arrived { handOver(isRegion: isRegion, event) }
    }
  }

  /// Hands the app an event, relaunching it if need be. Only region events reach an app in the
  /// background that has no background mode.
  private func handOver(isRegion: Bool, _ event: @escaping @Loop (App) -> Void) {
    guard !isStalled else { return stalledEvents.append((isRegion, event)) }
    if let app, isRegion || isForeground || hasBackgroundMode {
      wakeApp()
      return event(app)
    }
    queued.append(event)
    guard app == nil, relaunch == nil else { return }
    relaunch = Loop.after(delays.span(in: Behaviour.relaunchTime, tail: Behaviour.tail.relaunch)) { [self] in
      launch()
      flush()
    }
  }

  /// A callback lets a suspended app run for a while.
  func wakeApp() {
    runsUntil = max(runsUntil, Loop.now + Behaviour.runTime.afterEvent)
    runOverdueTimers()
  }

  private var isAppSuspended: Bool { behaviour.isIOS && !isForeground && Loop.now >= runsUntil }

  func whenAppRuns(_ action: @escaping @Loop () -> Void) {
    overdue.append(action)
    runOverdueTimers()
  }

  private func runOverdueTimers() {
    while !isStalled, !isAppSuspended, !overdue.isEmpty { overdue.removeFirst()() }
  }

  private func flush() {
    guard let app else { return }
    while !queued.isEmpty { queued.removeFirst()(app) }
  }

  private func launch() {
    relaunch.take()?.cancel()
    lastPID += 1
    announceProcess(pid: lastPID)
    let app = App(on: self, pid: lastPID, flaws: flaws, habits: habits)
    self.app = app
    wakeApp()
    app.didLaunch()
  }

  private func announceProcess(pid: Int, age: TimeSpan = .zero) {
    guard !behaviour.isIOS else { return }
    let id = settings.id.printable
    log.write(
      "[0,\(pid),10211,\(id),activity,{\(id)/.CommandLineTool}]", by: .init(name: "am_proc_start", pid: 900),
      age: age)
  }

  /// iOS keeps the scan, the links and the advertising of an app that opted in to restoration. It keeps
  /// regions even after a force-quit, which is the field reports' side of a dispute.
  private func endProcess() {
    relaunch.take()?.cancel()
    transit.take()?.cancel()
    (queued, stalledEvents, overdue, inTransit) = ([], [], [], [])
    showsNotifications = false
    app.take()?.end()
    let isRestorable = behaviour.isIOS && hasBackgroundMode
    if isRestorable, restores.central { central.abandonRequests() } else { central.reset() }
    if !isRestorable || !restores.peripheral || !behaviour.restoresPeripherals { peripheral.reset() }
    location.isRanging = false
    if !behaviour.isIOS { location.monitor([]) }
  }

  func close() {
    isParked = true
    central.close()
    location.close()
  }
}
