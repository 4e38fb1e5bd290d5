import Basics

extension Program {
  package struct Result: Sendable {
    package var status: Int32
    package var output: String
    package var errors: String
    package var leftovers: Leftovers?

    /// How it ended and its last words, for a message.
    package var complaint: String {
      let last = (errors.trimmed.isEmpty ? output : errors).split(whereSeparator: \.isNewline).last
      return "exited with status \(status)" + (last.map { ": \(String($0.prefix(300)).printable)" } ?? "")
    }
  }

  /// Output past this many bytes is dropped.
  private static let outputLimit = 16 << 20

  /// Runs to its end. A program that cannot start, or outlasts `timeout`, is a `RigFault`.
  @Loop package func run(timeout: TimeSpan, input: Bytes = []) async throws -> Result {
    var output = Bytes()
    var errors = Bytes()
    let child: ChildProcess
    do {
      child = try ChildProcess(self, input: input) { bytes, _ in
        if output.count < Self.outputLimit { output += bytes }
      } errors: { bytes, _ in
        if errors.count < Self.outputLimit { errors += bytes }
      }
    } catch {
      throw RigFault("\(error)")
    }
    child.sparesLeftovers = true
    let ended = await Swift.Result(running: { try await child.wait(upTo: timeout) })
    await child.stop()
    guard try ended.get(), let status = child.status else {
      throw RigFault("\(self) did not finish within \(timeout)")
    }
    return Result(
      status: status, output: String(decoding: output, as: UTF8.self),
      errors: String(decoding: errors, as: UTF8.self), leftovers: child.leftovers)
  }

  /// Its standard output. Any status but 0 is a `RigFault` too.
  @Loop @discardableResult
  package func output(timeout: TimeSpan, input: Bytes = []) async throws -> String {
    let result = try await run(timeout: timeout, input: input)
    guard result.status == 0 else { throw RigFault("\(self) \(result.complaint)") }
    return result.output
  }
}
