import Testing

@testable import ProbeCore

@Test func aRelaunchKeepsTheSettingsOfTheLastLaunch() {
  let saved = ["PROBE_SERVICE": "FFF0", "PROBE_CONNECTS": "true"]
  #expect(Settings.choose(launch: ["HOME": "/"], saved: saved) == saved)
  #expect(Settings.choose(launch: ["HOME": "/", "PROBE_TOKEN": "01"], saved: saved) == ["PROBE_TOKEN": "01"])
}

@Test func aUUIDIsPutInTheFormThatCoreBluetoothTakes() throws {
  var values = ["PROBE_SERVICE": "d52e695ff7f444ad8ff7fcfe2bda0161", "PROBE_NEXT_SERVICE": "fff0"]
  #expect(try Settings(values).services == ["D52E695F-F7F4-44AD-8FF7-FCFE2BDA0161"])
  values["PROBE_HAS_NEXT_SERVICE"] = "true"
  #expect(try Settings(values).services.last == "FFF0")
}

@Test(arguments: [
  ("SERVICE", "FFF"), ("SERVICE", "FFF0FF"), ("SERVICE", "ＦＦＦ０"), ("REGION", "FFF0"), ("TOKEN", "xy"),
  ("CONNECTS", "maybe"), ("ROTATION_PERIOD", "0s"), ("ROTATION_PERIOD", "15"), ("STREAM_LENGTH", "-1"),
])
func aBadSettingIsNamed(name: String, text: String) {
  #expect(throws: Settings.Invalid(description: "PROBE_\(name) cannot be '\(text)'")) {
    try Settings(["PROBE_WATCHES_REGION": "true", "PROBE_" + name: text])
  }
}

@Test func aMinorIsTheContactsInItsPeriodAndTheTwoBesideIt() throws {
  let settings = try Settings(["PROBE_CONTACT_KEY": "0102", "PROBE_ROTATION_PERIOD": "2min"])
  // In place of HMAC, something that shows the key and the period's last byte.
  let minors = Minors(settings) { key, message in message.count == 8 ? [key[1], message[7], 0xFF] : [] }
  let lines = (8...12).map { minors.line(for: 0x200 + $0, at: 10 * 120 + 119) }
  #expect(
    lines == ["didRange: 520", "identified: 521", "identified: 522", "identified: 523", "didRange: 524"])
  #expect(Minors(try Settings([:])) { _, _ in [0, 7] }.line(for: 7, at: 0) == "didRange: 7")
}
