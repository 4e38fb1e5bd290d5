import Basics
import EventLoop
import Testing

@testable import Host

/// A host that offers PSM 0x80 with an MTU of 100. The phone's end of the channel has the id 0x55.
@Loop private final class Offering {
  let served: Served
  private(set) var events: [CreditChannels.Event] = []

  init(needsEncryption: Bool = false) async throws {
    served = try await Served()
    var offer = ChannelOffer(psm: 0x80)
    (offer.mtu, offer.needsEncryption) = (100, needsEncryption)
    served.peer?.channels.offer = offer
    served.peer?.channels.onEvent = { [weak self] event, _, _ in self?.events.append(event) }
  }

  /// The phone takes messages of 30 bytes in frames of 23.
  @discardableResult
  func open(credits: String = "0200") async throws -> CreditChannel {
    let answer = try await served.ask("14 07 0a00 8000 5500 1e00 1700 \(credits)", channel: 5)
    #expect(answer == hex("15 07 0a00 4000 6400 6600 4000 0000").hex)
    return try #require(served.peer?.channels.open.first)
  }
}

struct ChannelTests {
  private static let goodbye = hex("06 01 0400 5500 4000").hex

  @Test(arguments: [
    ("8100 5600 1700 1700", "0200"), ("8000 3f00 1700 1700", "0900"), ("8000 8000 1700 1700", "0900"),
    ("8000 5500 1700 1700", "0a00"), ("8000 5600 1600 1700", "0b00"), ("8000 5600 1700 0000", "0b00"),
    ("8000 5600 1700 feff", "0b00"),
  ])
  func refusesABadRequest(request: String, result: String) throws {
    try Loop.run(.virtual) {
      let host = try await Offering()
      try await host.open()
      let answer = try await host.served.ask("14 08 0a00 \(request) 0100", channel: 5)
      #expect(answer == "15080a000000000000000000" + result && host.events == [.opened])
    }
  }

  @Test func asksForPairingBeforeAnEncryptedChannel() throws {
    try Loop.run(.virtual) {
      let host = try await Offering(needsEncryption: true)
      let refusal = try await host.served.ask("14 07 0a00 8000 5500 1e00 1700 0200", channel: 5)
      #expect(refusal.hasSuffix("0500"))
      host.served.dongle.event("0804 00 010e 01")
      try await host.open()
    }
  }

  @Test func joinsFramesAndGivesCreditsBack() throws {
    try Loop.run(.virtual) {
      let host = try await Offering()
      try await host.open()
      for frame in ["0500 0102", "", "030405", "0000"] { host.served.dongle.frame(hex(frame), channel: 0x40) }
      #expect(host.events == [.opened, .received([1, 2, 3, 4, 5]), .received([])])
      for _ in 0..<27 { host.served.dongle.frame(hex("0100 aa"), channel: 0x40) }
      let early = try await host.served.dongle.takeFrames()
      let credits = try await host.served.ask("0100 aa", channel: 0x40)
      #expect(early == [] && credits == hex("16 01 0400 4000 2000").hex)
    }
  }

  @Test func sendsNoFrameWithoutACredit() throws {
    try Loop.run(.virtual) {
      let host = try await Offering()
      let channel = try await host.open()
      let sending = Loop.spawn { try? await channel.send(Bytes(0..<35)) }
      let first = try await host.served.dongle.takeFrames()
      #expect(first == ["1e00" + Bytes(0..<21).hex, Bytes(21..<30).hex])
      let granted = Loop.now
      let rest = try await host.served.ask("16 09 0400 5500 0500", channel: 5)
      let delivery = await sending.value
      #expect(rest == "0500" + Bytes(30..<35).hex)
      #expect(delivery?.count == 35 && delivery?.handedOver?.end == granted)
    }
  }

  @Test func closesAChannelWhosePeerGivesNoCredit() throws {
    try Loop.run(.virtual) {
      let host = try await Offering()
      let delivery = try await host.open(credits: "0100").send(Bytes(0..<35))
      let frames = try await host.served.dongle.takeFrames()
      #expect(delivery.count == 21 && frames.last == Self.goodbye)
      #expect(host.events.last == .closed(cause: "the peer gave no credit for 30 s"))
    }
  }

  @Test(arguments: [
    (0x40, "01"), (0x40, "6500 01"), (0x40, "0100 0102"), (0x40, "6400" + Bytes(0..<101).hex),
    (5, "16 09 0400 5500 feff"),
  ])
  func closesAChannelWhosePeerBreaksARule(channel: Int, frame: String) throws {
    try Loop.run(.virtual) {
      let host = try await Offering()
      try await host.open()
      let answer = try await host.served.ask(frame, channel: channel)
      let afterwards = try await host.served.ask("0100 aa", channel: 0x40)
      #expect(answer == Self.goodbye && afterwards == "" && host.events.count == 2)
    }
  }

  @Test func letsThePeerCloseAChannel() throws {
    try Loop.run(.virtual) {
      let host = try await Offering()
      let channel = try await host.open(credits: "0000")
      let sending = Loop.spawn { try? await channel.send([1]) }
      let answer = try await host.served.ask("06 09 0400 4000 5500", channel: 5)
      let again = try await host.served.ask("06 0a 0400 4000 5500", channel: 5)
      #expect(answer == hex("07 09 0400 4000 5500").hex && again == hex("01 0a 0600 0200 4000 5500").hex)
      #expect(await sending.value?.count == 0 && host.events == [.opened, .closed(cause: nil)])
    }
  }
}
