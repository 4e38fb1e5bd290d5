import Basics
import CSystem
import Glibc

/// A program in a process group of its own. The whole group ends when the program does,
/// unless it `sparesLeftovers`.
@Loop package final class ChildProcess {
  /// Takes bytes, stamped when they were read.
  package typealias Reader = @Loop (Bytes, Instant) -> Void

  /// The exit status, or 128 plus the signal. Set once all output has been delivered.
  package private(set) var status: Int32?
  package var onExit: (@Loop (Int32) -> Void)?
  /// Its standard output has ended, which it also does just before an exit.
  package var onOutputEnd: (@Loop () -> Void)?

  /// If it returns by itself, what it started in the background goes on, as `leftovers`.
  var sparesLeftovers = false
  private(set) var leftovers: Leftovers?

  private struct Stream {
    let descriptor: Int32
    let reader: Reader
    var watch: Watch?
  }

  private(set) var pid: pid_t = 0
  private var streams: [Stream] = []
  private var exit: (descriptor: Int32, watch: Watch)?
  private let changed = Condition()

  /// Virtual time stands still for as long as this program runs.
  package convenience init(
    _ program: Program, input: Bytes = [], output: @escaping Reader, errors: @escaping Reader
  ) throws {
    let file = try systemCall("make a program's input") { blerig_memory_file() }
    defer { close(file) }
    try Files.writeAll(input, to: file, action: "write a program's input")
    lseek(file, 0, SEEK_SET)
    try self.init(program, reading: file, holdsTime: true, output: output, errors: errors)
  }

  /// `input` becomes the program's standard input. The caller still has to close it.
  init(
    _ program: Program, reading input: Int32, holdsTime: Bool, output: @escaping Reader,
    errors: @escaping Reader
  ) throws {
    var theirs: [Int32] = []
    defer { for descriptor in theirs { close(descriptor) } }
    do {
      for reader in [output, errors] {
        var ends: [Int32] = [0, 0]
        try systemCall("make a pipe") { blerig_pipe(&ends) }
        _ = fcntl(ends[0], F_SETFL, O_NONBLOCK)
        theirs.append(ends[1])
        let index = streams.count
        streams.append(Stream(descriptor: ends[0], reader: reader))
        streams[index].watch = try Watch(ends[0], holdsTime: holdsTime) { _ in self.readSome(from: index) }
      }
      pid = try Self.spawn(program, streams: [input] + theirs)
      let descriptor = try systemCall("watch \(program)") { blerig_pidfd(pid) }
      exit = (descriptor, try Watch(descriptor, holdsTime: holdsTime) { _ in self.finish() })
    } catch {
      finish()
      throw error
    }
  }

  /// Whether it ended within `timeout` of real time.
  package func wait(upTo timeout: TimeSpan) async throws -> Bool {
    try await RealTimeout.wait(on: changed, upTo: timeout) { status != nil }
  }

  /// Asks it to end, and kills it if it has not after `grace`. Works in a cancelled task too.
  package func stop(grace: TimeSpan = .seconds(1)) async {
    guard status == nil else { return }
    sparesLeftovers = false
    kill(-pid, SIGTERM)
    _ = await Loop.shielded { try? await self.wait(upTo: grace) }
    finish()
  }

  /// Delivers output that is waiting, ahead of the loop's next turn.
  func readOutput() { readSome(from: 0) }
  func readErrors() { readSome(from: 1) }

  @discardableResult
  private func readSome(from index: Int) -> Bool {
    guard streams.indices.contains(index), streams[index].watch != nil else { return false }
    var count = 0
    let bytes = withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 65_536) { buffer in
      count = read(streams[index].descriptor, buffer.baseAddress, buffer.count)
      return Bytes(buffer[..<max(0, count)])
    }
    if count > 0 {
      streams[index].reader(bytes, Loop.now)
    } else if count == 0 {
      streams[index].watch.take()?.cancel()
      if index == 0 { onOutputEnd.take()?() }
    }
    return count > 0
  }

  private func finish() {
    guard status == nil else { return }
    var raw: Int32 = 0
    if pid > 0 {
      // Before reaping, while the group's number cannot have passed to a stranger.
      if !sparesLeftovers { kill(-pid, SIGKILL) }
      kill(pid, SIGKILL)
      _ = try? systemCall("wait for a program") { waitpid(pid, &raw, 0) }
    }
    for index in streams.indices {
      // A daemon may hold the pipe and write for ever.
      for _ in 0..<32 where !readSome(from: index) { break }
      streams[index].watch?.cancel()
    }
    Leftovers.forgetEnded()
    if sparesLeftovers, kill(-pid, 0) == 0 {
      leftovers = Leftovers(group: pid, pipes: streams.map(\.descriptor))
    } else {
      if pid > 0 { blerig_forget(pid) }
      for stream in streams { close(stream.descriptor) }
    }
    streams = []
    if let exit = exit.take() {
      exit.watch.cancel()
      close(exit.descriptor)
    }
    let code = raw & 0x7F == 0 ? raw >> 8 & 0xFF : 128 + raw & 0x7F
    status = code
    changed.signal()
    onExit.take()?(code)
  }

  private static func spawn(_ program: Program, streams: [Int32]) throws -> pid_t {
    guard !program.arguments.isEmpty else { throw SystemError("run an empty command", code: EINVAL) }
    var variables = program.environment.map { "\($0.key)=\($0.value)" }
    var inherited = blerig_environment()
    while let entry = inherited?.pointee {
      let text = String(cString: entry)
      if program.environment[String(text.prefix { $0 != "=" })] == nil { variables.append(text) }
      inherited = inherited?.successor()
    }
    let arguments = program.arguments.map { strdup($0) } + [nil]
    let environment = variables.map { strdup($0) } + [nil]
    defer { for text in arguments + environment { free(text) } }
    let pid = blerig_spawn(arguments, environment, program.folder, streams)
    guard pid > 0 else { throw SystemError("run \(program)", code: -pid) }
    return pid
  }
}
