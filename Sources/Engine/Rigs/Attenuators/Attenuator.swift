import Basics
import EventLoop
import Simulator

/// Weakens the signal between a bay's dongles and its phones. Settings are in dB, and failures are `RigFault`s.
@Loop package protocol Attenuator: AnyObject, Sendable {
  /// The most that it can be set to. Nil if that is not known, or not yet.
  var limit: Double? { get }
  /// The present setting. Nil if it has no way to tell.
  func read() async throws -> Double?
  /// Gives the setting as read back. Nil if it has no way to tell.
  func set(_ decibels: Double) async throws -> Double?
  func close()
}

/// The user's own program. It gets the dB as its last argument, and may print what it then reads back.
@Loop final class ProgramAttenuator: Attenuator {
  private static let patience = TimeSpan.seconds(10)

  let limit: Double? = nil
  private let program: Program

  init(_ program: Program) { self.program = program }

  func read() -> Double? { nil }
  func close() {}

  func set(_ decibels: Double) async throws -> Double? {
    var command = program
    command.arguments.append(decibels.trimmed(places: 2))
    let output = try await command.output(timeout: Self.patience)
    return output.split(whereSeparator: \.isNewline).last.flatMap { Double(decibels: String($0)) }
  }
}

@Loop final class SimulatedAttenuator: Attenuator {
  let limit: Double? = 120
  private let world: World

  init(in world: World) { self.world = world }

  func read() -> Double? { world.attenuation }
  func close() {}

  func set(_ decibels: Double) -> Double? {
    world.attenuation = decibels
    return decibels
  }
}
