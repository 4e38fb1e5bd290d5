import Basics
import EventLoop

/// A log that is some program's standard output.
@Loop final class ProgramStream: LogStream {
  private let child: ChildProcess

  init(
    _ program: Program, output: @escaping @Loop (Bytes, Instant) -> Void,
    ended: @escaping @Loop (String) -> Void
  ) throws {
    var lastWords = Bytes()
    do {
      child = try ChildProcess(program, output: output) { bytes, _ in
        lastWords = (lastWords + bytes).suffix(2000)
      }
    } catch {
      throw RigFault("\(error)")
    }
    child.onExit = { status in
      let last = lastWords[...].text.split(whereSeparator: \.isNewline).last
      ended("\(program) exited with status \(status)" + (last.map { ": \(String($0).quoted)" } ?? ""))
    }
  }

  func stop() async {
    child.onExit = nil
    await child.stop()
  }
}
