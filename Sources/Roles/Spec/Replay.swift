import Adverts
import Basics
import Captures
import Host
import YAML

/// A capture, boiled down to what each advertiser said and when.
struct Replay: Sendable {
  /// A stretch in which an advertiser's packets stayed the same.
  struct Segment: Sendable {
    var advert: Advertisement
    var start: Span
    var end: Span
  }

  /// One list for each advertiser, in the order of their first packets.
  private(set) var tracks: [[Segment]] = []
  let loops: Bool
  let keepsAddresses: Bool

  init?(_ field: Field) {
    field.fail("this build cannot read captures")
    return nil
  }

  func shortfall(on capabilities: Capabilities) -> String? {
    tracks.joined().lazy.compactMap { segment in
      var advert = segment.advert
      // Intervals are lengthened to suit the dongle.
      advert.interval = .seconds(1)
      return capabilities.shortfall(for: advert)
    }.first
  }
}
