import Adverts
import Basics
import Captures
import Testing

@Suite struct AdvertisersTests {
  @Test func sumsUpAnAddressThroughMissedPacketsAndChannelRepeats() throws {
    let tag = Address(value: 1, isRandom: true)
    var advertisers = Advertisers()
    advertisers.add(RecordedAdvert(address: tag, data: hex("0409546167"), isScanResponse: true))
    for (index, time) in [1, 2, 3, 101, 102, 103, 201, 501, 601].enumerated() {
      let data = hex(index < 7 ? "03030d18" : "03030f18")
      advertisers.add(RecordedAdvert(at: .milliseconds(time), address: tag, data: data, rssi: -50 - index))
    }
    advertisers.add(RecordedAdvert(at: .seconds(1), address: Address(value: 1, isRandom: false), data: []))
    #expect(advertisers.all.map(\.count) == [10, 1])
    let first = try #require(advertisers.all.first)
    #expect(first.interval == .milliseconds(98))
    #expect(first.changes == 1)
    #expect(first.rssi == -58 ... -50)
    #expect([first.firstHeard, first.lastHeard] == [.zero, .milliseconds(601)])
    #expect([first.decoded["name"], first.decoded["service"]] == ["Tag", "180D"])
  }

  @Test func countsWhatIsBeyondItsLimit() {
    var advertisers = Advertisers()
    for number in 0..<Advertisers.limit + 2 {
      advertisers.add(RecordedAdvert(address: Address(value: UInt64(number), isRandom: true), data: []))
    }
    #expect(advertisers.all.count == Advertisers.limit)
    #expect(advertisers.unlisted == 2)
  }
}
