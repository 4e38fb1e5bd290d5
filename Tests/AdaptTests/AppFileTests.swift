import Adverts
import Basics
import Captures
import Patterns
import PhoneLogs
import Plans
import Testing

@testable import Adapt

@Suite struct AppFileTests {
  @Test(arguments: ["sim:legacy", "sim:legacy mute"]) func everyShippedPlanTakesIt(dongle: String) throws {
    let result = try Bench.run(phones: [iPhone, pixel], dongle: dongle) { bench in
      try await bench.switchOnDevice(device)
      return try await bench.adapt()
    }
    for plan in ["ios-background", "rotation", "reconnect", "android", "smoke"] {
      #expect(try !shipped(plan, with: result.text).isEmpty)
    }
  }

  @Test(
    arguments: [
      "$service", "${x", "$$", "it's", "a: b # c", "x\nvars: {}", "\u{1B}[2J", "\\Q(.*", "\"", "null", "~",
      " é\u{301} ",
      "\u{FFFE}", "\u{2028}x", "*copied", "'\u{301}", "$\u{301}a",
    ])
  func textFromTheAirOrALogStaysText(text: String) throws {
    let name = [UInt8(text.utf8.count + 1), 0x09] + text.utf8
    var heard = Advertisers()
    heard.add(RecordedAdvert(address: try Address(parsing: original), data: [3, 3, 0xF6, 0xFC] + name))
    let peer = CopiedPeer(heard.all[0], table: nil, service: nil, origin: text)
    let line = "saw <\(text)\(text)> now"
    let visits = (0..<3).map { _ in
      Visit(kind: .advertiser, lines: [Visit.Line(phase: .advertising, text: line)])
    }
    let details = PhoneDetails(platform: .ios, os: text, model: text)
    let findings = AppFindings(visits, of: peer, app: "com.example.$app", phone: text, details: details)
    let file = AppFileWriter(peer: peer, findings: [findings], isSimulated: false).text

    let plan = try #require(shipped("ios-background", with: file).first)
    #expect(plan.app.id == "com.example.$app")
    let detected = try #require(plan.app.events.first { $0.name == "detected" })
    #expect(try detected.pattern.search(line) != nil)
    #expect(try detected.pattern.search("saw <other> then") == nil)
    let advertised = try #require(parsed(file)["roles"]?["contact"]?["advertise"])
    if let written = advertised["name"]?.text {
      #expect(Bytes(written.utf8) == text.utf8.flatMap { $0 == 0x24 ? [$0, $0] : [$0] })
    } else {
      #expect(advertised["raw"]?.text == name.hex)
    }
  }
}
