import Basics
import EventLoop
import PhoneLogs

/// A log that is some program's standard output.
@Loop final class ProgramStream: LogStream {
  private let child: ChildProcess
  private let heard = Heard()
  private var ended: (@Loop (String) -> Void)?

  @Loop private final class Heard {
    var hasOutput = false
    var errors = Bytes()
    var splitter = LineSplitter()
    var onErrorLine: (@Loop (String) -> Void)?

    var lastError: String? { errors[...].text.split(whereSeparator: \.isNewline).last.map(String.init) }
  }

  init(
    _ program: Program, output: @escaping @Loop (Bytes, Instant) -> Void,
    ended: @escaping @Loop (String) -> Void
  ) throws {
    self.ended = ended
    do {
      child = try ChildProcess(program) { [heard] bytes, at in
        heard.hasOutput = true
        output(bytes, at)
      } errors: { [heard] bytes, _ in
        heard.errors = (heard.errors + bytes).suffix(2000)
        var lines: [String] = []
        heard.splitter.splitLines(bytes) { lines.append($0.text) }
        for line in lines { heard.onErrorLine?(line) }
      }
    } catch {
      throw RigFault("\(error)")
    }
    child.onExit = { [weak self] in self?.end("\(program) exited with status \($0)") }
    child.onOutputEnd = { [weak self] in
      // An exit status says more, so it gets a moment to come.
      Loop.after(.milliseconds(200)) { self?.end("\(program) closed its output") }
    }
  }

  var isStarting: Bool { !heard.hasOutput && child.isBusy }

  func onErrorLine(_ take: @escaping @Loop (String) -> Void) { heard.onErrorLine = take }

  private func end(_ cause: String) {
    ended.take()?(cause + (heard.lastError.map { ": \($0.quoted)" } ?? ""))
  }

  func stop() async {
    (ended, heard.onErrorLine) = (nil, nil)
    await child.stop()
  }
}
