import Adverts
import Basics
import EventLoop
import Host
import Records
import Rigs
import Testing
import YAML

@testable import Runner

@Suite struct RadioTests {
  @Test(arguments: ["no-data-in", "no-data-out"], ["3s", "60s"])
  func aDongleThatPassesNoDataIsARigFault(quirk: String, limit: String) throws {
    let plans = [
      try plan(
        """
        s:
          trials: 2
          steps: [{start: peer}, {measure: {name: m, until: peer.subscribed, timeout: \(limit)}}]
          expect: {m: {within: \(limit)}}
        """)
    ]
    #expect(try Rehearsal.run(plans, rig: rig(["legacy \(quirk)"])).verdicts == [.error])
    let spared = try Rehearsal.run(plans, rig: rig(["legacy \(quirk)", "legacy"]))
    #expect(spared.samples().map(\.outcome) == [.invalid, .seen, .seen])
  }

  /// Only a scan request shows an overflow area that is in the scan response.
  @Test(arguments: [true, false]) func theWitnessSendsScanRequestsOnlyBeforeTheSteps(comesEarly: Bool) throws
  {
    let file = SourceFile(kind: .rig, path: "rig.yaml", text: rig(["legacy", "legacy"]))
    let parsed = try #require(Rig(file, problems: Problems()))
    let mark = try BluetoothUUID(parsing: service)
    try Loop.run(.virtual) {
      let bench = try WiredRig(parsed, seed: 1, folder: nil, person: nil)
      defer { bench.close() }
      let pool = DonglePool(bench.bays[0], of: bench) { _ in }
      try await pool.open()
      let stage = AttemptRadios(
        DongleAssignment(witness: pool.working[0]), roles: [], marks: [mark], advertisingPhones: 0,
        random: SeededRandom(seed: 1), label: "", bondFolder: nil)
      var causes: [String] = []
      stage.onFault = { causes.append($2) }
      var advert = Advertisement()
      advert.address = Address(value: 0x4000_0000_0001, isRandom: true)
      advert.interval = .milliseconds(270)
      advert.scanResponse = AdvertField.overflow([mark], bits: []).bytes(at: UnixTime(sinceEpoch: .zero))
      let stranger = pool.working[1].controller
      try await stranger.load(advert, into: 0)
      if !comesEarly { try await stage.open() }
      _ = try await stranger.enable(0)
      if comesEarly { try await stage.open() }
      try await Loop.sleep(for: .seconds(5))
      try await stage.conclude()
      await stage.close()
      await pool.close()
      #expect(causes.contains { $0.contains("foreign advertiser") } == comesEarly)
    }
  }
}
