import Basics
import EventLoop
import Host
import Operations
import Rigs

/// Each dongle advertises in turn while the others listen.
package struct AirTest: Sendable {
  struct Station {
    let name: String
    let controller: Controller
    /// Nil on a rig with no `bays`.
    var bay: String?
  }

  private static let enough = 5
  private static let patience = TimeSpan.seconds(3)
  private static let weak = -85

  package let names: [String]
  package let bays: [String?]
  /// By speaker, then listener.
  package private(set) var heard: [[Reception?]] = []

  @Loop init(_ stations: [Station]) async throws {
    (names, bays) = (stations.map(\.name), stations.map(\.bay))
    for speaker in stations.indices { heard.append(try await Self.round(speaker, stations)) }
  }

  /// Opens these dongles for the test alone.
  @Loop static func of(_ places: [DongleSpec.Place], beside opened: [Station] = []) async throws -> AirTest {
    guard let first = places.first else { return try await AirTest(opened) }
    return try await withDongle(at: first) {
      try await of(Array(places.dropFirst()), beside: opened + [Station(name: "", controller: $0)])
    }
  }

  var findings: [Diagnosis] {
    bays.uniqued.flatMap { bay in findings(among: names.indices.filter { bays[$0] == bay }) } + leaks
  }

  /// The dongles that hear each other, directly or through others. Each group could be a bay.
  package var groups: [[Int]] {
    var groups: [[Int]] = []
    for dongle in names.indices {
      let near = groups.filter { $0.contains { isHeard($0, by: dongle) || isHeard(dongle, by: $0) } }
      groups = groups.filter { !near.contains($0) } + [(near.joined() + [dongle]).sorted()]
    }
    return groups.sorted { $0.lexicographicallyPrecedes($1) }
  }

  private func isHeard(_ speaker: Int, by listener: Int) -> Bool { heard[speaker][listener] != nil }

  private var leaks: [Diagnosis] {
    names.indices.flatMap { listener in
      names.indices.filter { bays[$0] != bays[listener] && isHeard($0, by: listener) }.map { speaker in
        let level = heard[speaker][listener]?.rssi.map { ", at \($0) dBm" } ?? ""
        return Diagnosis(
          .problem, names[listener],
          "it hears \(names[speaker]), of the bay \((bays[speaker] ?? "").quoted)\(level)",
          fix: "close the boxes, and filter the cables that enter them; or make the two bays one")
      }
    }
  }

  /// Blames one dongle where its row or its column is empty and the rest of its bay's table works.
  private func findings(among all: [Int]) -> [Diagnosis] {
    let mute = all.filter { speaker in
      !all.contains { isHeard(speaker, by: $0) }
        && all.contains { listener in listener != speaker && all.contains { isHeard($0, by: listener) } }
    }
    let deaf = all.filter { listener in
      !all.contains { isHeard($0, by: listener) }
        && all.contains { speaker in speaker != listener && all.contains { isHeard(speaker, by: $0) } }
    }
    let swap = "check its firmware in dmesg and its antenna; if it fails in another port too, replace it"
    var findings =
      mute.map { Diagnosis(.problem, names[$0], "no other dongle hears it", fix: swap) }
      + deaf.map { Diagnosis(.problem, names[$0], "it hears no other dongle", fix: swap) }
    let move = "put them within a few metres of each other, on extension cables away from USB 3 ports"
    for speaker in all where !mute.contains(speaker) {
      for listener in all where listener != speaker && !deaf.contains(listener) {
        if !isHeard(speaker, by: listener) {
          let fix = "\(move); a third dongle shows which of two is at fault"
          findings.append(
            Diagnosis(.problem, names[listener], "it does not hear \(names[speaker])", fix: fix))
        } else if let rssi = heard[speaker][listener]?.rssi, rssi < Self.weak {
          findings.append(
            Diagnosis(.warning, names[listener], "it hears \(names[speaker]) at only \(rssi) dBm", fix: move))
        }
      }
    }
    return findings
  }

  @Loop private static func round(_ speaker: Int, _ stations: [Station]) async throws -> [Reception?] {
    var listeners = stations.map(\.controller)
    var receptions = try await listeners.remove(at: speaker).advertise(
      to: listeners, times: enough, patience: patience, addresses: SeededRandom(seed: .random(in: 0 ... .max))
    )
    for station in stations { try await station.controller.silence() }
    receptions.insert(nil, at: speaker)
    return receptions
  }
}
