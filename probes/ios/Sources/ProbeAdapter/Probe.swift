import Foundation
import ProbeCore
import os

private let logger = Logger(subsystem: "com.example.probe", category: "ble")

/// Without `.public`, iOS would log `<private>` in place of the line.
func log(_ line: String) { logger.notice("\(line, privacy: .public)") }

/// The whole app but its screen. Everything runs on the main queue.
///
/// Make it at every launch, and not when a view appears: when iOS relaunches the app in the background to
/// restore it, no view does.
public final class Probe {
  private var central: Central?
  private var peripheral: Peripheral?
  private var beacons: Beacons?

  public init() {
    log("didFinishLaunching")
    let store = UserDefaults.standard
    let saved = store.dictionary(forKey: "settings") as? [String: String] ?? [:]
    let values = Settings.choose(launch: ProcessInfo.processInfo.environment, saved: saved)
    store.set(values, forKey: "settings")
    _ = store.synchronize()
    do {
      let settings = try Settings(values)
      central = Central(settings)
      peripheral = Peripheral(settings)
      beacons = Beacons(settings)
    } catch {
      log("badSetting: \(error)")
    }
  }

  public func disconnect() { central?.disconnectAll() }

  /// Until the next launch.
  public func stopRanging() { beacons?.stopRanging() }
}
