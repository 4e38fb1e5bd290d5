import Basics
import EventLoop
import Host
import Lab
import Rigs
import Simulator

/// The locks of dongles that were opened outside any rig. They last as long as the process.
@Loop private var claims: [Claim] = []

/// Opens one dongle by its address, outside any rig.
@Loop func openDongle(at text: String) async throws -> Controller {
  let place = try DongleSpec.Place(parsing: text)
  if let resource = place.resource(label: "the dongle \(text.quoted)") {
    claims.append(try Lease.take([resource]))
  }
  let port = place.port(named: "dongle", in: World(seed: 0))
  do {
    return try await Controller.open(port.open())
  } catch is RigFault {
    // Some clones answer only on every second open.
    return try await Controller.open(port.open())
  }
}
