import Basics
import EventLoop
import Simulator
import Transports
import YAML

/// A bay's `attenuator`, as the rig file describes it.
package enum AttenuatorSpec: Equatable, Sendable {
  /// With no `channels`, it must have only one.
  case miniCircuits(TCPEndpoint, channels: [Int])
  case program(Program)
  /// No device: the roles' dongles lower their own transmit power.
  case zephyr
  case simulated

  init?(_ field: Field) {
    let table = field.node.entries == nil ? nil : field.table(["at", "set", "channels"])
    if let program = table?["set"] {
      (table?["at"] ?? table?["channels"])?.fail("an attenuator with 'set' takes no other key")
      guard let program = program.program() else { return nil }
      self = .program(program)
      return
    }
    let channels = table?["channels"]?.oneOrMany().compactMap { $0.integer(in: 1...8) } ?? []
    let place = table == nil ? field : table?.required("at")
    guard let spec = place?.parsed({ try Self(parsing: $0, channels: channels) }) else { return nil }
    self = spec
  }

  private init(parsing text: String, channels: [Int]) throws {
    let prefix = "minicircuits:"
    if text.hasPrefix(prefix), let endpoint = TCPEndpoint(String(text.dropFirst(prefix.count))) {
      self = .miniCircuits(endpoint, channels: channels)
      return
    }
    guard let spec = ["sim:": Self.simulated, "zephyr:": .zephyr][text] else {
      throw InputError("\(text.quoted) is not an attenuator; write minicircuits:HOST:23, zephyr: or sim:")
    }
    guard channels.isEmpty else { throw InputError("only a Mini-Circuits attenuator has 'channels'") }
    self = spec
  }

  /// Opens nothing. Nil where the dongles do the work.
  @Loop func makeDevice(in world: World) -> (any Attenuator)? {
    switch self {
    case .miniCircuits(let endpoint, let channels): MiniCircuitsAttenuator(endpoint, channels: channels)
    case .program(let program): ProgramAttenuator(program)
    case .simulated: SimulatedAttenuator(in: world)
    case .zephyr: nil
    }
  }
}
