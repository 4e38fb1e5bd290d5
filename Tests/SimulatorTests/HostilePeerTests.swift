import Basics
import EventLoop
import HCI
import Simulator
import Testing

/// A plan can make a role say anything, and a simulated phone must bear it.
@Suite struct HostilePeerTests {
  private static func frame(_ payload: Bytes, channel: UInt8, handle: ArraySlice<UInt8>) -> Packet {
    let size = UInt8(payload.count)
    return Packet(.acl, Bytes(handle) + [size + 4, 0, size, 0, channel, 0] + payload)
  }

  /// Mostly small numbers, so that it often passes for handles and lengths.
  private static func noise(_ random: inout SeededRandom) -> Bytes {
    random.bytes(Int(random.next() % 22)).map { $0 < 100 ? 0 : $0 < 220 ? $0 % 8 : $0 }
  }

  @Test(arguments: ["ios", "android"]) func aPhoneBearsAnyAnswer(platform: String) throws {
    try Loop.run(.virtual) {
      try await PhoneBench.run("platform: \(platform)") { bench in
        var random = SeededRandom(seed: 3)
        var asked: Set<UInt8> = []
        for _ in 0..<300 {
          try await bench.advertise(PhoneBench.serviceData, connectable: true)
          let handle = try await bench.dongle.next(.event, "3e13 01 00").packet.bytes[4...5]
          for _ in 0..<12 {
            guard let request = try? await bench.dongle.next(.acl, "").packet.bytes else { break }
            guard request.count > 8, request[6] == 4 else { continue }
            asked.insert(request[8])
            let size: UInt8 = request[8] == 0x10 ? 6 : 7
            let answer = [request[8] &+ 1, random.next() % 4 == 0 ? UInt8(random.next() % 22) : size]
            bench.dongle.transport.send(Self.frame(answer + Self.noise(&random), channel: 4, handle: handle))
            let stray = [[0x12, 0x1B, 0x1D, 0x0B][Int(random.next() % 4)]] + Self.noise(&random)
            if random.next() % 4 == 0 {
              bench.dongle.transport.send(
                Self.frame(stray, channel: stray[0] == 0x12 ? 5 : 4, handle: handle))
            }
          }
        }
        #expect(asked.isSuperset(of: [0x02, 0x10, 0x08]))
      }
    }
  }

  @Test func aPhoneAnswersAnyRequest() throws {
    try Loop.run(.virtual) {
      try await PhoneBench.run("os: 18.2", advertises: true) { bench in
        let address = try #require(bench.world.advertisers.first)
        try await bench.dongle.connect(to: address.wire.hex)
        var random = SeededRandom(seed: 3)
        var answers: Set<UInt8> = []
        for _ in 0..<3000 {
          let opcode = UInt8(random.next() % 12 + 2) * 2
          bench.dongle.transport.send(
            Self.frame([opcode] + Self.noise(&random), channel: 4, handle: [1, 0x0E]))
          let answer = try await bench.dongle.next(.acl, "012e").packet.bytes[8]
          #expect(answer == 0x01 || answer == opcode + 1)
          answers.insert(answer)
          _ = try await bench.dongle.next(.event, "13")
        }
        #expect(answers.isSuperset(of: [0x01, 0x05, 0x0B, 0x13]))
      }
    }
  }

  @Test func anySpellingIsReadOrRefused() {
    let sound = Array("extended sets=2 hang=~10min unplug=5s replug=1s foreign=180D foreign-comes=1s deaf")
    var random = SeededRandom(seed: 3)
    let read = (0..<3000).count { _ in
      var text = sound
      for _ in 0..<2 {
        text[Int(random.next() % UInt64(text.count))] = Array("=~ ,09sé.")[Int(random.next() % 9)]
      }
      return (try? SimulatedDongle(parsing: String(text))) != nil
    }
    #expect((1..<3000).contains(read))
  }
}
