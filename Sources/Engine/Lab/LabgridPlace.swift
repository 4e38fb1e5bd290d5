import Basics
import EventLoop
import Glibc
import YAML

/// A place on a labgrid coordinator, which stands for a rig that several hosts share.
package struct LabgridPlace: Sendable {
  package let name: String
  /// `host:port`; without it, `labgrid-client` reads `LG_COORDINATOR`.
  package let coordinator: String?

  private static let timeout = TimeSpan.seconds(60)

  /// `NAME`, or `{place: NAME, coordinator: HOST:PORT}`.
  package init?(_ field: Field) {
    let table = field.node.entries == nil ? nil : field.table(["place", "coordinator"])
    coordinator = table?["coordinator"]?.text()
    guard let name = (table == nil ? field : table?.required("place"))?.text() else { return nil }
    self.name = name
  }

  /// One try. A place that a dead blerig of this host left behind is released first.
  @Loop package func acquire(warn: (String) -> Void) async throws {
    if let holder = try await holder() {
      guard Holder(holder)?.isDead == true else { throw busy(holder) }
      // This releases it only if that holder still has it, so a rival's new hold is safe.
      if try await client(["release-from", holder]).run(timeout: Self.timeout).status == 0 {
        warn("The labgrid place \(name.quoted) was left by a run that died, and has been released.")
      }
    }
    let result = try await client(["acquire"]).run(timeout: Self.timeout)
    guard result.status != 0 else { return }
    if let holder = try await holder() { throw busy(holder) }
    if result.errors.contains("already acquired") { throw busy("somebody else") }
    throw RigFault("cannot acquire the labgrid place \(name.quoted): labgrid-client \(result.complaint)")
  }

  /// Does nothing if somebody else has it. Works in a cancelled task.
  @Loop package func release(warn: (String) -> Void) async {
    let program = client(["release-from", Holder.own.description])
    let outcome = await Loop.shielded {
      await Result(running: { try await program.output(timeout: Self.timeout) })
    }
    if case .failure(let error) = outcome {
      warn("The labgrid place \(name.quoted) could not be released: \(error)")
    }
  }

  private func busy(_ holder: String) -> Busy {
    Busy("the labgrid place \(name.quoted) is held by \(holder.printable)")
  }

  @Loop private func holder() async throws -> String? {
    let shown: String
    do {
      shown = try await client(["show"]).output(timeout: Self.timeout)
    } catch let fault as RigFault {
      throw RigFault(
        "cannot look up the labgrid place \(name.quoted): \(fault); 'pip install labgrid' gives the client")
    }
    func value(after prefix: String) -> String? {
      shown.split(separator: "\n").map(\.trimmed).first { $0.hasPrefix(prefix) }.map {
        String($0.dropFirst(prefix.count))
      }
    }
    // labgrid takes any part of a name, so 'bench' would silently take somebody's 'bench-2'. A name that
    // starts with + is a reservation's token.
    let aliases = value(after: "aliases: ")?.split(separator: ",").map(\.trimmed) ?? []
    if let found = value(after: "Place '").map({ String($0.dropLast(2)) }), found != name,
      !aliases.contains(name), !name.hasPrefix("+")
    {
      throw RigFault(
        "there is no labgrid place \(name.quoted), only \(found.quoted)",
        fix: "give its whole name in the rig file")
    }
    return value(after: "acquired: ").flatMap { $0 == "None" ? nil : $0 }
  }

  private func client(_ words: [String]) -> Program {
    let own = Holder.own
    return Program(
      ["labgrid-client"] + (coordinator.map { ["--coordinator=\($0)"] } ?? []) + ["--place=\(name)"] + words,
      environment: ["LG_HOSTNAME": own.host, "LG_USERNAME": own.user])
  }
}

/// labgrid knows a holder as `host/user`. Ours names the process too, so that its death can be told:
/// `lab-1/ann+blerig+PIDNAMESPACE+PID+STARTTIME`.
private struct Holder: CustomStringConvertible {
  let host: String
  let user: String

  static var own: Holder {
    Holder(
      host: ThisHost.name,
      user: [ThisHost.user, "blerig", namespace, String(getpid()), startTime(of: getpid()) ?? ""].joined(
        separator: "+"))
  }

  private init(host: String, user: String) {
    self.host = host
    self.user = user
  }

  init?(_ text: String) {
    let parts = text.split(separator: "/", maxSplits: 1).map(String.init)
    guard parts.count == 2 else { return nil }
    self.init(host: parts[0], user: parts[1])
  }

  var description: String { "\(host)/\(user)" }

  /// False wherever that cannot be told, as for another host or container.
  var isDead: Bool {
    let parts = user.split(separator: "+").suffix(4).map(String.init)
    guard host == ThisHost.name, parts.count == 4, parts[0] == "blerig", parts[1] == Self.namespace,
      let pid = pid_t(parts[2]), pid > 0
    else { return false }
    if kill(pid, 0) != 0, errno == ESRCH { return true }
    return Self.startTime(of: pid).map { $0 != parts[3] } ?? false
  }

  private static var namespace: String { String(Files.inode(of: "/proc/self/ns/pid") ?? 0) }

  /// Field 22 of proc(5)'s `stat`, which tells a process from a later one with its pid. A zombie has none.
  private static func startTime(of pid: pid_t) -> String? {
    guard let bytes = try? Files.read("/proc/\(pid)/stat", limit: 4096),
      let end = bytes.lastIndex(of: UInt8(ascii: ")"))
    else { return nil }
    let fields = String(decoding: bytes[end...].dropFirst(), as: UTF8.self).split(separator: " ")
    return fields.first == "Z" ? "" : fields.dropFirst(19).first.map(String.init)
  }
}
