import Basics
import Patterns
import PhoneLogs
import Simulator
import Testing

@Suite struct AppWordingTests {
  private func wording(_ patterns: KeyValuePairs<String, String>) throws -> AppWording {
    AppWording(try patterns.map { AppWording.Event(name: $0, pattern: try Pattern($1), process: nil) })
  }

  @Test(arguments: [
    #"found (?<id>\S+)"#, #"^\[BLE\] (?i:peer) "(?<id>[^"]*)"\s*@\s+-?\d{1,3} dBm$"#,
    #"(?:Connect|Queue connect): (?<id>.+) \[RSSI:(?<rssi>-?\d+)\]"#,
    #"(?|New: (?<id>.+)|Old (?<id>.+) back)"#,
    #"\bsaw\b(?: (?P<id>[[:alnum:]-]+?))?;"#, #"(?i)\Q(a+b)\E \x41\p{Lu} (?<id>[0-9a-f-]+)$"#,
    #"(?!no)ü → (?<id>\w+)"#, #"(?<=x)(?:(?!a)a|b) {3}(?<id>\S+) "#,
  ])
  func aLineIsMadeForThePatternWithTheValueInItsCapture(pattern: String) throws {
    let captured = try wording(["identified": pattern]).captures(of: "identified", given: ["id": "7a3c9e1f"])
    #expect(captured?["id"] == "7a3c9e1f")
  }

  @Test func everyPresetCanBeFollowed() throws {
    for (_, pattern) in EventPresets.names.flatMap({ EventPresets.patterns(named: $0) ?? [] }) {
      #expect(try wording(["detected": pattern]).captures(of: "detected") != nil, "\(pattern)")
    }
  }

  @Test func aValueThatTheCaptureRefusesIsLeftOut() throws {
    let captured = try wording(["value": #"got (?<value>\d+)!"#]).captures(
      of: "value", given: ["value": "c0de"])
    #expect(captured == ["value": "0"])
  }

  @Test(arguments: [#"(a)\1b"#, #"a\nb"#, "(?:(?:a{999}){9}){9}", "(?!)"])
  func aPatternWithNoShortLineGivesNone(pattern: String) throws {
    #expect(try wording(["detected": pattern]).captures(of: "detected") == nil)
  }

  @Test func anEventOfAnotherNameCountsOnlyIfTheAppsOwnWordsMatch() throws {
    let wording = try wording(["lost": "didDisconnect", "synced": "sync done"])
    #expect(wording.captures(of: "lost") != nil && wording.captures(of: "synced") == nil)
  }

  @Test func twoEventsWithOneWordingAreAmbiguous() throws {
    let wording = try wording(["identified": "peer ok", "present": "peer ok", "exited": "left"])
    #expect(wording.isAmbiguous("identified") && !wording.isAmbiguous("exited"))
  }

  @Test func noPatternTrapsTheReader() {
    var random = SeededRandom(seed: 5)
    let parts =
      #"( ) (?<id> (?: (?= (?i) [ ] [^ [:alpha:] \ \d \Q \E \x \p{L} { } {2} {0,} | * + ? ^ $ . a é -"#
      .split(separator: " ")
    var followed = 0
    for _ in 0..<3000 {
      let text = (0..<6).map { _ in parts.randomElement(using: &random) ?? "" }.joined()
      if (try? wording(["detected": "z" + text]))?.captures(of: "detected") != nil { followed += 1 }
    }
    #expect(followed > 200)
  }
}
