import Basics
import Testing

@testable import PhoneLogs

@Test(arguments: [-3600, -1, 3]) func aLogWithNoClockFollowsAStepOfTheHostsClock(seconds: Int) throws {
  let written = UnixTime(sinceEpoch: .seconds(1_772_615_700))
  var parser = LogParser(.logcat, zone: .host)
  let line = Bytes("\(1_772_615_700 + seconds).000000  100  100 I App: didDiscover".utf8)
  guard case .entry(let entry) = parser.parse(line[...], near: written) else {
    throw InputError("not a line")
  }
  var timer = LineTimer(clock: nil, opened: written - .seconds(9))
  timer.hostClockShift = .seconds(seconds)
  guard case .new(let at, _) = timer.time(entry, arrived: written + .milliseconds(50)) else {
    throw InputError("the line was not taken for a new one")
  }
  #expect((at - written).magnitude < .milliseconds(1))
}
