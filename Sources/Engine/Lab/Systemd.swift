import Basics
import EventLoop
import Glibc

/// blerig's timers in the user's or the system's service manager.
package struct Systemd: Sendable {
  package struct Entry: Sendable {
    package let name: String
    package let calendar: String
    package let command: String
  }

  package let isSystem: Bool
  package let folder: String

  package init(isSystem: Bool) throws(InputError) {
    self.isSystem = isSystem
    let configuration =
      environmentVariable("XDG_CONFIG_HOME").flatMap { $0.isEmpty ? nil : $0 }
      ?? environmentVariable("HOME").map { "\($0)/.config" }
    guard let folder = isSystem ? "/etc/systemd/system" : configuration.map({ "\($0)/systemd/user" }) else {
      throw InputError("HOME is not set, so there is no place for a user's timers; use --system")
    }
    self.folder = folder
  }

  /// `sudo` resets `PATH`, which loses the folder in which pipx installs the iPhone tools. This adds it again.
  package static var pathBehindSudo: String? {
    let path = environmentVariable("PATH")
    guard let user = environmentVariable("SUDO_USER"), let home = getpwnam(user)?.pointee.pw_dir else {
      return path
    }
    return [path, "\(String(cString: home))/.local/bin"].compactMap(\.self).joined(separator: ":")
  }

  /// A schedule's two files, by their paths.
  package func files(of schedule: Schedule) -> [(path: String, text: String)] {
    let user = isSystem ? environmentVariable("SUDO_USER") ?? ThisHost.user : nil
    return [
      (path(schedule.name, "service"), schedule.service(user: user)),
      (path(schedule.name, "timer"), schedule.timer),
    ]
  }

  /// Leaves nothing behind if systemd will not take it.
  @Loop package func add(_ schedule: Schedule) async throws {
    let files = files(of: schedule)
    if let taken = files.first(where: { Files.exists($0.path) }) {
      throw InputError("\(taken.path.printable) exists; remove that schedule first, or give another --name")
    }
    do {
      try Files.makeFolder(folder)
      for file in files { try Files.write(Bytes(file.text.utf8), to: file.path) }
      try await control("daemon-reload")
      try await control("enable", "--now", unit(schedule.name, "timer"))
    } catch {
      for file in files { unlink(file.path) }
      throw RigFault(
        "\(error)\nNothing was scheduled. --print shows the units, and --cron a line for crontab.")
    }
  }

  /// A run that is under way goes on.
  @Loop package func remove(_ name: String) async throws {
    guard entries.contains(where: { $0.name == name }) else {
      throw InputError(
        "there is no \(isSystem ? "system" : "user") schedule \(name.quoted)\(name.suggestion(from: entries.map(\.name)))"
      )
    }
    try await control("disable", "--now", unit(name, "timer"))
    for kind in ["timer", "service"] where Files.exists(path(name, kind)) {
      try systemCall("remove \(path(name, kind).printable)") { unlink(path(name, kind)) }
    }
    try await control("daemon-reload")
  }

  package var entries: [Entry] {
    Files.names(in: folder).filter { $0.hasPrefix(Schedule.prefix) && $0.hasSuffix(".timer") }.map { file in
      let name = String(file.dropFirst(Schedule.prefix.count).dropLast(".timer".count))
      let line = setting("ExecStart", in: path(name, "service"))
      let command = line.firstRange(of: " run ").map { "blerig" + line[$0.lowerBound...] } ?? line
      return Entry(name: name, calendar: setting("OnCalendar", in: path(name, "timer")), command: command)
    }
  }

  private func setting(_ key: String, in path: String) -> String {
    let text = String(decoding: (try? Files.read(path, limit: 1 << 20)) ?? [], as: UTF8.self)
    return text.split(separator: "\n").first { $0.hasPrefix(key + "=") }.map {
      String($0.dropFirst(key.count + 1))
    } ?? ""
  }

  private func unit(_ name: String, _ kind: String) -> String { "\(Schedule.prefix)\(name).\(kind)" }
  private func path(_ name: String, _ kind: String) -> String { "\(folder)/\(unit(name, kind))" }

  @Loop private func control(_ words: String...) async throws {
    try await Program(["systemctl"] + (isSystem ? [] : ["--user"]) + words).output(timeout: .seconds(60))
  }
}
