import Basics
import EventLoop
import PhoneLogs

extension ClockSync {
  /// Each round trip confines the offset, since the phone read its clock during it. Together they
  /// are at least as tight as the fastest.
  @Loop static func measure(_ read: @Loop () async throws -> ClockReading?) async throws -> ClockSync? {
    let start = Loop.now
    var best: ClockSync?
    for trip in 1...5 {
      let sent = Loop.unixTime(at: Loop.now)
      guard let reading = try await read() else { return nil }
      let back = Loop.unixTime(at: Loop.now)
      var (low, high) = (reading.time - back, reading.time + reading.resolution - sent)
      if let best {
        let reach = best.bound + (back - best.host).scaled(by: assumedDrift)
        let (tightLow, tightHigh) = (max(low, best.offset - reach), min(high, best.offset + reach))
        // Trips that disagree have a step between them, and the later one is right.
        if tightLow <= tightHigh { (low, high) = (tightLow, tightHigh) }
      }
      let half = (high - low + TimeSpan(nanoseconds: 1)) / 2
      best = ClockSync(host: back, offset: low + half, bound: half)
      if trip >= 2, Loop.now - start > .seconds(1) { break }
    }
    return best
  }
}
