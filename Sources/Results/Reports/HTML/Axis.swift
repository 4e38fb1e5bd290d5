import Basics
import Glibc

/// Time across the page, in percent.
struct Axis {
  let start: TimeSpan
  let end: TimeSpan

  init(from start: TimeSpan, to end: TimeSpan) {
    self.start = start
    self.end = max(end, start + .milliseconds(10))
  }

  func place(_ time: TimeSpan) -> Double {
    min(max((time - start).seconds / max((end - start).seconds, 0.01), 0), 1) * 100
  }

  /// Up to six labels at round times, from zero on.
  var ticks: Markup {
    let length = (end - start).seconds
    let (unit, name) = length > 600 ? (60.0, "min") : length < 1 ? (0.001, "ms") : (1, "s")
    let least = max(length / unit / 5.5, 1e-3)
    let power = pow(10, log10(least).rounded(.down))
    let step = [1, 2, 5].map { $0 * power }.first { $0 >= least } ?? 10 * power
    let labels: [Markup] = (0..<6).map { Double($0) * step }.filter { $0 * unit <= end.seconds }.map {
      "<i style=\"--x:\(place(TimeSpan(seconds: $0 * unit)))\">\($0.trimmed(places: 3))\($0 == 0 ? "" : " " + name)</i>"
    }
    return "<div class=\"ticks\">\(labels)</div>"
  }
}
