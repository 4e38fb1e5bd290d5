import Basics
import EventLoop
import PhoneLogs

/// Commands to one iPhone, through pymobiledevice3. Without it, libimobiledevice gives details, the
/// clock and the log.
@Loop final class IOSTools {
  /// The version that blerig is tested with. Others are used if they have the options that it needs.
  static let testedVersion = "11.45.0"
  static let install = "run 'pipx install --force pymobiledevice3==\(testedVersion)'"
  static let missing: Finding = ("pymobiledevice3 is not installed", install)

  let udid: String
  let isFallback = IOSTools.isFallback
  private let usesTunneld: Bool
  /// From iOS 17.4, a command can make its own tunnel. Unless it is told to, it first tries without one.
  var makesOwnTunnel = false
  /// ideviceinfo starts many times faster than Python does, which makes the clock's bound that much tighter.
  private var prefersIdeviceinfo = isInstalled("ideviceinfo")

  init(udid: String, usesTunneld: Bool = false) {
    self.udid = udid
    self.usesTunneld = usesTunneld
  }

  static var isAvailable: Bool { isInstalled("pymobiledevice3") || isFallback }
  private static var isFallback: Bool { !isInstalled("pymobiledevice3") && isInstalled("ideviceinfo") }

  static func version() async throws -> String { try await run(python(["version"])).trimmed }

  /// Nil if this version's help lists every option that the driver relies on.
  static func finding(forVersion version: String) async throws -> Finding? {
    if version == testedVersion { return nil }
    let needs = [
      (
        ["developer", "dvt", "launch"], ["--no-kill-existing", "--env", "--udid", "--tunnel", "--userspace"]
      ),
      (["syslog", "live"], ["--format", "--udid"]), (["usbmux", "list"], ["--simple"]),
    ]
    for (words, options) in needs {
      var program = python(words + ["--help"])
      program.environment["COLUMNS"] = "200"
      let help = try await program.run(timeout: .seconds(60)).output
      guard let option = options.first(where: { !help.mentions($0) }) else { continue }
      return ("pymobiledevice3 \(version.quoted) has no '\(words.joined(separator: " ")) \(option)'", install)
    }
    return nil
  }

  static func udids() async throws -> [String] {
    let listed =
      isFallback
      ? try await run(Program(["idevice_id", "-l"])).lines
      : try await json(python(["usbmux", "list", "--simple"])).array?.compactMap(\.string) ?? []
    return Set(listed).sorted()
  }

  static func findPhones() async throws -> [FoundPhone] {
    var phones: [FoundPhone] = []
    for udid in try await udids() {
      var phone = FoundPhone(identifier: udid)
      let tools = IOSTools(udid: udid)
      do { phone.details = try await tools.details() } catch { phone.finding = tools.silence(error) }
      phones.append(phone)
    }
    return phones
  }

  /// pymobiledevice3 prints the phone's times in the host's zone, with no offset.
  private static func python(_ words: [String]) -> Program {
    Program(["pymobiledevice3", "--no-color"] + words, environment: ["TZ": "UTC", "PYTHONUNBUFFERED": "1"])
  }

  func command(_ words: [String], _ values: [String] = []) -> Program {
    var target = ["--udid", udid]
    if usesTunneld, words.first == "developer" || words.first == "remote" {
      target = ["--tunnel", udid]
    } else if words.contains("core-device") || words.first == "remote" {
      target = []  // These have no --udid, and read the variable instead.
    } else if makesOwnTunnel, words.contains("dvt") {
      target.append("--userspace")
    }
    var program = Self.python(words + target + (values.isEmpty ? [] : ["--"] + values))
    program.environment["PYMOBILEDEVICE3_UDID"] = udid
    return program
  }

  /// An error that is logged counts, whatever the exit status.
  @discardableResult
  static func run(_ program: Program, timeout: TimeSpan = .seconds(60)) async throws -> String {
    let result = try await program.run(timeout: timeout)
    let lines = (result.errors + "\n" + result.output.prefix(200)).lines
    if let line = lines.first(where: { $0.mentions("] ERROR ") || $0.hasPrefix("ERROR:") }) {
      let cause = line.split(separator: "ERROR", maxSplits: 1).last?.drop { $0 == ":" }.trimmed ?? line
      throw RigFault("\(program) failed: \(String(cause.prefix(300)).printable)")
    }
    guard result.status == 0 else { throw RigFault("\(program) \(result.complaint)") }
    return result.output
  }

  private static func json(_ program: Program) async throws -> JSON {
    let text = try await run(program)
    do { return try JSON(parsing: text) } catch { throw RigFault("\(program) gave no answer: \(error)") }
  }

  /// Nil where the phone or its developer image has no such service.
  private func optional<Value>(_ read: @Loop () async throws -> Value?) async throws -> Value? {
    do { return try await read() } catch is RigFault { return nil }
  }

  func lockdownValues(domain: String? = nil) async throws -> JSON {
    guard isFallback else {
      return try await Self.json(
        command(["lockdown", domain == nil ? "info" : "get"], domain.map { [$0] } ?? []))
    }
    let text = try await Self.run(Program(["ideviceinfo", "-u", udid] + (domain.map { ["-q", $0] } ?? [])))
    return .object(
      text.lines.map { $0.split(separator: ": ", maxSplits: 1).map(String.init) }.filter { $0.count == 2 }.map
      {
        JSON.Member($0[0], Int($0[1]).map(JSON.integer) ?? Bool($0[1]).map(JSON.bool) ?? .string($0[1]))
      })
  }

  func details() async throws -> PhoneDetails {
    let values = try await lockdownValues()
    guard let type = values["ProductType"].string, let os = values["ProductVersion"].string else {
      throw RigFault("the iPhone \(udid.quoted) did not give its model and version")
    }
    let battery = try await optional { try await lockdownValues(domain: "com.apple.mobile.battery") } ?? .null
    // A full battery does not charge, but it is the cable that changes how a phone sleeps.
    return PhoneDetails(
      platform: .ios, os: os, model: IPhoneModels.name(of: type),
      battery: battery["BatteryCurrentCapacity"].integer,
      isCharging: battery["ExternalConnected"].bool ?? battery["BatteryIsCharging"].bool)
  }

  /// For a phone that is attached and gives no details.
  func silence(_ error: any Error) -> Finding {
    ("the iPhone \(udid.quoted) does not answer: \(error)", "unlock it, and tap Trust when it asks")
  }

  /// Nil if it is not installed.
  func app(_ id: String) async throws -> (executable: String, name: String, build: String?, folder: String?)?
  {
    let info = try await Self.json(command(["apps", "query"], [id]))[id]
    let (name, code) = (info["CFBundleShortVersionString"].string, info["CFBundleVersion"].string)
    let build = name.flatMap { name in code.map { "\(name) (\($0))" } } ?? name ?? code
    let shownName = info["CFBundleDisplayName"].string ?? info["CFBundleName"].string
    return info["CFBundleExecutable"].string.map { ($0, shownName ?? $0, build, info["Path"].string) }
  }

  /// Nil before iOS 16, which has no such mode.
  func isDeveloperModeOn() async throws -> Bool? {
    try await optional { try await Self.json(command(["amfi", "developer-mode-status"])).bool }
  }

  func clock() async throws -> ClockReading {
    if prefersIdeviceinfo {
      let program = Program(["ideviceinfo", "-u", udid, "-k", "TimeIntervalSince1970"])
      let text = isFallback ? try await Self.run(program) : try await optional { try await Self.run(program) }
      if let reading = text.flatMap(ClockReading.init(parsing:)) { return reading }
      if isFallback { throw RigFault("\(program) gave no time") }
    }
    let text = try await Self.run(command(["lockdown", "date"])).trimmed
    var cursor = Cursor(Bytes(text.utf8)[...])
    guard let time = cursor.civilTime()?.resolved(in: .utc, near: .host)?.time else {
      throw RigFault("the phone gave \(text.quoted) as its time")
    }
    prefersIdeviceinfo = false
    return ClockReading(time: time, resolution: .microseconds(1))
  }

  var log: Program {
    isFallback
      ? Program(["idevicesyslog", "-u", udid, "-x", "--no-colors"])
      : command(["syslog", "live", "--format", "json"])
  }
}

/// The developer services, which need Developer Mode and the developer disk image.
extension IOSTools {
  /// `auto-mount` may fetch an image from the internet even when one is mounted, so that is asked first.
  func mountDeveloperImage() async throws {
    if try await hasDeveloperImage() == true { return }
    try await Self.run(command(["mounter", "auto-mount"]), timeout: .minutes(5))
  }

  /// Nil if the phone does not answer.
  func hasDeveloperImage() async throws -> Bool? {
    try await optional { try await Self.json(command(["mounter", "list"])).array }?.contains {
      $0["MountPath"].string?.hasSuffix("/Developer") == true || $0["DiskImageType"].string == "Developer"
    }
  }

  /// Nil if the app is not running.
  func process(of id: String) async throws -> (pid: Int, isInFront: Bool?)? {
    let program = command(["developer", "dvt", "proclist"])
    guard let all = try await Self.json(program).array, !all.isEmpty else {
      throw RigFault("\(program) listed no process")
    }
    // Never 0, which as a signal's target means a whole group.
    guard let found = all.first(where: { $0["bundleIdentifier"].string == id }),
      let pid = found["pid"].integer,
      pid > 0
    else { return nil }
    // Only a process in front has the key, so it says nothing unless some process does.
    let isTold = all.contains { $0["foregroundRunning"].bool != nil }
    return (pid, isTold ? found["foregroundRunning"].bool == true : nil)
  }

  func launch(_ id: String, afresh: Bool, environment: [String: String] = [:]) async throws {
    let options =
      [afresh ? "--kill-existing" : "--no-kill-existing"]
      + environment.map { "--env=\($0.key)=\($0.value)" }.sorted()
    // pymobiledevice3 splits the last argument as a shell would.
    let program = command(["developer", "dvt", "launch"] + options, [id.shellWord])
    guard try await Self.run(program).mentions("launched with pid") else {
      throw RigFault("\(program) launched nothing")
    }
  }

  func kill(_ pid: Int) async throws {
    try await Self.run(command(["developer", "dvt", "kill"], ["\(pid)"]))
  }

  /// Whether the mounted developer image has the service that presses buttons. Nil if the phone does not say.
  func hasButtons() async throws -> Bool? {
    let info = try await optional { try await Self.json(command(["remote", "rsd-info"])) }
    return info?["Services"].members?.contains { $0.key == "com.apple.coredevice.hid.indigo" }
  }

  func press(_ button: String) async throws {
    try await Self.run(command(["developer", "core-device", "hid", "button"], [button]))
  }

  /// An always-on display that is dimmed, `inactiveOn`, counts as dark.
  func isScreenLit() async throws -> Bool? {
    let info = try await optional {
      try await Self.json(command(["developer", "core-device", "get-display-info"]))
    }
    let places = [info ?? .null] + (info?["displays"].array ?? [])
    let state = places.lazy.compactMap { $0["backlightState"].string }.first
    return state.flatMap { $0 == "unknown" ? nil : $0.hasPrefix("active") }
  }
}
