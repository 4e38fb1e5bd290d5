import Basics
import Records

/// A measure's samples against attenuation: for each setting, a bar with the share that was seen.
struct AttenuationPlot {
  private let levels: [(decibels: Double, seen: Int, count: Int)]

  /// Nil for a measure whose trials had no fade.
  init?(_ measure: MeasureRecord) {
    let samples = measure.samples.filter { $0.attenuation != nil }
    guard measure.kind == .measure, !samples.isEmpty else { return nil }
    levels = Dictionary(grouping: samples) { $0.attenuation ?? 0 }.sorted { $0.key < $1.key }.map {
      ($0.key, $0.value.count { $0.outcome == .seen }, $0.value.count)
    }
  }

  var markup: Markup {
    let step = max(10, (((levels.last?.decibels ?? 0) + 1) / 50).rounded(.up) * 10)
    func place(_ decibels: Double) -> Double { 100 * decibels / (step * 5) }
    var (seen, missed): (Markup, Markup) = ("", "")
    for level in levels {
      let top = 100 - 100 * Double(level.seen) / Double(level.count)
      if level.seen > 0 { seen += "M\(place(level.decibels)) 100V\(top)" }
      if level.seen < level.count { missed += "M\(place(level.decibels)) \(top)V0" }
    }
    let ticks: [Markup] = (0...5).map { Double($0) * step }.map {
      "<i style=\"--x:\(place($0))\">\($0.decibels)</i>"
    }
    let summary = levels.map { "\($0.seen) of \($0.count) at \($0.decibels.decibels)" }.joined(
      separator: ", ")
    return """
      <figure class="plot"><div role="img" aria-label="The share seen against attenuation: \(summary)">\
      <svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="then" d="\(missed)"/><path d="\(seen)"/></svg></div>\
      <div class="ticks">\(ticks)</div><ul><li class="now">share seen at that attenuation</li>\
      <li class="then">share missed</li></ul></figure>
      """
  }
}
