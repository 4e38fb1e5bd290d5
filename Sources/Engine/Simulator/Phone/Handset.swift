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
  var wantsRestoration = false

  private let flaws: Set<Flaw>
  private var lastPID = 4000
  /// Events for an app that is not running yet, or may not run now.
  private var queued: [@Loop (App) -> Void] = []
  /// The app's timers that fell due while it could not run.
  private var overdue: [@Loop () -> Void] = []
  private var relaunch: Timer?

  init(_ phone: SimulatedPhone, air: Air, random: SeededRandom) {
    behaviour = Behaviour(phone.details)
    log = PhoneLog(phone.details.platform, random: random.fork("log"))
    flaws = phone.flaws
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
      guard !isStalled else { return }
      let held = stalledEvents
      stalledEvents = []
      if isForeground { flush() }
      for (isRegion, event) in held { deliver(isRegion: isRegion, event) }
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
      && (behaviour.isIOS || state != .noPermission)
  }

  func install(_ settings: AppSettings) {
    stopApp()
    self.settings = settings
    // What an earlier day left in the log, for the rig to pass over.
    announceProcess(pid: 3000, age: .hours(2))
    log.write(
      "didDiscover: 0 rssi=-60 appState=0", by: .init(name: App.processName, pid: 3000), age: .hours(2))
  }

  /// Ends the app, and everything that the system would keep for it.
  func stopApp() {
    wantsRestoration = false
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
    if new == .forceQuit { wantsRestoration = false }
    if endsApp { endProcess() }
    if new == .noPermission { location.monitor([]) }
    refresh()
    if isRadioOn, !wasOn { app?.bluetoothCameOn() }
    if isForeground, !wasForeground { app?.cameToForeground() }
    if isForeground, !isStalled { flush() }
  }

  func refresh() {
    central.refresh()
    peripheral.refresh()
    location.refresh()
  }

  /// Hands the app an event, relaunching it if need be. Only region events reach an app in the
  /// background that has no background mode.
  func deliver(isRegion: Bool = false, _ event: @escaping @Loop (App) -> Void) {
    guard !isStalled else { return stalledEvents.append((isRegion, event)) }
    if let app, isRegion || isForeground || hasBackgroundMode { return event(app) }
    queued.append(event)
    guard app == nil, relaunch == nil else { return }
    relaunch = Loop.after(random.span(in: Behaviour.relaunchTime)) { [self] in
      launch()
      flush()
    }
  }

  func whenAppRuns(_ action: @escaping @Loop () -> Void) {
    overdue.append(action)
    runOverdueTimers()
  }

  private func runOverdueTimers() {
    while !isStalled, !overdue.isEmpty { overdue.removeFirst()() }
  }

  private func flush() {
    guard let app else { return }
    while !queued.isEmpty { queued.removeFirst()(app) }
  }

  private func launch() {
    relaunch.take()?.cancel()
    lastPID += 1
    announceProcess(pid: lastPID)
    let app = App(on: self, pid: lastPID, flaws: flaws)
    self.app = app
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
    (queued, stalledEvents, overdue) = ([], [], [])
    app.take()?.end()
    let isRestorable = behaviour.isIOS && wantsRestoration && hasBackgroundMode
    if isRestorable { central.abandonRequests() } else { central.reset() }
    if !isRestorable || !behaviour.restoresPeripherals { peripheral.reset() }
    location.isRanging = false
    if !behaviour.isIOS { location.monitor([]) }
  }

  func close() {
    isParked = true
    central.close()
    location.close()
  }
}
