import Basics
import EventLoop
import PhoneLogs

/// Commands to one Android phone, and readings from it.
@Loop struct ADB {
  let serial: String

  static let missing: Finding = ("adb is not installed", "install it with 'sudo apt install adb'")

  /// A connection that airplane mode would cut.
  var isWireless: Bool { serial.contains(":") || serial.contains("._adb") }

  /// Each phone's serial number and state, such as `device` or `no permissions (...)`.
  static func devices() async throws -> [(serial: String, state: String)] {
    let program = Program(["adb", "devices", "-l"])
    let lines = try await program.output(timeout: .seconds(30)).lines
    guard let header = lines.firstIndex(where: { $0.hasPrefix("List of devices") }) else {
      throw RigFault("\(program) printed no list of devices")
    }
    return lines[(header + 1)...].filter { !$0.hasPrefix("*") }.compactMap { line in
      let words = line.split(whereSeparator: \.isWhitespace).map(String.init)
      guard words.count >= 2 else { return nil }
      return (words[0], words[1] == "no" ? "no permissions" : words[1])
    }
  }

  static func findPhones() async throws -> [FoundPhone] {
    var phones: [FoundPhone] = []
    for (serial, state) in try await devices() {
      var phone = FoundPhone(identifier: serial, finding: finding(serial: serial, state: state))
      if phone.finding == nil {
        do { phone.details = try await ADB(serial: serial).details(app: nil) } catch {
          phone.finding = ("\(error)", "plug it in again")
        }
      }
      phones.append(phone)
    }
    return phones
  }

  /// Nil for a phone that is ready.
  static func finding(serial: String, state: String?) -> Finding? {
    let phone = "the Android phone \(serial.quoted)"
    return switch state {
    case "device": nil
    case nil: ("\(phone) is not attached", "plug it in with USB debugging on; 'blerig devices' lists phones")
    case "unauthorized", "authorizing":
      ("\(phone) has not authorised this computer", "unlock it, and allow USB debugging when it asks")
    case "no permissions":
      (
        "adb may not open \(phone)",
        "install android-sdk-platform-tools-common for its udev rules, join the group plugdev, and plug it in again"
      )
    case let state?: ("\(phone) is \(state.printable)", "let it start up fully, and plug it in again")
    }
  }

  /// adb joins its arguments and hands them to the phone's shell, so each word is quoted for that.
  func command(_ words: [String]) -> Program { script(words.map(\.shellWord).joined(separator: " ")) }

  func script(_ text: String) -> Program { Program(["adb", "-s", serial, "shell", text]) }

  @discardableResult
  func shell(_ words: String...) async throws -> String { try await Self.run(command(words)) }

  /// For a command that some phones lack: nil if this one refused it.
  @discardableResult
  func attempt(_ words: String...) async throws -> String? {
    let result = try await Self.reach(command(words))
    return Self.refusal(in: result) == nil ? result.output.trimmed : nil
  }

  @discardableResult
  static func run(_ program: Program) async throws -> String {
    let result = try await reach(program)
    if let refusal = refusal(in: result) { throw RigFault("\(program) \(refusal)") }
    return result.output.trimmed
  }

  /// Throws if adb did not get as far as the phone's shell.
  private static func reach(_ program: Program) async throws -> Program.Result {
    let result = try await program.run(timeout: .seconds(30))
    if let line = result.errors.lines.first(where: { $0.hasPrefix("error: ") || $0.hasPrefix("adb: ") }) {
      throw RigFault("\(program) failed: \(line.printable)")
    }
    return result
  }

  /// Android's commands often print an error and still exit with 0.
  private static func refusal(in result: Program.Result) -> String? {
    if result.status != 0 { return result.complaint }
    let signs = [
      "Error", "error:", "Exception", "java.lang.", "Unknown command", "Can't find service", "** No",
    ]
    let lines = (String(result.output.prefix(500)) + "\n" + result.errors).lines
    return lines.first { line in signs.contains { line.hasPrefix($0) } }.map { "failed: \($0.quoted)" }
  }
}

extension ADB {
  /// Nil if it is not set.
  func setting(_ table: String, _ name: String) async throws -> String? {
    let value = try await shell("settings", "get", table, name)
    return value == "null" || value.isEmpty ? nil : value
  }

  func isBluetoothOn() async throws -> Bool? { try await setting("global", "bluetooth_on").map { $0 != "0" } }

  /// The setting changes at once, but an app that starts before the adapter has cannot scan.
  func awaitBluetooth() async throws {
    var state: String?
    let isDone = try await poll(upTo: .seconds(15)) {
      state = try await attempt("dumpsys", "bluetooth_manager")?.word(after: "enabled: ")
      return state != "false"
    }
    guard isDone else { throw RigFault("Bluetooth would not turn on again") }
    if state == nil { try await Loop.sleep(for: .seconds(3)) }
  }

  func isScreenLit() async throws -> Bool? {
    let dump = try await shell("dumpsys", "power")
    let state = dump.word(after: "mWakefulness=") ?? dump.word(after: "getWakefulnessLocked()=")
    return state.map { $0 == "Awake" || $0 == "Dreaming" }
  }

  func isLockScreenUp() async throws -> Bool? {
    let dump = try await shell("dumpsys", "window")
    let values = ["mDreamingLockscreen=", "mShowingLockscreen=", "isKeyguardShowing="].compactMap(dump.word)
    return values.isEmpty ? nil : values.contains("true")
  }

  func isInFront(_ app: String) async throws -> Bool? {
    let dump = try await shell("dumpsys", "activity", "activities")
    let resumed = dump.split(whereSeparator: \.isNewline).map(String.init).filter {
      $0.mentions("ResumedActivity")
    }
    return resumed.isEmpty ? nil : resumed.contains { $0.mentions(" \(app)/") }
  }

  /// The app's main process.
  func pid(of app: String) async throws -> Int? {
    let program = command(["pidof", app])
    let result = try await Self.reach(program)
    let words = (result.output + " " + result.errors).split(whereSeparator: \.isWhitespace)
    guard result.status <= 1, words.allSatisfy({ Int($0) != nil }) else {
      throw RigFault("\(program) \(result.complaint)")
    }
    return words.first.flatMap { Int($0) }
  }

  /// With those of its services.
  func pids(of app: String) async throws -> [Int] {
    let rows = try await attempt("ps", "-A")?.lines.map { $0.split(separator: " ") } ?? []
    let others = rows.filter { $0.count > 2 && $0.last?.isProcess(of: app) == true }.compactMap { Int($0[1]) }
    return Set(others + [try await pid(of: app)].compactMap { $0 }).sorted()
  }

  func hasApp(_ app: String) async throws -> Bool {
    app.hasPrefix("-") ? false : try await attempt("pm", "path", app)?.hasPrefix("package:") == true
  }

  func clock() async throws -> ClockReading {
    // Old builds of `date` have no %N.
    if let reading = try await attempt("date", "+%s.%N").flatMap(ClockReading.init(parsing:)) {
      return reading
    }
    let text = try await Self.run(script("echo $EPOCHREALTIME"))
    guard let reading = ClockReading(parsing: text) else {
      throw RigFault("the phone gave \(text.quoted) as its time")
    }
    return reading
  }

  func details(app: String?) async throws -> PhoneDetails {
    var details = PhoneDetails(
      platform: .android, os: try await shell("getprop", "ro.build.version.release"), model: try await model()
    )
    if let battery = try await attempt("dumpsys", "battery") {
      details.battery = battery.word(after: "  level: ").flatMap { Int($0) }
      let sources = ["AC", "USB", "Wireless"].compactMap { battery.word(after: "\($0) powered: ") }
      details.isCharging = sources.isEmpty ? nil : sources.contains("true")
    }
    if let app, let dump = try await attempt("dumpsys", "package", app),
      let code = dump.word(after: "versionCode=")
    {
      details.appBuild = dump.word(after: "versionName=").map { "\($0) (\(code))" } ?? code
    }
    return details
  }

  /// Makers keep the name on the box in different places, and often a part number in `ro.product.model`.
  private func model() async throws -> String {
    for key in ["ro.product.marketname", "ro.vendor.oplus.market.name", "ro.config.marketing_name"] {
      if let name = try await attempt("getprop", key), !name.isEmpty { return name }
    }
    let model = try await shell("getprop", "ro.product.model")
    return model.hasPrefix("SM-") ? try await setting("global", "default_device_name") ?? model : model
  }
}
