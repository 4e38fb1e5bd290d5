/// Tells the app's lines from the rest, and notices its launches and ends.
package struct AppTracker {
  private var pids: Set<Int> = []
  /// The driver's list, as it last was. Only a change in it is news: a pid may since have been reused.
  private var reported: [Int] = []
  private var currentPID: Int?
  /// Those that were seen starting as another package.
  private var othersPIDs: Set<Int> = []
  private var onIOS = IOSAppTracker()

  package init() {}

  /// After a line of which it cannot say whether it is the app's, why not.
  package var doubt: String? {
    onIOS.isConfused
      ? "two running processes have the app's name, and the log does not say which is the app" : nil
  }

  /// `lifecycle` is `launched`, `crashed` or `exited`.
  package mutating func classify(_ entry: LogEntry, app: AppLines) -> (isApp: Bool, lifecycle: String?) {
    switch app {
    case .all: return (true, nil)
    case .process(let executable, let bundle):
      return onIOS.classify(entry, executable: executable, bundle: bundle)
    case .package(let name, let known, let user):
      if known != reported {
        pids.formUnion(known)
        reported = known
      }
      if let pid = entry.pid, let shown = entry.package,
        shown.isProcess(of: name) || shown.isShort(for: name) && !othersPIDs.contains(pid)
      {
        pids.insert(pid)
      }
      let lifecycle = readActivityManager(entry, package: name, user: user)
      return (entry.pid.map(pids.contains) ?? false, lifecycle)
    }
  }

  private mutating func readActivityManager(_ entry: LogEntry, package: String, user: Int) -> String? {
    guard let tag = entry.process, tag.hasPrefix("am_") || tag == "ActivityManager" else { return nil }
    let fields = entry.message.utf8.dropFirst().dropLast().split(separator: UInt8(ascii: ","), maxSplits: 4)
      .prefix(4).map {
        String(Substring($0))
      }
    switch tag {
    case "am_proc_start":
      guard fields.count >= 4, let pid = Int(fields[1]) else { return nil }
      return started(pid, name: Int(fields[0]) == user ? fields[3] : "", package: package)
    // A crash gives the pid and then the user, or on some versions the other way round.
    case "am_crash":
      return fields.prefix(3).last == package && fields.prefix(2).contains("\(user)") ? "crashed" : nil
    case "am_proc_died": return fields.prefix(3).last == package && fields.first == "\(user)" ? "exited" : nil
    case "ActivityManager":
      // `Start proc 8120:com.example.app/u0a211 for ...`, for logs that lack the events buffer.
      guard entry.message.hasPrefix("Start proc ") else { return nil }
      let parts = entry.message.dropFirst(11).prefix { $0 != "/" }.split(separator: ":", maxSplits: 1)
      guard parts.count == 2, let pid = Int(parts[0]) else { return nil }
      let owner = entry.message.drop { $0 != "/" }.dropFirst(2).prefix(while: \.isNumber)
      let isOtherUser = entry.message.contains("/u") && Int(owner) ?? user != user
      return started(pid, name: isOtherUser ? "" : String(parts[1]), package: package)
    default: return nil
    }
  }

  private mutating func started(_ pid: Int, name: String, package: String) -> String? {
    guard name.isProcess(of: package) else {
      pids.remove(pid)
      if othersPIDs.count < 100_000 { othersPIDs.insert(pid) }
      return nil
    }
    pids.insert(pid)
    guard name == package, currentPID != pid else { return nil }
    currentPID = pid
    return "launched"
  }
}

extension String {
  /// Android Studio shortens a long name to its first three letters, three dots, and its end: `com...ample.app`,
  /// or `no....droid.x`.
  fileprivate func isShort(for package: String) -> Bool {
    let tail = dropFirst(6)
    return hasPrefix(package.prefix(3) + "...") && tail.count >= 4 && package.hasSuffix(tail)
  }
}

extension StringProtocol {
  /// An Android app's other processes are named like `com.example.app:scanner`.
  package func isProcess(of package: String) -> Bool { self == package || hasPrefix("\(package):") }
}
