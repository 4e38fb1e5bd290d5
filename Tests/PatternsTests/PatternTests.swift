import Basics
import Patterns
import Testing

@Test func givesNamedCaptures() throws {
  let pattern = try Pattern(#"saw (?<id>\S+)(?: rssi=(?<rssi>-\d+))?"#)
  #expect(pattern.names == ["id", "rssi"])
  #expect(try pattern.search("é: saw Täg rssi=-58") == ["id": "Täg", "rssi": "-58"])
  #expect(try pattern.search("saw 7") == ["id": "7"])
  #expect(try pattern.search("nothing") == nil)
}

@Test func aBadPatternSaysWhere() {
  let error = #expect(throws: InputError.self) { try Pattern("a(b") }
  #expect(error?.description.contains("missing closing parenthesis, at character 3") == true)
}

@Test func aRunawayPatternGivesUpAndDoesNotSayNo() throws {
  let pattern = try Pattern("(a+)+$")
  #expect(throws: Pattern.TooCostly.self) { try pattern.search(String(repeating: "a", count: 60) + "b") }
}

@Test func knowsTheStartOfItsOwnMatch() throws {
  let pattern = try Pattern(#"found id=(?<id>\d+)"#)
  #expect(pattern.begins(atEndOf: "ble: found id="))
  #expect(!pattern.begins(atEndOf: "battery of"))
}
