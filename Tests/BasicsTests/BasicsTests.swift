import Basics
import Testing

@Suite struct SpanTests {
  @Test(arguments: [
    ("100ms", 0.1), ("30 s", 30), ("1.5min", 90), ("1m30s", 90), ("2h", 7200), (" 1h 5min ", 3900),
    (".5s", 0.5), ("0s", 0),
  ])
  func readsDurations(text: String, seconds: Double) throws {
    #expect(try TimeSpan(parsing: text).seconds == seconds)
  }

  @Test(arguments: [
    ("30", "no unit"), ("1,5s", "comma"), ("", "not a duration"), ("-1s", "not a duration"),
    ("3 weeks", "not a unit"),
    ("1e99s", "not a unit"), ("1..2s", "not a duration"), ("99999999999999999999999h", "limit of a year"),
    ("1min30", "no unit"),
  ])
  func namesWhatIsWrong(text: String, cause: String) {
    #expect(
      #expect(throws: InputError.self) { try TimeSpan(parsing: text) }?.description.contains(cause) == true)
  }

  @Test func arithmeticSaturates() {
    let most = TimeSpan(nanoseconds: .max)
    #expect(most + .seconds(1) == most && -most - most == -most && most * -2 == -most)
    #expect(
      TimeSpan(seconds: .infinity) == most && TimeSpan(seconds: .nan) == .zero
        && TimeSpan(nanoseconds: .min).magnitude == most)
  }

  @Test func printsForPeople() {
    let spans: [TimeSpan] = [
      .microseconds(1250), .milliseconds(250), .milliseconds(1500), .seconds(90), .seconds(150),
      .minutes(125),
    ]
    #expect(spans.map(\.description) == ["1.25 ms", "250 ms", "1.5 s", "90 s", "2 min 30 s", "2 h 5 min"])
  }

  @Test func noTextTraps() {
    var random = SeededRandom(seed: 1)
    let pieces = ["1", "9999999999", ".", ",", "s", "ms", "min", "h", " ", "-", "é", "٣", "e"]
    for _ in 0..<5000 {
      let text = (0..<Int(random.next() % 6)).compactMap { _ in pieces.randomElement(using: &random) }
        .joined()
      if let span = try? TimeSpan(parsing: text) { #expect((.zero ... .longest).contains(span)) }
    }
  }
}

@Suite struct TextTests {
  @Test(arguments: ["0aFF01", "0a ff 01", "0A:FF:01", "0x0aff01", "0x0a 0xff 0x01"])
  func readsHex(text: String) throws { #expect(try Bytes(hex: text) == [0x0A, 0xFF, 0x01]) }

  @Test(arguments: ["0a f", "0g", "１２"])
  func refusesWhatIsNotHex(text: String) { #expect(throws: InputError.self) { try Bytes(hex: text) } }

  @Test func aReaderThrowsAtTheEnd() throws {
    var reader = ByteReader([1, 2, 0xFF, 0xFE, 5])
    let (first, second) = (try reader.little(UInt16.self), try reader.big(Int16.self))
    #expect(first == 0x0201 && second == -2)
    #expect(throws: ByteReader.Truncated.self) { try reader.little(UInt16.self) }
    #expect(throws: ByteReader.Truncated.self) { try reader.bytes(-1) }
  }

  @Test func suggestsTheNearestWordOrListsAll() {
    #expect("tirals".suggestion(from: ["title", "trials"]) == "; did you mean 'trials'?")
    #expect("zebra".suggestion(from: ["title", "trials"]) == "; the choices are title, trials")
  }

  @Test func aTerminalObeysNoText() {
    #expect("a\u{1B}[2J\n\u{202E}é".printable == #"a\u{1b}[2J\n\u{202e}é"#)
    #expect("a😀漢é".displayWidth == 6)
  }

  @Test func jsonKeepsOrderAndEscapes() throws {
    let value: JSON = ["b": "\"\\\n\u{1}é", "a": [.integer(1), .number(0.5), .null, .bool(true)]]
    #expect(value.text == #"{"b":"\"\\\n\u0001é","a":[1,0.5,null,true]}"#)
    let back = try JSON(parsing: value.text(brokenTo: 2))
    #expect(back["a"] == value["a"] && back["b"] == value["b"])
  }

  /// The first outputs of Vigna's splitmix64.c for seed 0.
  @Test func randomNumbersAreSplitMix64() {
    var random = SeededRandom(seed: 0)
    #expect([random.next(), random.next()] == [0xE220_A839_7B1D_CDAF, 0x6E78_9E6A_A1B9_65F4])
    var (one, other) = (random.fork("a"), random.fork("b"))
    #expect(one.next() != other.next())
  }
}
