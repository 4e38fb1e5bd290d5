import Adverts
import Basics
import EventLoop
import PhoneLogs
import Testing

@testable import Simulator

@Suite struct GATTClientTests {
  /// Otherwise a long run grows with every link that is cut short.
  @Test func isFreedWhenItsLinkEndsDuringAProcedure() throws {
    try Loop.run(.virtual) {
      let behaviour = Behaviour(PhoneDetails(platform: .android, os: "14", model: "Pixel 8"))
      let address = Address(value: 1, isRandom: false)
      let bearer = Bearer(
        SimulatedLink(from: address, to: address, behaviour.link), side: .central, behaviour: behaviour)
      weak var client: SimulatedGATTClient?
      do {
        let made = SimulatedGATTClient(bearer)
        made.discover { _ in }
        client = made
      }
      #expect(client != nil)
      bearer.drop(sayingGoodbye: false)
      #expect(client == nil)
    }
  }
}
