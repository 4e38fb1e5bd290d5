import Basics

extension Loop {
  /// How far the host's wall clock has been stepped since the loop began, as by NTP or a suspend. The loop's
  /// own `unixTime` never steps, so this is what must be added to it. Always zero in virtual time.
  @Loop package static var wallClockShift: TimeSpan {
    guard !Executor.current.isVirtual else { return .zero }
    let noise = TimeSpan.milliseconds(1)
    // Being preempted between reading the two clocks would look like a step.
    let readings = (0..<3).map { _ in
      let (before, wall, after) = (now, UnixTime.host, now)
      return (shift: wall - unixTime(at: before), took: after - before)
    }
    let shift = readings.min { $0.took < $1.took }?.shift ?? .zero
    return shift.magnitude > noise ? shift : .zero
  }
}
