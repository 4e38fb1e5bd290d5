import CoreLocation
import CryptoKit
import Foundation
import ProbeCore

/// Watches the region, and ranges its beacons. Ranging is also what lets an app in the background find
/// another iPhone's overflow area, so it stays on outside the region.
final class Beacons: NSObject, CLLocationManagerDelegate {
  private let manager = CLLocationManager()
  private let minors: Minors
  private var constraint: CLBeaconIdentityConstraint?

  init(_ settings: Settings) {
    minors = Minors(settings) { key, message in
      Array(HMAC<SHA256>.authenticationCode(for: message, using: SymmetricKey(data: key)))
    }
    // By the UUID alone, so that a new minor is neither an exit nor an entry.
    constraint = settings.region.flatMap(UUID.init(uuidString:)).map { CLBeaconIdentityConstraint(uuid: $0) }
    super.init()
    manager.delegate = self
    manager.requestAlwaysAuthorization()
    // A region outlives the launch that asked for it.
    for old in manager.monitoredRegions where old.identifier != constraint?.uuid.uuidString {
      manager.stopMonitoring(for: old)
    }
  }

  func stopRanging() {
    if let constraint { manager.stopRangingBeacons(satisfying: constraint) }
    constraint = nil
  }

  /// iOS also calls this once for each new manager.
  func locationManagerDidChangeAuthorization(_ manager: CLLocationManager) {
    log("location: always=\(manager.authorizationStatus == .authorizedAlways)")
    guard let constraint else { return }
    let name = constraint.uuid.uuidString
    if !manager.monitoredRegions.contains(where: { $0.identifier == name }) {
      manager.startMonitoring(for: CLBeaconRegion(beaconIdentityConstraint: constraint, identifier: name))
    }
    manager.startRangingBeacons(satisfying: constraint)
  }

  func locationManager(_ manager: CLLocationManager, didEnterRegion region: CLRegion) {
    log("didEnterRegion: \(region.identifier)")
  }

  func locationManager(_ manager: CLLocationManager, didExitRegion region: CLRegion) {
    log("didExitRegion: \(region.identifier)")
  }

  func locationManager(
    _ manager: CLLocationManager, didRange beacons: [CLBeacon],
    satisfying constraint: CLBeaconIdentityConstraint
  ) {
    // iOS lists a beacon for some seconds after it has gone, with a signal of 0.
    for beacon in beacons where beacon.rssi != 0 {
      log(minors.line(for: beacon.minor.intValue, at: Date().timeIntervalSince1970))
    }
  }

  func locationManager(
    _ manager: CLLocationManager, monitoringDidFailFor region: CLRegion?, withError error: Error
  ) {
    log("failed: monitoring \(error.localizedDescription)")
  }
}
