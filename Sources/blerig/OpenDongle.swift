import Basics
import EventLoop
import Host
import Rigs
import Simulator

/// Opens one dongle by its address, outside any rig.
@Loop func openDongle(at text: String) async throws -> Controller {
  let port = try DongleSpec.Place(parsing: text).port(named: "dongle", in: World(seed: 0))
  do {
    return try await Controller.open(port.open())
  } catch is RigFault {
    // Some clones answer only on every second open.
    return try await Controller.open(port.open())
  }
}
