import Basics

package struct ClockReading: Hashable, Sendable {
  package var time: UnixTime
  /// The clock's true time was between `time` and `time + resolution`.
  package var resolution: TimeSpan

  package init(time: UnixTime, resolution: TimeSpan) {
    self.time = time
    self.resolution = resolution
  }
}

extension ClockReading {
  /// Reads Unix time, as in `1772615702.152844`. The number of digits gives the resolution.
  package init?(parsing text: String) {
    var cursor = Cursor(Bytes(text.trimmed.utf8)[...])
    guard let stamp = cursor.epoch(), cursor.isAtEnd else { return nil }
    self = stamp
  }
}
