import Basics
import EventLoop

/// Restarts an iPhone, and knows how long its commands take.
@Loop final class IOSUpkeep {
  /// Each command starts Python, and most also build a tunnel.
  private var commandTime = TimeSpan.seconds(3)
  private var clockTime = TimeSpan.seconds(1)
  private var isBack = false

  func timeCommands(of tools: IOSTools) async throws {
    do {
      let start = Loop.now
      _ = try await tools.clock()
      let middle = Loop.now
      _ = try await tools.process(of: "com.apple.calculator")
      (clockTime, commandTime) = (middle - start, Loop.now - middle)
    } catch is RigFault {
      // The trial that needs the command will say what is wrong with it.
    }
  }

  /// The numbers count the commands that `IOSDriver` gives for each thing. From iOS 17 it also reads the screen.
  func pace(hasCoreDevice: Bool) -> PhonePace {
    let counts: [PhoneState: Int] =
      hasCoreDevice
      ? [
        .foreground: 4, .background: 5, .locked: 7, .lockedLit: 8, .suspended: 5, .terminated: 7,
        .rebooted: 7,
      ]
      : [.foreground: 2, .background: 3, .suspended: 3, .terminated: 5, .rebooted: 6]
    var pace = PhonePace()
    for state in PhoneState.allCases {
      pace.states[state] = counts[state].map { commandTime * $0 } ?? PhonePace.person + commandTime * 5
    }
    pace.states[.suspended]? += .seconds(10)
    pace.restart = commandTime * (hasCoreDevice ? 3 : 1)
    pace.check = hasCoreDevice ? commandTime : .zero
    pace.log = PhonePace.log(reading: clockTime)
    return pace
  }

  func willReboot() { isBack = false }

  func reboot(_ tools: IOSTools) async throws {
    try await IOSTools.run(tools.command(["diagnostics", "restart"]))
    if case .contradicted(let found) = try await awaitReboot(tools) { throw RigFault(found) }
  }

  /// A restart drops the developer image. So a phone that answers without one has restarted, and gets it back.
  func awaitReboot(_ tools: IOSTools) async throws -> StateCheck {
    if isBack { return .confirmed }
    var hasImage: Bool?
    let start = Loop.now
    _ = try await poll(upTo: .minutes(5), every: .seconds(1)) {
      hasImage = try await tools.hasDeveloperImage()
      return hasImage == false || (hasImage == true && Loop.now - start > .minutes(1))
    }
    guard let hasImage else {
      return .contradicted("it has not come back within 5 minutes; with a passcode, somebody must unlock it")
    }
    if hasImage { return .contradicted("it has not restarted") }
    try await tools.mountDeveloperImage()
    isBack = true
    return .confirmed
  }
}

extension IOSTools {
  /// Keeps the app's data and its permissions. No command grants any.
  func install(_ path: String) async throws {
    guard Self.isAvailable, !isFallback else { throw RigFault(Self.missing) }
    try await Self.run(command(["apps", "install"], [path]), timeout: Phone.installTimeout)
  }

  func battery() async throws -> BatteryReading {
    let values = try await lockdownValues(domain: "com.apple.mobile.battery")
    let signs = ["ExternalConnected", "BatteryIsCharging"].compactMap { values[$0].bool }
    guard let percent = values["BatteryCurrentCapacity"].integer, (0...100).contains(percent), !signs.isEmpty
    else { throw RigFault("the iPhone does not give its charge and its source of power") }
    return BatteryReading(percent: Double(percent), supply: signs.contains(true) ? .cable : .battery)
  }
}
