import Basics
import Drivers
import EventLoop
import Simulator
import Testing

/// What a phone does to an app that a kinder simulator would leave out.
@Suite struct AppLifeTests {
  @Test func someDiscoveriesTakeLongerThanTheGapBetweenScans() throws {
    try Loop.run(.virtual) {
      try await PhoneBench.run("os: 18.2") { bench in
        _ = try await bench.phone.enter(.background)
        var times: [TimeSpan] = []
        for _ in 0..<300 { times += try await bench.discoveries(for: .seconds(20)) }
        #expect(times.count == 300 && (3...30).contains(times.count { $0 > .seconds(4) }))
      }
    }
  }

  /// Each restart of the scan reports the advertiser again, and that event lets the app run until its next timer.
  @Test func timersStopInASuspendedAppUntilAnEventWakesIt() throws {
    try Loop.run(.virtual) {
      try await PhoneBench.run("os: 18.0, habits: restarts-scan") { bench in
        _ = try await bench.phone.enter(.background)
        // A timer that went on restarting the scan would keep iOS 18.0 from cutting it off.
        try await Loop.sleep(for: .minutes(6))
        #expect(try await bench.discoveries(for: .minutes(3)).isEmpty)
      }
      try await PhoneBench.run("os: 18.2, habits: restarts-scan") { bench in
        _ = try await bench.phone.enter(.suspended)
        #expect(try await bench.discoveries(for: .minutes(1)).count > 3)
      }
    }
  }

  @Test func anAppThatARegionRelaunchesAfterAForceQuitScans() throws {
    try Loop.run(.virtual) {
      try await PhoneBench.run("os: 18.2") { bench in
        _ = try await bench.phone.enter(.forceQuit)
        try await bench.advertise(PhoneBench.beaconData)
        #expect(try await bench.times(of: "didEnterRegion", for: .minutes(1)).count == 1)
        #expect(try await bench.discoveries(for: .seconds(20)).count == 1)
      }
    }
  }
}
