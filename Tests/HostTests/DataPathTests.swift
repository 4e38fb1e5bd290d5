import Basics
import EventLoop
import Testing

@testable import Host

struct DataPathTests {
  @Test(arguments: [true, false]) func asksAQuietPeerOnce(answers: Bool) throws {
    try Loop.run(.virtual) {
      let served = try await Served()
      let start = Loop.now
      try await Loop.sleep(for: .seconds(2))
      let asked = try await served.dongle.takeFrames()
      #expect(asked == ["0401000100"])
      if answers { served.dongle.frame(hex("05 01 0100 0028")) }
      try? await served.controller?.awaitOverdueData()
      #expect((served.controller?.fault == nil) == answers)
      guard answers else { return #expect(served.controller?.lastSignOfLife == start) }
      served.dongle.event("0504 00 010e 13")
      served.dongle.event(ScriptedDongle.connection)
      try await Loop.sleep(for: .seconds(60))
      #expect(served.dongle.fragments.isEmpty && served.controller?.fault == nil)
    }
  }

  @Test func datesAStallFromThePacketThatNeverLeft() throws {
    try Loop.run(.virtual) {
      let served = try await Served()
      served.dongle.freesBuffers = false
      let start = Loop.now
      _ = try await served.ask("02 b900")
      try await Loop.sleep(for: .seconds(2))
      try await served.controller?.ping()
      await #expect(throws: RigFault.self) { try await served.controller?.awaitOverdueData() }
      #expect(served.controller?.lastSignOfLife == start)
    }
  }
}
