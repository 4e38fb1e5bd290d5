import Adverts
import Basics
import EventLoop
import Testing

@testable import Host

struct ProtocolTests {
  private static let uuid = "0f0e0d0c0b0a09080706050403020100"

  /// Each is a conversation: what the phone sends, and what it must get.
  static let conversations: [[(String, String)]] = [
    // Discovery, as iOS and Android do it.
    [
      ("10 0100 ffff 0028", "11 06 0100 0500 0018 0600 0900 0118"),
      ("10 0a00 ffff 0028", "11 14 0a00 1100" + uuid),
      ("10 1200 ffff 0028", "01 10 1200 0a"), ("10 0100 ffff 0128", "01 10 0100 0a"),
      ("08 0a00 1100 0228", "01 08 0a00 0a"), ("08 0a00 1100 0328", "09 15 0b00 3a 0c00" + uuid),
      ("08 0c00 1100 0328", "09 07 0e00 04 0f00 f2ff 1000 02 1100 f3ff"), ("04 0d00 0d00", "05 01 0d00 0229"),
      ("04 0c00 0d00", "05 02 0c00" + uuid), ("06 0100 ffff 0028" + uuid, "07 0a00 1100"),
      ("08 0100 ffff 002a", "09 05 0300 546167"), ("08 0100 ffff 2a2b", "01 08 0100 0a"),
      ("08 0600 0900 0328", "09 07 0700 20 0800 052a"), ("12 0900 0200", "13"), ("0a 0900", "0b 0200"),
    ],
    // Errors.
    [
      ("0a 0000", "01 0a 0000 01"), ("0a 1200", "01 0a 1200 01"), ("0a 0f00", "01 0a 0f00 02"),
      ("12 0300 00", "01 12 0300 03"), ("0a 0c", "01 0a 0000 04"), ("0a 1100", "01 0a 1100 05"),
      ("20 0c00 0300", "01 20 0000 06"), ("0c 0c00 1f00", "01 0c 0c00 07"), ("04 0500 0100", "01 04 0500 01"),
      ("10 0100 ffff 0328", "01 10 0100 10"), ("12 0900 0100", "01 12 0900 fd"), ("52 0300 00", ""),
      ("d2 0c00 00", ""),
      ("1d 0300 01", "1e"), ("1b 0300 01", ""), ("0b 00", ""),
    ],
    // Long values.
    [
      ("0a 0c00", "0b" + Bytes(0..<22).hex), ("0c 0c00 1600", "0d" + Bytes(22..<30).hex),
      ("0c 0c00 1e00", "0d"),
      ("16 0c00 0000 aabb", "17 0c00 0000 aabb"), ("18 00", "19"), ("02 1e00", "03 0502"),
      ("0a 0c00", "0b" + Bytes(0..<29).hex), ("16 0c00 0000 aabb", "17 0c00 0000 aabb"),
      ("16 0c00 0200 cc", "17 0c00 0200 cc"), ("18 01", "19"), ("0a 0c00", "0b aabbcc"),
      ("16 0c00 0900 cc", "17 0c00 0900 cc"), ("18 01", "01 18 0c00 07"),
      ("12 0c00" + Bytes(repeating: 0, count: 513).hex, "01 12 0c00 0d"),
    ],
  ]

  @Test(arguments: conversations.indices) func answersRequests(index: Int) throws {
    try Loop.run(.virtual) {
      let served = try await Served()
      for (request, expected) in Self.conversations[index] {
        let answer = try await served.ask(request)
        #expect(answer == hex(expected).hex, "to \(request)")
      }
    }
  }

  @Test func reportsOnlyTheRolesOwnCharacteristics() throws {
    try Loop.run(.virtual) {
      let served = try await Served()
      let long = Bytes(0..<21)
      for request in [
        "0a 0300", "12 0900 0200", "0a 0c00", "0c 0c00 1600", "12 0d00 0100", "12 0d00 0000",
        "52 0f00" + long.hex,
      ] {
        _ = try await served.ask(request)
      }
      #expect(
        served.accesses == [
          .read(Bytes(0..<30)), .subscribed(indications: false), .written(long, isOversize: true),
        ])
    }
  }

  @Test func tellsAPeerThatNeverSubscribedOfAChangedTable() throws {
    try Loop.run(.virtual) {
      let served = try await Served()
      served.peer?.server.tableChanged()
      let frames = try await served.dongle.takeFrames()
      #expect(frames == ["1d08000100ffff"])
    }
  }

  @Test func sendsOneIndicationAtATime() throws {
    try Loop.run(.virtual) {
      let served = try await Served()
      let unsent = try await served.peer?.server.notify("token", value: [0])
      _ = try await served.ask("12 0d00 0200")
      _ = try await served.peer?.server.notify("token", value: [1])
      let second = Loop.spawn { try? await served.peer?.server.notify("token", value: Bytes(0..<30)) }
      let before = try await served.dongle.takeFrames()
      let confirmed = Loop.now
      let after = try await served.ask("1e")
      #expect(unsent == nil && before == ["1d0c0001"] && after == "1d0c00" + Bytes(0..<20).hex)
      #expect(await second.value?.start == confirmed)
    }
  }

  @Test(arguments: [
    (0x3A, "0102", ""), (6, "01 03 00 2d 10 0f 0f", "05 05"), (5, "0a 07 0200 0200", "01 07 0200 0000"),
    (5, "14 02 0a00 8000 4000 1700 1700 0100", "15 02 0a00 0000 0000 0000 0000 0200"),
    (5, "17 03 0c00 2700 4000 4000 0100 4000 4100", "18 03 0c00 0000 0000 0000 0200 0000 0000"),
    (5, "01 01 0200 0000", ""),
  ])
  func declinesOtherChannels(channel: Int, request: String, expected: String) throws {
    try Loop.run(.virtual) {
      let answer = try await Served().ask(request, channel: channel)
      #expect(answer == hex(expected).hex)
    }
  }
}
