import Basics
import EventLoop
import Rigs
import Transports

extension Command {
  static let doctor = Command(
    name: "doctor", usage: "[--rig RIG] [--app ID]",
    summary: "Test the dongles, the air between them and the phones, and say how to fix what is wrong",
    options: [
      Option("rig", "RIG", help: "Test this rig (default: whatever is plugged in)"),
      Option("app", "ID", help: "Also check that the phones have this app"),
    ],
    examples: ["blerig doctor", "blerig doctor --rig rigs/bench.yaml --app com.example.proximity"]
  ) { arguments in
    _ = try arguments.positionals([])
    let rig = try arguments.value("rig").map(Rig.load)
    Signals.hold()
    let (result, signal) = try Loop.run(rig?.isVirtual == true ? .virtual : .real) {
      try await Signals.cancelling {
        let app = arguments.value("app")
        if let rig { return try await Lease.hold(rig) { _ in try await Doctor(rig).examine(app: app) } }
        let claim = try Lease.lockResources(
          Sysfs().dongles.compactMap { DongleSpec.Place.port($0.address).resource(label: "\($0.address)") })
        defer { claim.release() }
        return try await Doctor(nil).examine(app: app)
      }
    }
    if let signal { return .interrupted(by: signal) }
    return try result.get() ? .success : .undecided
  }
}
