import Basics
import Records

/// The share of samples seen, against time. Misses are the band that the curve never reaches.
struct Plot {
  private let measure: MeasureRecord
  private let before: MeasureRecord?
  private let axis: Axis

  /// Nil for a measure with no times to show.
  init?(_ measure: MeasureRecord, before: MeasureRecord?) {
    guard measure.kind == .measure, measure.counted > 0 else { return nil }
    self.measure = measure
    self.before = before.flatMap { $0.kind == .measure && $0.counted > 0 ? $0 : nil }
    let times = (measure.samples + (self.before?.samples ?? [])).compactMap { $0.time ?? $0.watched }
    let last = (times + [measure.rule?.within, measure.rule?.notBefore].compactMap(\.self)).max() ?? .zero
    axis = Axis(from: .zero, to: last + last / 12)
  }

  var markup: Markup {
    let missed = measure.counted - measure.seen
    var marks: Markup = ""
    var key: Markup = "<li class=\"now\">share seen by then</li>"
    if missed > 0 {
      marks += "<b class=\"misses\" style=\"height:\(100 * Double(missed) / Double(measure.counted))%\"></b>"
      key += "<li class=\"misses\">\(missed) missed</li>"
    }
    if let rule = measure.rule, rule.within != nil || rule.notBefore != nil {
      if let limit = rule.notBefore {
        marks += "<b class=\"early\" style=\"width:\(axis.place(limit))%\"></b>"
      }
      if let limit = rule.within {
        marks += "<b class=\"late\" style=\"left:\(axis.place(limit))%\"></b>"
        marks += "<b class=\"goal\" style=\"left:\(axis.place(limit))%;bottom:\(rule.rate * 100)%\"></b>"
      }
      key += "<li class=\"limit\">\(rule.description)</li>"
    }
    if before != nil { key += "<li class=\"then\">the previous result</li>" }
    let earlier: Markup? = before.map { "<path class=\"then\" d=\"\(curve(of: $0))\"/>" }
    return """
      <figure class="plot"><div role="img" aria-label="The share seen against time: \(measure.result ?? "")">\(marks)\
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">\(earlier)<path d="\(curve(of: measure))"/></svg></div>\
      \(axis.ticks)<ul>\(key)</ul></figure>
      """
  }

  /// The same as an SVG file of its own.
  var picture: Markup {
    let limit: Markup? = measure.rule?.within.map {
      "<path d=\"M\(axis.place($0)) 0V100\" stroke=\"#c0392b\" stroke-dasharray=\"4 3\" vector-effect=\"non-scaling-stroke\"/>"
    }
    let title =
      "\(measure.name): \(measure.result ?? "")" + (measure.expectation.map { "; expected \($0)" } ?? "")
    return """
      <svg xmlns="http://www.w3.org/2000/svg" width="640" height="280" font-family="sans-serif" font-size="12">\
      <rect width="640" height="280" fill="#fff"/><text x="50" y="22">\(title)</text>\
      <g text-anchor="end"><text x="44" y="44">100%</text><text x="44" y="144">50%</text><text x="44" y="244">0</text>\
      <text x="620" y="260">\(axis.end.figure)</text></g><text x="50" y="260">0 s</text>\
      <g transform="translate(50 40) scale(5.7 2)" fill="none">\
      <path d="M0 0V100H100" stroke="#888" vector-effect="non-scaling-stroke"/>\(limit)\
      <path d="\(curve(of: measure))" stroke="#2563eb" stroke-width="2" vector-effect="non-scaling-stroke"/></g></svg>

      """
  }

  /// It ends where the watching did.
  private func curve(of measure: MeasureRecord) -> Markup {
    let times = measure.summary?.times ?? []
    let counted = Double(measure.counted)
    let stride = times.count / 200 + 1
    var path: Markup = "M0 100"
    for (index, time) in times.enumerated() where (times.count - 1 - index) % stride == 0 {
      path += "H\(axis.place(time))V\(100 - 100 * Double(index + 1) / counted)"
    }
    let watched = measure.samples.compactMap(\.watched).max().map { max($0, times.last ?? .zero) }
    path += "H\(axis.place(watched ?? axis.end))"
    return path
  }
}
