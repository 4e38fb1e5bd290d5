import Adverts
import Basics
import EventLoop
import HCI
import Testing

@testable import Host

struct ControllerTests {
  @Test func keepsToTheEventsOfAnOldController() throws {
    try Loop.run(.virtual) {
      let dongle = ScriptedDongle()
      let controller = try await Controller.open(dongle)
      #expect(dongle.opcodes.first == 0x0C03)
      #expect(dongle.commands.contains(hex("0120 08 1f00000000000000")))
      #expect(!dongle.opcodes.contains(0x203B))
      #expect(
        controller.facts.text == "manufacturer=CSR (10), hci-version=4.0, hci-revision=0x22bb, "
          + "lmp-subversion=0x22bb, address=00:1A:7D:DA:71:13, advertising-sets=none (legacy)")
      #expect(controller.concerns.isEmpty)
      await controller.close()
      #expect(dongle.opcodes.last == 0x0C03 && dongle.isClosed)
    }
  }

  @Test(arguments: [("5d00", true, 3), ("e708", true, 0), ("e003", true, 0), ("5d00", false, 0)])
  func usesExtendedCommandsOnlyWhereTheyWork(maker: String, countsSets: Bool, sets: Int) throws {
    try Loop.run(.virtual) {
      let dongle = ScriptedDongle()
      dongle.answers[0x1001] = hex("00 0a 0100 0a \(maker) 0100")
      dongle.answers[0x2003] = hex("00 0010000000000000")
      dongle.answers[0x203B] = countsSets ? [0, 3] : [1]
      dongle.answers[0x203A] = hex("00 7206")
      let controller = try await Controller.open(dongle)
      try await controller.scan(active: true) { _, _ in }
      #expect(controller.capabilities.advertisingSets == sets)
      #expect(dongle.opcodes.last == (sets > 0 ? 0x2042 : 0x200C))
    }
  }

  @Test(
    arguments: [
      ("0a 0b00 0a 5d00 6187", nil, "firmware"), ("0a c6df 0a 5d00 22d9", nil, nil),
      ("0d 0e00 0d 5d00 6187", nil, "firmware"), ("0d f17b 0d 5d00 6257", nil, nil),
      ("06 2031 06 0a00 bb22", nil, "clone"), ("09 bb22 09 0a00 bb22", nil, "clone"),
      ("06 bb22 06 0f00 bb22", "0a12:0001", "clone"), ("06 bb22 06 0a00 bb22", "0a12:0001", nil),
    ] as [(String, String?, String?)])
  func namesKnownTroubles(version: String, usbID: String?, word: String?) throws {
    var reader = ByteReader(hex(version))
    let concerns = try ChipIdentity(from: &reader).concerns(usbID: usbID)
    #expect(concerns.map { $0.problem.contains(word ?? "?") } == (word == nil ? [] : [true]))
  }

  @Test func passesOverStaleAnswersAndWaitsForCredit() throws {
    try Loop.run(.virtual) {
      let dongle = ScriptedDongle()
      let controller = try await Controller.open(dongle)
      (dongle.answers[0x1001], dongle.credits) = (.some(nil), 0)
      let start = Loop.now
      Loop.after(.milliseconds(10)) { dongle.event("0e04 01 030c 00") }
      Loop.after(.milliseconds(20)) { dongle.event("0e04 00 0110 00") }
      try await controller.ping()
      #expect(Loop.now - start == .milliseconds(20))
      Loop.after(.milliseconds(500)) { dongle.event("0e03 01 0000") }
      let reply = try await controller.send(.readAddress)
      #expect(reply.interval.start - start == .milliseconds(520))
    }
  }

  @Test(arguments: ["did not answer", "hardware error 0x2a", "unplugged", "cut short", "overflowed"])
  func failsOnceAndForAll(cause: String) throws {
    try Loop.run(.virtual) {
      let served = try await Served()
      var faults: [RigFault] = []
      served.controller?.onFault = { faults.append($0) }
      var ending: Link.Ending?
      served.peer?.onEnd = { how, _ in ending = how }
      served.dongle.answers[0x1001] = .some(nil)
      let events = ["hardware error 0x2a": "1001 2a", "cut short": "0502 0001", "overflowed": "1a01 01"]
      if let event = events[cause] { served.dongle.event(event) }
      if cause == "unplugged" { served.dongle.lose?(RigFault(cause)) }
      for _ in 0..<2 { await #expect(throws: RigFault.self) { try await served.controller?.ping() } }
      #expect(faults.map { $0.description.contains(cause) } == [true])
      #expect(ending == .fault)
      await served.controller?.close()
      #expect((served.dongle.opcodes.last == 0x0C03) == (cause != "unplugged"))
    }
  }

  @Test func resetsOnClosingEvenWithNoCredit() throws {
    try Loop.run(.virtual) {
      let served = try await Served(connected: false)
      served.dongle.event("0e03 00 0000")
      await served.controller?.close()
      #expect(served.dongle.opcodes.suffix(2) == [0x200A, 0x0C03])
    }
  }

  @Test(arguments: ["3e13 01 3e 0000 01 01 665544332211 0000 0000 0000 00", "3e06 12 3c 00 0000 00"])
  func noticesAnAdvertisementThatStoppedWithNoLink(event: String) throws {
    try Loop.run(.virtual) {
      let served = try await Served(connected: false)
      var interruptions = 0
      served.controller?.onInterruption = { interruptions += 1 }
      served.dongle.event(event)
      #expect(interruptions == 1 && served.controller?.isAdvertising(0) == false)
    }
  }

  @Test func closesADongleThatWillNotOpen() throws {
    try Loop.run(.virtual) {
      let dongle = ScriptedDongle()
      dongle.answers[0x1001] = hex("00 06")
      await #expect(throws: RigFault("the dongle's answer to Read Local Version is cut short")) {
        try await Controller.open(dongle)
      }
      #expect(dongle.isClosed)
    }
  }

  @Test func holdsDataThatBeatsItsConnection() throws {
    try Loop.run(.virtual) {
      let served = try await Served(connected: false)
      let early = try await served.ask("02 b900")
      served.dongle.event(ScriptedDongle.connection)
      let late = try await served.dongle.takeFrames()
      #expect(early == "" && late == ["030502"])
      #expect(served.controller?.isAdvertising(0) == false)
    }
  }

  @Test func fragmentsAndCountsBuffers() throws {
    try Loop.run(.virtual) {
      let served = try await Served()
      served.dongle.freesBuffers = false
      served.peer?.link.send(Bytes(0..<100), on: .attributes)
      #expect(served.dongle.fragments.map { $0[..<4].hex } == ["010e1b00", "011e1b00"])
      // More than were sent, and some for a link that does not exist.
      served.dongle.event("1309 02 010e 0900 0200 0900")
      #expect(served.dongle.fragments.map(\.count) == [31, 31, 31, 27])
      served.peer?.link.send([1], on: .attributes)
      try await Loop.sleep(for: .seconds(10))
      #expect(served.dongle.fragments.count == 4)
      #expect(served.controller?.fault?.description.contains("freed no data buffer") == true)
    }
  }

  @Test func takesBackTheBuffersOfALinkThatEnds() throws {
    try Loop.run(.virtual) {
      let served = try await Served()
      served.dongle.freesBuffers = false
      served.peer?.link.send(Bytes(0..<100), on: .attributes)
      served.dongle.event("0504 00 010e 08")
      served.dongle.event(ScriptedDongle.connection)
      served.peer?.link.send([7], on: .attributes)
      #expect(served.dongle.fragments.dropFirst(2).map(\.hex) == ["010e05000100040007"])
      served.dongle.event("1305 01 010e 0100")
      served.dongle.frame(hex("1e"))
      try await Loop.sleep(for: .seconds(60))
      #expect(served.controller?.fault == nil)
    }
  }

  @Test func joinsTheReportsOfOneExtendedAdvertisement() throws {
    try Loop.run(.virtual) {
      let dongle = ScriptedDongle()
      let controller = try await Controller.open(dongle)
      var heard: [String] = []
      try await controller.scan(active: false) { report, _ in
        heard.append("\(report.data.hex) \(report.rssi ?? 0)")
      }
      let middle = "01 665544332211 01 01 02 7f c4 0000 00 000000000000"
      dongle.event("3e00 0d 01 2000 \(middle) 02 aabb")
      dongle.event("3e00 02 03 00 01 665544332211 01 11 7f 04 01 665544332211 00 d0 00 01 66")
      dongle.event("3e00 0d 01 0000 \(middle) 01 cc")
      #expect(heard == ["11 0", " -48", "aabbcc -60"])
    }
  }
}
