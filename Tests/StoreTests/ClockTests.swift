import Basics
import Records
import Testing

@testable import Store

@Test func aClockReadingComesBackExactlyHoweverItIsWorded() throws {
  var phone = Device(name: "p", facts: ["os": "18.2"])
  let host = UnixTime(sinceEpoch: TimeSpan(nanoseconds: 1_772_615_700_123_456_789))
  phone.setClock(
    ClockOffset(host: host, offset: TimeSpan(nanoseconds: -7), bound: .milliseconds(2)), on: .after)
  phone.facts["clock-after"] = "1 2 3"
  try withFolder { folder in
    let store = try Store(folder: folder, create: true)
    var run = plannedRun()
    run.phones = [phone]
    _ = try store.begin(run)
    #expect(try store.load("last").phones == [phone])
  }
}

@Test func aClockReadingOfFormat1IsStillUnderstood() {
  let facts: Facts = ["clock-before": "-0.250000 ± 0.500000 s at 1772615700.000000"]
  let phone = Device(name: "p", storedFacts: facts, file: nil)
  let expected = ClockOffset(
    host: UnixTime(sinceEpoch: .seconds(1_772_615_700)), offset: .milliseconds(-250),
    bound: .milliseconds(500))
  #expect(phone.clocks == [.before: expected] && phone.facts == facts)
}
