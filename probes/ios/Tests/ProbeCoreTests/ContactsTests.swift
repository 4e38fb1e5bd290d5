import Testing

@testable import ProbeCore

#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Plays probes/contacts.txt, which explains its format.
@Test func decidesAsTheSharedScriptSays() throws {
  let folder = #filePath.split(separator: "/").dropLast(4).joined(separator: "/")
  let script = String(decoding: try Data(contentsOf: URL(filePath: "/\(folder)/contacts.txt")), as: UTF8.self)
  var contacts: Contacts?
  var checked = 0
  for line in script.split(separator: "\n") where !line.hasPrefix("#") && line != "ios-only" {
    let sides = line.split(separator: ">", omittingEmptySubsequences: false)
    let words = sides[0].split(separator: " ").map(String.init)
    if words[0] == "launch" {
      let pairs = words.dropFirst().map { $0.split(separator: "=") }.map { ("PROBE_\($0[0])", String($0[1])) }
      contacts = Contacts(try Settings(Dictionary(uniqueKeysWithValues: pairs)))
    } else {
      let actions = try play(words, on: try #require(contacts)).map(describe).joined(separator: "; ")
      #expect(actions == String(sides[1].drop { $0 == " " }), "\(line)")
      checked += 1
    }
  }
  #expect(checked > 50)
}

@Test func forgetsTheOldestPeerThatHasNoLink() throws {
  let contacts = Contacts(try Settings(["PROBE_CONNECTS": "true"]))
  func meet(_ number: Int) -> [String] {
    contacts.handle(.discovered(rssi: -1, isConnectable: true), from: "P\(number)", at: 0).map(describe)
  }
  for number in 0..<64 { #expect(meet(number).count == 2) }
  _ = contacts.handle(.connected, from: "P0", at: 0)
  #expect(meet(64).dropFirst() == ["forget P1", "connect P64 0"])
}

private func play(_ words: [String], on contacts: Contacts) throws -> [Action] {
  let now = try #require(Double(words[0]))
  switch words[1] {
  case "tick": return contacts.tick(at: now)
  case "radio-on": return contacts.radioCameOn()
  case "radio-off": return contacts.radioWentOff()
  case "user-disconnects": return contacts.userDisconnects()
  default: break
  }
  let rest = words.dropFirst(3)
  let (word, number) = (rest.first ?? "", rest.first.flatMap { Int($0) } ?? 0)
  let events: [String: Event] = [
    "discovered": .discovered(rssi: number, isConnectable: !rest.contains("unconnectable")),
    "restored": .restored(isConnected: rest.contains("connected"), isSubscribed: rest.contains("subscribed")),
    "connected": .connected, "disconnected": .disconnected, "found": .found(rest.compactMap(Job.init)),
    "value": .value([UInt8](hex: word) ?? []), "written": .written, "has-room": .hasRoom,
    "rssi": .rssi(number), "failed": .failed(word),
  ]
  return contacts.handle(try #require(events[words[1]]), from: words[2], at: now)
}

private func describe(_ action: Action) -> String {
  switch action {
  case .log(let line): "\"\(line)\""
  case .connect(let id, let seconds): "connect \(id) \(seconds)"
  case .disconnect(let id): "disconnect \(id)"
  case .forget(let id): "forget \(id)"
  case .discover(let id): "discover \(id)"
  case .read(let id, let job): "read \(id) \(job)"
  case .subscribe(let id, let job): "subscribe \(id) \(job)"
  case .write(let id, let job, let value): "write \(id) \(job) \(value.hex)"
  case .writeWithoutResponse(let id, let job, let value): "send \(id) \(job) \(value.hex)"
  case .awaitRoom(let id): "await-room \(id)"
  case .readRSSI(let id): "read-rssi \(id)"
  }
}
