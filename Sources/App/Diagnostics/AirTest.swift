import Basics
import EventLoop
import Host

/// Each dongle advertises in turn while the others listen.
package struct AirTest: Sendable {
  struct Station {
    let name: String
    let controller: Controller
  }

  private static let enough = 5
  private static let patience = TimeSpan.seconds(3)
  private static let weak = -85

  package let names: [String]
  /// By speaker, then listener.
  package private(set) var heard: [[Reception?]] = []

  @Loop init(_ stations: [Station]) async throws {
    names = stations.map(\.name)
    for speaker in stations.indices { heard.append(try await Self.round(speaker, stations)) }
  }

  /// Blames one dongle where its row or its column is empty and the rest of the table works.
  var findings: [Diagnosis] {
    let all = names.indices
    func isHeard(_ speaker: Int, by listener: Int) -> Bool { heard[speaker][listener] != nil }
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
