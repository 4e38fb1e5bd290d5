import Basics

extension ChildProcess {
  /// Whether it, or a process that it started, is running or waiting for a processor or the disk.
  package var isBusy: Bool {
    func words(_ path: String) -> [Substring] {
      String(decoding: (try? Files.read(path, limit: 1 << 16)) ?? [], as: UTF8.self).split(
        whereSeparator: \.isWhitespace)
    }
    var pending = status == nil ? ["\(pid)"] : []
    for _ in 0..<100 {
      guard let process = pending.popLast() else { break }
      let state = words("/proc/\(process)/status").drop { $0 != "State:" }.dropFirst().first
      if state == "R" || state == "D" { return true }
      pending += words("/proc/\(process)/task/\(process)/children").map(String.init)
    }
    return false
  }
}
