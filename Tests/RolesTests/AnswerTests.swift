import Basics
import EventLoop
import Roles
import Testing

/// A program in sh. `cases` are branches of a `case` on the line that it has read, and it answers `{}` to
/// the rest.
func script(_ cases: String, _ keys: String = "") -> String {
  let text = "while read -r line; do case $line in \(cases) *) echo {};; esac; done"
  return "program: {run: [sh, -c, \(JSON.string(text).text)], \(keys)}"
}

/// A branch for `script`.
func on(_ event: String, say answer: String) -> String { "*'\"event\":\"\(event)\"'*) echo '\(answer)';; " }

func device(_ extra: String = "", inbox: String = "value: '11'", command: String = "") -> String {
  """
  advertise: {service: FFF0}
  gatt:
    - service: FFF0
      characteristics:
        - {name: command, uuid: FFF3, properties: [read, write], value: "00", \(command)}
        - {name: inbox, uuid: FFF1, properties: [read], \(inbox)}
        - {name: status, uuid: FFF2, properties: [read, notify]}
  \(extra)
  """
}

func visitor(_ steps: String, _ extra: String = "") -> String {
  "scan: {service: FFF0}\nconnect: {steps: [\(steps)]}\n\(extra)"
}

/// A central role stands in for the phone.
struct AnswerTests {
  @Test func givesEachConnectionTheValuesInTurnAndALongOneWhole() throws {
    try Bench.run { bench in
      let long = Bytes(0..<100).hex
      let role = try await bench.start(device("link: {mtu: 23}", inbox: "values: ['01', \(long), '']"))
      let phone = try await bench.start(visitor("{read: FFF1}, {read: FFF1}, {read: FFF1}, {read: FFF1}"))
      try await Loop.sleep(for: .seconds(5))
      _ = try await role.player.disconnect()
      try await Loop.sleep(for: .seconds(5))
      #expect(phone.values("read", "value") == ["01", long, "", "", "01", long, "", ""])
      #expect(role.values("read", "value") == phone.values("read", "value"))
    }
  }

  @Test func usesTheFirstReplyThatFits() throws {
    let replies = """
      replies: [{to: "0201", notify: {characteristic: status, value: "aa"}}, \
      {to: {prefix: "02"}, notify: [{characteristic: status, value: "bb"}, {characteristic: status, text: A}], after: 2s}, \
      {to: {pattern: "FF$"}, notify: {characteristic: status, value: "cc"}}, {to: "09", error: 0x80}]
      """
    try Bench.run { bench in
      let role = try await bench.start(device(command: replies))
      let writes = ["0201", "020100", "03ff", "04", "09"].map { "{write: FFF3, value: '\($0)'}" }
      let phone = try await bench.start(visitor((["{subscribe: FFF2}"] + writes).joined(separator: ", ")))
      try await Loop.sleep(for: .seconds(5))
      try #require(phone.values("notified", "value") == ["aa", "cc", "bb", "41"])
      let delay = phone.events("notified")[2].at - role.events("written")[1].at
      #expect((.seconds(2) ... .milliseconds(2100)).contains(delay))
      #expect(phone.values("note", "text").map { $0.hasSuffix("ATT error 0x80") } == [true])
      _ = try await phone.player.vanish()
      let next = try await bench.start(visitor("{read: FFF3}, {read: FFF2}"))
      try await Loop.sleep(for: .seconds(15))
      #expect(
        next.values("read", "value") == ["04", "41"], "a refused write is not stored, and a notification is")
    }
  }

  @Test(arguments: [
    (device(inbox: "values: []"), "'values' is empty"),
    (device(inbox: "values: ['01'], value: '02'"), "takes the place of"),
    (device(inbox: "replies: [{error: 1}]"), "needs the property write"),
    (device(command: "replies: [{notify: {characteristic: statsu, value: '01'}}]"), "did you mean 'status'"),
    (device(command: "replies: [{to: {prefix: '01', text: a}}]"), "exactly one of"),
    (device(command: "replies: [{to: '01', after: 1s}]"), "'after' delays"),
    (device("program: ./peer"), "a list of arguments"),
    (device("program: {run: [./peer], emits: [connected]}"), "blerig's own events"),
  ])
  func refusesWhatCouldNotWork(yaml: String, message: String) {
    let (spec, problems) = read(yaml)
    #expect(spec == nil && problems.count == 1 && problems.allSatisfy { $0.contains(message) }, "\(problems)")
  }

  @Test func aProgramIsToldEverythingAndDecidesTheAnswers() throws {
    let long = Bytes(0..<200).hex
    try withScratchFolder { folder in
      try Bench.run { bench in
        let cases =
          on("started", say: #"{"emit": [{"name": "ready"}]}"#)
          + #"*'"read"'*inbox*) echo '{"value": "\#(long)"}';; "#
          + on(
            "written",
            say: #"{"notify": [{"characteristic": "status", "value": "01"}], "wake": 60, "#
              + #""emit": [{"name": "got", "fields": {"n": 7, "s": "x"}}]}"#)
          + on(
            "woken", say: #"{"notify": [{"characteristic": "status", "value": "02"}], "disconnect": true}"#)
        let program = script(cases, "emits: [ready, got]").replacing(
          "do case", with: "do echo $line >>\(folder)/log; case")
        let role = try await bench.prepare(device("link: {mtu: 23}\n" + program))
        let start = try await role.player.start()
        let steps = "{subscribe: FFF2}, {read: FFF1}, {write: FFF3, value: \(long)}, {read: FFF3}"
        let phone = try await bench.start(visitor(steps))
        try await Loop.sleep(for: .seconds(30))
        _ = try await phone.player.stop()
        try await Loop.sleep(for: .seconds(60))
        _ = try await role.player.tell("it's \"over\"")
        #expect(
          phone.values("read", "value") == [long, long] && phone.values("notified", "value") == ["01", "02"])
        #expect(role.values("disconnected", "by") == ["role"])
        #expect(role.events("ready").map { $0.at >= start.opens } == [true])
        #expect(role.events("got").map(\.fields) == [["n": "7", "s": "x"]])
        #expect(role.events("got").map(\.at) == role.events("written").map(\.at))

        let lines = try Files.read("\(folder)/log", limit: 1 << 20).split(separator: 0x0A)
          .map { try JSON(parsing: String(decoding: $0, as: UTF8.self)) }
        try #require(
          lines.map(\.["event"].string) == [
            "started", "connected", "subscribed", "read", "written", "read", "woken", "disconnected", "told",
          ])
        #expect(lines[0]["address"].string == role.player.identity["address"])
        #expect(
          lines[1]["peer"].string == phone.player.identity["address"] && lines[7]["link"] == .integer(1))
        #expect(lines[4]["value"].string == long && lines[4]["mtu"] == .integer(23))
        #expect(abs((lines[6]["time"].number ?? 0) - (lines[4]["time"].number ?? 0) - 60) < 0.001)
        #expect(lines[8]["name"] == "it's \"over\"")
      }
    }
  }

  @Test func aCentralsProgramWritesBetweenItsStepsAndWhenNotified() throws {
    try Bench.run { bench in
      let replies = "replies: [{to: '02', notify: {characteristic: status, value: '82'}}]"
      let phone = try await bench.start(device(command: replies))
      func write(_ value: String) -> String {
        #"{"write": [{"characteristic": "FFF3", "value": "\#(value)"}]}"#
      }
      let cases =
        on("connected", say: write("01")) + on("subscribed", say: write("02"))
        + #"*'"notified"'*'"value":"82"'*) echo '\#(write("03"))';; "#
      let role = try await bench.start(visitor("{read: FFF3}, {subscribe: FFF2}", script(cases)))
      try await Loop.sleep(for: .seconds(5))
      #expect(role.values("read", "value") == ["01"])
      #expect(phone.values("written", "value") == ["01", "02", "03"])
      #expect(role.values("written", "value") == ["01", "02", "03"])
    }
  }

  @Test func aLongAnswerArrivesWholeAndHoldsUpNoOtherLink() throws {
    try Bench.run { bench in
      let flood =
        #"*'"value":"01"'*) printf '{"notify":['; seq -s, -f '{"characteristic":"status","value":"%04g"}' 5000 | tr -d '\n'; echo ']}';; "#
      _ = try await bench.start(device("link: {keep-advertising: true}\n" + script(flood)), on: "extended")
      let first = try await bench.start(visitor("{subscribe: FFF2}, {write: FFF3, value: '01'}"))
      while first.events("notified").isEmpty, Loop.now.sinceOrigin < .seconds(30) {
        try await Loop.sleep(for: .milliseconds(10))
      }
      let second = try await bench.start(visitor("{read: FFF1}"))
      try await Loop.sleep(for: .seconds(200))
      try #require(first.values("notified", "value").map { Int($0) } == Array(1...5000))
      #expect(try #require(second.events("read").first).at < first.events("notified")[2500].at)
    }
  }

  @Test(arguments: [
    ("echo oh >&2; echo no >&2; exit 3", "exited with status 3; its last words: oh | no"),
    ("kill -9 $$", "was ended by signal 9"),
    ("printf '{}\\n{}\\n'", "wrote more than one line for an event"),
    ("yes '{}'", "wrote more than one line for an event"),
    ("cat /dev/zero", "wrote an answer of more than 256 KiB"),
    ("cat /dev/zero >&2", "wrote more than 16 MiB to standard error"),
    ("echo why >&2; echo hello", "answered 'read' with 'hello': it is not JSON; its last words: why"),
    ("echo '[]'", "must be a JSON object"),
    (#"echo '{"valeu": "01"}'"#, "did you mean 'value'"),
    (#"echo '{"value": "1"}'"#, "odd number of hex digits"),
    (#"echo '{"error": 256}'"#, "from 1 to 255"),
    (#"echo '{"wake": -1}'"#, "number of seconds"),
    (#"echo '{"emit": [{"name": "x"}]}'"#, "'emits' does not list 'x'"),
    (
      #"echo '{"notify": [{"characteristic": "inbox", "value": ""}]}'"#,
      "no characteristic 'inbox' can notify"
    ),
    (#"echo '{"write": [{"characteristic": "FFF1", "value": ""}]}'"#, "only a role that has 'connect'"),
  ])
  func aProgramThatGoesWrongIsARigFault(action: String, message: String) throws {
    try Bench.run { bench in
      let role = try await bench.start(device(script("*'\"read\"'*) \(action);; ")))
      _ = try await bench.start(visitor("{read: FFF1}"))
      try await Loop.sleep(for: .seconds(5))
      try await role.player.checkProgram()
      let faults = role.takeFaults().map(\.description)
      #expect(faults.count == 1 && faults.allSatisfy { $0.contains(message) }, "\(faults)")
    }
  }

  @Test(arguments: [
    ("{run: [sleep, '60'], timeout: 50ms}", "gave no answer within 50 ms"),
    ("[./no-such-peer]", "did not start: cannot run './no-such-peer'"),
  ])
  func aRoleWhoseProgramDoesNotAnswerStaysOffTheAir(program: String, message: String) throws {
    try Bench.run { bench in
      let role = try await bench.start(device("program: \(program)"))
      #expect(role.takeFaults().map { $0.description.contains(message) } == [true])
      #expect(role.events("on-air") == [])
    }
  }

  @Test func findsOutAProgramThatDiesWithNoAnswerOwed() throws {
    try Bench.run { bench in
      let role = try await bench.start(device("program: [sh, -c, 'read line; echo {}']"))
      try await role.player.checkProgram()
      #expect(role.takeFaults().map { $0.description.hasSuffix("exited with status 0") } == [true])
    }
  }
}
