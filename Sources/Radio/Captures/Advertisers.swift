import Adverts
import Basics

/// What a capture holds of one address.
package struct Advertiser: Sendable {
  /// A sniffer hears one advertising event on up to three channels within this time.
  private static let oneEvent = TimeSpan.milliseconds(15)

  /// The first that was heard, or its first scan response if there is nothing else.
  package private(set) var first: RecordedAdvert
  package private(set) var scanResponse: Bytes?
  package private(set) var count = 0
  package private(set) var firstHeard: TimeSpan
  package private(set) var lastHeard: TimeSpan
  /// How often its data differed from the time before.
  package private(set) var changes = 0
  package private(set) var rssi: ClosedRange<Int>?
  private var latest: (at: TimeSpan, data: Bytes)?
  private var gaps: [TimeSpan] = []

  fileprivate init(_ advert: RecordedAdvert) {
    (first, firstHeard, lastHeard) = (advert, advert.at, advert.at)
  }

  /// The median of its first hundred gaps. It is too long where the recorder missed most packets.
  package var interval: TimeSpan? { gaps.isEmpty ? nil : gaps.sorted()[(gaps.count - 1) / 2] }

  package var data: Bytes { first.isScanResponse ? [] : first.data }
  package var decoded: Facts { AdvertisingData(data, scanResponse: scanResponse ?? []).facts }

  fileprivate mutating func add(_ advert: RecordedAdvert) {
    count += 1
    lastHeard = advert.at
    if let level = advert.rssi {
      rssi = min(level, rssi?.lowerBound ?? level)...max(level, rssi?.upperBound ?? level)
    }
    guard !advert.isScanResponse else {
      scanResponse = scanResponse ?? advert.data
      return
    }
    if let latest {
      if latest.data != advert.data { changes += 1 }
      if gaps.count < 100, advert.at - latest.at > Self.oneEvent { gaps.append(advert.at - latest.at) }
    } else {
      first = advert
    }
    latest = (advert.at, advert.data)
  }
}

/// A capture's advertisers in the order of their appearing, in bounded memory.
package struct Advertisers: Sendable {
  package static let limit = 20_000

  package private(set) var all: [Advertiser] = []
  /// Advertisements of addresses beyond the limit.
  package private(set) var unlisted = 0
  private var positions: [Address: Int] = [:]

  package init() {}

  package mutating func add(_ advert: RecordedAdvert) {
    if positions[advert.address] == nil, all.count < Self.limit {
      positions[advert.address] = all.count
      all.append(Advertiser(advert))
    }
    if let position = positions[advert.address] { all[position].add(advert) } else { unlisted += 1 }
  }
}
