import Basics
import Glibc

/// What one blerig process holds or waits for, and how far it is.
package struct Notice: Sendable {
  /// Sorts by the time of coming.
  package let name: String
  package let pid: Int
  package let user: String
  package let command: String
  package let since: UnixTime
  package let devices: [String]
  package var isWaiting = true
  /// `rig`, `run`, `results`, `cells`, `cell`, `left` and the like.
  package var facts: Facts = [:]

  init(command: String, devices: [String]) {
    var uptime = timespec()
    clock_gettime(CLOCK_BOOTTIME, &uptime)
    pid = Int(getpid())
    name =
      "\(UInt64(TimeSpan(uptime).nanoseconds).bigEndianBytes.hex)-\(UInt32.random(in: 0 ... .max).bigEndianBytes.hex)"
    user = ThisHost.user
    since = .host
    self.command = command
    self.devices = devices
  }

  init?(_ json: JSON) {
    guard let name = json["name"].string, let pid = json["pid"].integer, let since = json["time"].span else {
      return nil
    }
    self.name = name
    self.pid = pid
    self.since = UnixTime(sinceEpoch: since)
    user = json["user"].string ?? ""
    command = json["command"].string ?? ""
    devices = json["devices"].array?.compactMap(\.string) ?? []
    isWaiting = json["waiting"].bool ?? false
    for member in json["progress"].members ?? [] { facts[member.key] = member.value.string }
  }

  package var json: JSON {
    [
      "name": .string(name), "pid": .integer(pid), "user": .string(user), "command": .string(command),
      "time": JSON(since.sinceEpoch), "devices": .array(devices.map(JSON.string)),
      "waiting": .bool(isWaiting),
      "progress": JSON(facts),
    ]
  }

  /// `ann (pid 812, run 7, since 02:00: blerig run …)`
  package var holder: String {
    let run = facts["run"].map { ", run \($0)" } ?? ""
    return "\(user) (pid \(pid)\(run), since \(since.formatted("%b %d %H:%M", local: true)): \(command))"
      .printable
  }
}

package enum ThisHost {
  package static var name: String {
    var name = [CChar](repeating: 0, count: 256)
    gethostname(&name, 255)
    return String(decoding: name.prefix { $0 != 0 }.map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
  }

  package static var user: String {
    getpwuid(geteuid()).map { String(cString: $0.pointee.pw_name) } ?? "uid \(geteuid())"
  }
}
