import Basics
import EventLoop
import Glibc
import Transports

/// A Mini-Circuits programmable attenuator, such as an RCDAT-6000-90, on its Telnet port.
///
/// Each command is one line, and gets one line back. After a failure the connection is dropped, so that a late
/// answer cannot be taken for the next command's.
@Loop final class MiniCircuitsAttenuator: Attenuator {
  private static let patience = TimeSpan.seconds(3)
  private static let longestAnswer = 1024

  private(set) var limit: Double?
  private let endpoint: TCPEndpoint
  private let channels: [Int]
  private var socket: Int32?

  init(_ endpoint: TCPEndpoint, channels: [Int]) {
    self.endpoint = endpoint
    self.channels = channels
  }

  /// Of several channels, the highest setting.
  func read() async throws -> Double? { try await readings().max() }

  func set(_ decibels: Double) async throws -> Double? {
    for verb in channels.isEmpty ? [":SETATT="] : channels.map({ "CHAN:\($0):SETATT:" }) {
      let command = verb + decibels.trimmed(places: 2)
      let answer = try await ask(command)
      guard answer == "1" else { throw RigFault("it refused \(command.quoted), with \(answer.quoted)") }
    }
    return try await readings().max { abs($0 - decibels) < abs($1 - decibels) }
  }

  func close() {
    if let socket = socket.take() { Glibc.close(socket) }
  }

  private func readings() async throws -> [Double] {
    var values: [Double] = []
    for question in channels.isEmpty ? [":ATT?"] : channels.map({ "CHAN:\($0):ATT?" }) {
      let answer = try await ask(question)
      guard let value = Double(decibels: answer) else {
        let fix = answer.contains(" ") ? "if it has several channels, list the bay's under 'channels'" : nil
        throw RigFault("it answered \(question.quoted) with \(answer.quoted), not with a setting", fix: fix)
      }
      values.append(value)
    }
    return values
  }

  /// It may close a connection that has been idle, so a failure on an old one gets a second try.
  private func ask(_ command: String) async throws -> String {
    if let socket, let answer = try? await exchange(command, on: socket) { return answer }
    try Task.checkCancellation()
    let socket = try await endpoint.connect(
      fix: "check its address, and that nothing else is connected to it")
    self.socket = socket
    // The model's name ends in its range: MN=RCDAT-6000-90.
    let model = try await exchange("MN?", on: socket)
    guard model.hasPrefix("MN=") else {
      close()
      throw RigFault(
        "it gave its model as \(model.quoted)", fix: "turn off its password, or check the address")
    }
    limit = model.split(separator: "-").last.flatMap {
      Double(decibels: String($0.prefix(while: \.isNumber)))
    }
    return try await exchange(command, on: socket)
  }

  private func exchange(_ command: String, on socket: Int32) async throws -> String {
    do {
      let line = Bytes("\(command)\r\n".utf8)
      guard send(socket, line, line.count, Int32(MSG_NOSIGNAL)) == line.count else {
        throw RigFault("it closed the connection")
      }
      return try await answer(to: command, on: socket)
    } catch {
      close()
      throw error
    }
  }

  /// Skips blank lines, such as its greeting.
  private func answer(to command: String, on socket: Int32) async throws -> String {
    let changed = Condition()
    var (received, isOver) = (Bytes(), false)
    let watch = try Watch(socket) { _ in
      var piece = Bytes(repeating: 0, count: 256)
      let count = recv(socket, &piece, piece.count, 0)
      received += piece.prefix(max(0, count))
      isOver = count <= 0 || received.count > Self.longestAnswer
      changed.signal()
    }
    defer { watch.cancel() }
    func firstLine() -> String? {
      received.split(separator: 0x0A, omittingEmptySubsequences: false).dropLast()
        .map { String(decoding: $0, as: UTF8.self).trimmed }.first { !$0.isEmpty }
    }
    try await RealTimeout.wait(on: changed, upTo: Self.patience) { isOver || firstLine() != nil }
    guard let line = firstLine() else {
      throw RigFault("it did not answer \(command.quoted)" + (isOver ? "" : " within \(Self.patience)"))
    }
    return String(line.prefix(80))
  }
}
