import Adverts
import Foundation
import PhoneRadio

/// On iOS these are optional, so that a misspelt one builds and is never called. Here it is an error.
public protocol CLLocationManagerDelegate: NSObjectProtocol {
  /// `locationManagerDidChangeAuthorization:`
  func locationManagerDidChangeAuthorization(_ manager: CLLocationManager)
  /// `locationManager:didEnterRegion:`
  func locationManager(_ manager: CLLocationManager, didEnterRegion region: CLRegion)
  /// `locationManager:didExitRegion:`
  func locationManager(_ manager: CLLocationManager, didExitRegion region: CLRegion)
  /// `locationManager:didRangeBeacons:satisfyingConstraint:`
  func locationManager(
    _ manager: CLLocationManager, didRange beacons: [CLBeacon],
    satisfying constraint: CLBeaconIdentityConstraint)
  /// `locationManager:monitoringDidFailForRegion:withError:`
  func locationManager(
    _ manager: CLLocationManager, monitoringDidFailFor region: CLRegion?, withError error: Error)
}

public enum CLAuthorizationStatus: Int32 {
  case notDetermined, restricted, denied, authorizedAlways, authorizedWhenInUse
}

public class CLBeaconIdentityConstraint: NSObject {
  public let uuid: UUID

  /// `initWithUUID:`
  public init(uuid: UUID) { self.uuid = uuid }
}

public class CLRegion: NSObject {
  public let identifier: String
  let beacons: UUID

  init(identifier: String, beacons: UUID) { (self.identifier, self.beacons) = (identifier, beacons) }
}

public class CLBeaconRegion: CLRegion {
  /// `initWithBeaconIdentityConstraint:identifier:`
  public init(beaconIdentityConstraint: CLBeaconIdentityConstraint, identifier: String) {
    super.init(identifier: identifier, beacons: beaconIdentityConstraint.uuid)
  }
}

public class CLBeacon: NSObject {
  public let minor: NSNumber
  public let rssi: Int

  init(minor: UInt16, rssi: Int) { (self.minor, self.rssi) = (NSNumber(value: minor), rssi) }
}

/// Enters a region at its first beacon, leaves it after 30 s with none, and ranges once a second.
public class CLLocationManager: NSObject {
  public weak var delegate: CLLocationManagerDelegate?
  public let authorizationStatus = CLAuthorizationStatus.authorizedAlways
  public private(set) var monitoredRegions: Set<CLRegion> = []
  private var ranged: CLBeaconIdentityConstraint?
  private var inRange: [UInt16: CLBeacon] = [:]
  private var lastHeard: [CLRegion: Date] = [:]
  private let timer = DispatchSource.makeTimerSource(queue: .main)

  override public init() {
    super.init()
    PhoneRadio.listeners.append { [weak self] in
      if case .heard(let advert) = $0, let beacon = advert.data.iBeacon {
        self?.hear(beacon.uuid, minor: beacon.minor, rssi: advert.rssi)
      }
    }
    timer.setEventHandler { [weak self] in self?.tick() }
    timer.schedule(deadline: .now(), repeating: 1)
    timer.resume()
    DispatchQueue.main.async { self.delegate?.locationManagerDidChangeAuthorization(self) }
  }

  /// `requestAlwaysAuthorization`
  public func requestAlwaysAuthorization() {}
  /// `startMonitoringForRegion:`
  public func startMonitoring(for region: CLRegion) { monitoredRegions.insert(region) }
  /// `stopMonitoringForRegion:`
  public func stopMonitoring(for region: CLRegion) { monitoredRegions.remove(region) }
  /// `startRangingBeaconsSatisfyingConstraint:`
  public func startRangingBeacons(satisfying constraint: CLBeaconIdentityConstraint) { ranged = constraint }
  /// `stopRangingBeaconsSatisfyingConstraint:`
  public func stopRangingBeacons(satisfying constraint: CLBeaconIdentityConstraint) { ranged = nil }

  private func hear(_ uuid: BluetoothUUID, minor: UInt16, rssi: Int) {
    if ranged?.uuid.uuidString == uuid.description { inRange[minor] = CLBeacon(minor: minor, rssi: rssi) }
    for region in monitoredRegions where region.beacons.uuidString == uuid.description {
      if lastHeard.updateValue(Date(), forKey: region) == nil {
        delegate?.locationManager(self, didEnterRegion: region)
      }
    }
  }

  private func tick() {
    if let ranged { delegate?.locationManager(self, didRange: Array(inRange.values), satisfying: ranged) }
    inRange = [:]
    for (region, time) in lastHeard where time.timeIntervalSinceNow < -30 {
      lastHeard[region] = nil
      delegate?.locationManager(self, didExitRegion: region)
    }
  }
}
