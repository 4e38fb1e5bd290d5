import Basics
import Captures
import Drivers
import EventLoop
import HCI
import PhoneLogs
import Plans
import Simulator
import Transports

/// A rig, wired to its transports and drivers. Nothing that uses it can tell what is built in.
@Loop package final class WiredRig {
  package struct Slot: Sendable {
    package let spec: DongleSpec
    package let port: any DonglePort
    /// Its capture, within the bench's folder.
    package let file: String?
    /// Phones cache by address, so only a built-in dongle takes its addresses from the seed.
    package let addresses: SeededRandom
  }

  package struct Handset: Sendable {
    package let spec: PhoneSpec
    package let phone: Phone
    /// Who can be asked to do something to it, if anybody.
    package let person: (any Operator)?
    /// Its details, if the rig file gives them.
    package let declared: PhoneDetails?
    /// Its log, within the bench's folder.
    package let file: String?
  }

  package let rig: Rig
  package let slots: [Slot]
  package let handsets: [Handset]
  private let world: World
  /// By platform and plan.
  private var builtInApps: [String: BuiltInApp] = [:]
  private let captures: [BtsnoopWriter]

  /// Opens no device. With a `folder`, captures and logs are kept there.
  package init(_ rig: Rig, seed: Int, folder: String?, person: (any Operator)?) throws {
    let world = World(seed: UInt64(seed))
    var captures: [BtsnoopWriter] = []
    var taken: Set<String> = []
    func file(_ name: String, _ suffix: String) -> (name: String, path: String)? {
      var stem = String(
        name.prefix(60).map { $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "-") ? $0 : "_" })
      while !taken.insert(stem.lowercased() + suffix).inserted { stem += "_" }
      return folder.map { (stem + suffix, "\($0)/\(stem)\(suffix)") }
    }
    slots = try rig.dongles.map { spec in
      var port = spec.place.port(named: spec.name, in: world)
      let file = file(spec.name, ".btsnoop")
      if let file {
        let capture = try BtsnoopWriter(path: file.path)
        captures.append(capture)
        port = CapturedPort(port: port, capture: capture)
      }
      let source = spec.place.isSimulated ? UInt64(seed) : UInt64.random(in: 0 ... .max)
      return Slot(
        spec: spec, port: port, file: file?.name, addresses: SeededRandom(seed: source).fork(spec.name))
    }
    handsets = try rig.phones.map { entry in
      let spec = entry.spec
      guard let driver = entry.simulated.map({ world.phone(spec.name, $0) }) ?? spec.makeDriver() else {
        throw InputError("the phone \(spec.name.quoted) has no driver")
      }
      let file = file(spec.name, ".log")
      let person = entry.hasSimulatedOperator ? world.operator : person
      let phone = Phone(spec, driver: driver, operator: person, recovery: rig.recovery, logFile: file?.path)
      return Handset(spec: spec, phone: phone, person: person, declared: entry.details, file: file?.name)
    }
    self.rig = rig
    self.world = world
    self.captures = captures
  }

  /// Says which plan's app the coming trials on a phone are for. Call it before opening the phone.
  package func expect(_ plan: Plan, on phone: String) {
    if let app = builtInApp(for: plan, on: phone) { world.install(app.setup, on: phone) }
  }

  /// Why this phone cannot take part in the scenario, if it cannot.
  package func obstacle(to scenario: Scenario, of plan: Plan, on phone: String) -> String? {
    builtInApp(for: plan, on: phone)?.obstacle(to: scenario)
  }

  private func builtInApp(for plan: Plan, on phone: String) -> BuiltInApp? {
    guard let platform = rig.phones.first(where: { $0.spec.name == phone })?.simulated?.details.platform
    else { return nil }
    let key = "\(platform) \(plan.name)"
    if builtInApps[key] == nil { builtInApps[key] = BuiltInApp(plan.on(platform), on: platform) }
    return builtInApps[key]
  }

  /// Rules of HCI that the host broke on built-in dongles.
  package var violations: [String] { world.violations }

  /// For between trials.
  package func flush() throws {
    for capture in captures { try capture.flush() }
  }

  package func close() {
    for capture in captures { capture.close() }
    world.close()
  }

  /// Says which app a phone has where there is no plan. Call it before opening the phone.
  package func expect(app id: String, scanningFor service: String?, on phone: String) {
    world.install(AppSetup(id: id, vars: ["service": service], services: [], regions: []), on: phone)
  }
}

extension DongleSpec.Place {
  @Loop package func port(named name: String, in world: World) -> any DonglePort {
    switch self {
    case .port(let address): makePort(address)
    case .simulated(let dongle): world.port(name, dongle)
    }
  }
}

@Loop private final class CapturedPort: DonglePort {
  private let port: any DonglePort
  private let capture: BtsnoopWriter

  init(port: any DonglePort, capture: BtsnoopWriter) {
    self.port = port
    self.capture = capture
  }

  var facts: Facts { port.facts }
  func open() async throws -> any Transport { capture.wrap(try await port.open()) }
  func resetDevice() async throws -> Bool { try await port.resetDevice() }
}
