import Basics
import Glibc

/// Watches one target that has the process to itself, so that a hang or a leak ends it.
final class LongRun {
  private static let cpuSecondsForOneInput = 5
  private static let mostKilobytes = 256 << 10

  private let name: String
  /// Counted in processor time, so that a busy host does not shorten the search.
  private let seconds: Int
  /// Holds the input being run, since a trap leaves no chance to print it.
  private let evidence: Int32

  init(_ name: String, seconds: Int) throws {
    (self.name, self.seconds) = (name, seconds)
    let path = "\(environmentVariable("FUZZ_FOLDER") ?? ".build")/\(name).input"
    evidence = try systemCall("write \(path)") { open(path, O_WRONLY | O_CREAT | O_TRUNC, 0o666) }
  }

  deinit { close(evidence) }

  func goesOn() throws -> Bool {
    try require(usage.ru_maxrss < Self.mostKilobytes, "\(name) has grown to \(usage.ru_maxrss) kB")
    return cpuSeconds < seconds
  }

  /// Each part follows its length, in two bytes, and 0xFFFF follows the last.
  func willRun(_ input: Input) throws {
    var bytes = Bytes()
    for part in input { bytes += UInt16(part.count).bigEndianBytes + part }
    bytes += [0xFF, 0xFF]
    try systemCall("keep the input") { pwrite(evidence, bytes, bytes.count, 0) }
    allow(cpuSeconds: Self.cpuSecondsForOneInput)
  }

  func finish(executions: Int, outcomes: Int) {
    allow(cpuSeconds: 0)
    let cpu = cpuSeconds
    print(
      "fuzzed \(name): \(executions) inputs, \(cpu) s of CPU, \(outcomes) outcomes, \(usage.ru_maxrss >> 10) MB"
    )
  }

  private var cpuSeconds: Int { usage.ru_utime.tv_sec + usage.ru_stime.tv_sec }

  private var usage: rusage {
    var usage = rusage()
    getrusage(RUSAGE_SELF.rawValue, &usage)
    return usage
  }

  /// SIGPROF ends the process when they are used up. Zero lifts the limit.
  private func allow(cpuSeconds: Int) {
    var timer = itimerval(it_interval: timeval(), it_value: timeval(tv_sec: cpuSeconds, tv_usec: 0))
    setitimer(__itimer_which_t(ITIMER_PROF.rawValue), &timer, nil)
  }
}
