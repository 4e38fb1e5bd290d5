import Basics

/// A command to run at a time of day, written as systemd units or as a cron line.
package struct Schedule: Sendable {
  package static let prefix = "blerig-"
  private static let weekdays = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]

  package let name: String
  private let time: TimeOfDay
  /// Monday is 0. Empty for every day.
  private let days: [Int]
  private let command: [String]
  private let folder: String
  private let environment: Facts

  /// `days` is like `Mon..Fri` or `Sat,Sun`.
  package init(
    name: String, at time: TimeOfDay, days: String?, command: [String], folder: String, environment: Facts
  ) throws(InputError) {
    try Self.check(name: name)
    if let odd = (command + [folder] + environment.map(\.value)).first(where: { $0.printable != $0 }) {
      throw InputError("\(odd.quoted) has a control character, which a schedule cannot hold")
    }
    self.name = name
    self.time = time
    self.days = try days.map(Self.days) ?? []
    self.command = command
    self.folder = folder
    self.environment = environment
  }

  package static func check(name: String) throws(InputError) {
    guard (1...64).contains(name.count),
      name.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "-" || $0 == "_") })
    else {
      throw InputError("\(name.quoted) cannot name a schedule; use up to 64 letters, digits, - and _")
    }
  }

  private static func days(_ text: String) throws(InputError) -> [Int] {
    var days: Set<Int> = []
    for item in text.replacing("..", with: "-").split(separator: ",", omittingEmptySubsequences: false) {
      let ends = item.split(separator: "-", omittingEmptySubsequences: false).map { end in
        weekdays.firstIndex { $0.lowercased() == end.trimmed.lowercased() }
      }
      guard ends.count <= 2, let first = ends[0], let last = ends[ends.count - 1] else {
        throw InputError("\(text.quoted) is not a list of days; write one like Mon..Fri or Sat,Sun")
      }
      days.formUnion((first...first + (last - first + 7) % 7).map { $0 % 7 })
    }
    return days.sorted()
  }

  /// With a `user`, it is a system unit that runs as them, with the right that `hci:` needs.
  package func service(user: String?) -> String {
    // The first word takes no variables and few characters, so env(1) sets the folder and starts blerig.
    let words = ["--chdir=\(folder)"] + environment.map { "\($0.name)=\($0.value)" } + launch
    return """
      [Unit]
      Description=blerig: \(name)

      [Service]
      Type=oneshot
      ExecStart=/usr/bin/env \(words.map(Self.forSystemd).joined(separator: " "))
      TimeoutStartSec=infinity
      # Only blerig is asked to stop, so that its helpers can still put the phones back.
      KillMode=mixed
      \(user.map { "User=\(Self.forSystemd($0))\nAmbientCapabilities=CAP_NET_ADMIN CAP_SYS_NICE\n" } ?? "")
      """
  }

  /// env(1) would take a program whose path has `=` for a variable.
  private var launch: [String] {
    command.first?.contains("=") == true ? ["/usr/bin/nice", "-n0"] + command : command
  }

  package var timer: String {
    """
    [Unit]
    Description=blerig: \(name)

    [Timer]
    OnCalendar=\(days.isEmpty ? "" : days.map { Self.weekdays[$0] }.joined(separator: ",") + " ")*-*-* \(time):00

    [Install]
    WantedBy=timers.target

    """
  }

  package var cronLine: String {
    let weekdays = days.isEmpty ? "*" : days.map { String(($0 + 1) % 7) }.joined(separator: ",")
    let words = environment.map { "\($0.name)=\(Self.forCron($0.value))" } + command.map(Self.forCron)
    return
      "\(time.minute) \(time.hour) * * \(weekdays) cd \(Self.forCron(folder)) && \(words.joined(separator: " "))\n"
  }

  private static func isPlain(_ word: String, also extra: String = "") -> Bool {
    !word.isEmpty
      && word.unicodeScalars.allSatisfy {
        $0.isASCII
          && ($0.properties.isAlphabetic || ("0123456789/._-:,+" + extra).unicodeScalars.contains($0))
      }
  }

  /// systemd.service(5), "Command lines".
  private static func forSystemd(_ word: String) -> String {
    let escapes: [Unicode.Scalar: String] = ["\\": "\\\\", "\"": "\\\"", "%": "%%", "$": "$$"]
    return isPlain(word, also: "=")
      ? word : "\"" + word.unicodeScalars.map { escapes[$0] ?? String($0) }.joined() + "\""
  }

  /// Quoted for the shell. cron ends a command at a bare `%`, and lets a backslash hide the next character.
  private static func forCron(_ word: String) -> String {
    let escapes: [Unicode.Scalar: String] = ["'": "'\"'\"'", "%": "'\\%'", "\\": "\\''"]
    return isPlain(word) ? word : "'" + word.unicodeScalars.map { escapes[$0] ?? String($0) }.joined() + "'"
  }
}
