import Adverts
import Basics
import EventLoop
import HCI
import Testing

@testable import Host

/// The bytes follow Zephyr's hci_vs.h: a kind of handle, the handle, and the power in dBm.
@Suite struct FadingTests {
  @Loop private func controller(maker: String = "f105", answer: String) async throws -> (
    Controller, ScriptedDongle
  ) {
    let dongle = ChipQuirkTests.modern(maker: maker)
    (dongle.answers[0x2036], dongle.answers[0xFC0E]) = (hex("00 00"), hex(answer))
    let controller = try await Controller.open(dongle)
    try await controller.load(Advertisement(), into: 1)
    return (controller, dongle)
  }

  @Test func zephyrFadesEachSetAndSaysWhatItChose() throws {
    try Loop.run(.virtual) {
      let (controller, dongle) = try await controller(answer: "00 00 0100 ec")
      #expect(try await controller.fade(by: 18) == 20)
      #expect(dongle.commands.last == hex("0efc 04 00 0100 ee"))
      try await controller.load(Advertisement(), into: 2)
      #expect(dongle.commands.last == hex("0efc 04 00 0200 ee"))
      await controller.endFade()
      #expect(dongle.commands.suffix(2) == [hex("0efc 04 00 0100 00"), hex("0efc 04 00 0200 00")])
      // In case the last blerig was killed in a fade.
      try await controller.load(Advertisement(), into: 3)
      #expect(dongle.commands.last == hex("0efc 04 00 0300 00"))
    }
  }

  @Test(arguments: [("f105", "01"), ("f105", "00 00"), ("0f00", "00 00 0100 ec")])
  func aDongleThatCannotFadeIsARigFault(maker: String, answer: String) throws {
    try Loop.run(.virtual) {
      let (controller, _) = try await controller(maker: maker, answer: answer)
      await #expect(throws: RigFault.self) { try await controller.fade(by: 18) }
    }
  }

  @Test func aLinkHasAKindOfHandleOfItsOwn() {
    #expect(HCICommand.setZephyrPower(-40, link: 0x0E01).packet.bytes == hex("0efc 04 02 010e d8"))
  }
}
