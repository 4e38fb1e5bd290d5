import Basics
import EventLoop

/// Installing an app, restarting the phone, and telling an emulator from a phone.
extension ADB {
  /// An emulator that is reached with `adb connect` has an address for its serial number.
  func isEmulator() async throws -> Bool {
    if serial.hasPrefix("emulator-") { return true }
    for key in ["ro.boot.qemu", "ro.kernel.qemu"] where try await attempt("getprop", key) == "1" {
      return true
    }
    return false
  }

  /// Keeps the app's data. False if the phone would not let its permissions be granted.
  func install(_ path: String) async throws -> Bool {
    func failure(granting: Bool) async throws -> String? {
      // -d allows an older debug build, and -t one that Android Studio has marked as only for tests.
      let options = ["-r", "-d", "-t"] + (granting ? ["-g"] : [])
      let result = try await Program(["adb", "-s", serial, "install"] + options + [path])
        .run(timeout: Phone.installTimeout)
      let lines = (result.output + "\n" + result.errors).lines
      if result.status == 0, lines.contains("Success") { return nil }
      let verdict = lines.lazy.compactMap { line in
        line.firstRange(of: "Failure [").map { String(line[$0.lowerBound...].prefix(300)).printable }
      }
      return verdict.first ?? Self.denial(in: result) ?? "adb \(result.complaint)"
    }
    guard var cause = try await failure(granting: true) else { return true }
    if cause.mentions("GRANT_RUNTIME_PERMISSIONS") {
      guard let second = try await failure(granting: false) else { return false }
      cause = second
    }
    throw RigFault(cause, fix: Self.installFixes.first { cause.mentions($0.code) }?.fix)
  }

  private static let installFixes: [(code: String, fix: String)] = [
    (
      "UPDATE_INCOMPATIBLE",
      "sign it with the key of the installed build, or uninstall that, which deletes its data"
    ),
    ("VERSION_DOWNGRADE", "use a debuggable build, or uninstall the newer one"),
    ("USER_RESTRICTED", "in Developer options, turn on 'Install via USB'"),
    ("NO_MATCHING_ABIS", "build it for this phone's processor; an emulator usually needs x86_64"),
  ]

  /// It is new after each start of the phone. Nil if the phone does not say.
  func bootID() async throws -> String? {
    try await attempt("cat", "/proc/sys/kernel/random/boot_id").flatMap { $0.isEmpty ? nil : $0 }
  }

  /// Returns before the phone has gone down.
  func reboot() async throws { try await Self.run(Program(["adb", "-s", serial, "reboot"])) }

  /// Waits until the phone has started up with another `bootID` than `old`. With no such id, it must be seen
  /// to go away first.
  func awaitReboot(from old: String?) async throws -> StateCheck {
    var (wasAway, isUp) = (false, false)
    let start = Loop.now
    _ = try await poll(upTo: .minutes(5), every: .seconds(1)) {
      do {
        let id = try await bootID()
        // A phone that still answers a minute later is not going to restart.
        guard old == nil ? wasAway : id != nil && id != old else {
          return !wasAway && Loop.now - start > .minutes(1)
        }
        isUp = try await shell("getprop", "sys.boot_completed") == "1"
      } catch is RigFault {
        wasAway = true
      }
      return isUp
    }
    if isUp { return .confirmed }
    if wasAway { return .contradicted("it has not come back within 5 minutes") }
    return old == nil ? .unknown : .contradicted("it has not restarted")
  }
}
