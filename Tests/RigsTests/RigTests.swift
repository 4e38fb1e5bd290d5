import Basics
import Records
import Rigs
import Testing
import YAML

private func read(_ text: String) -> (rig: Rig?, errors: [String]) {
  let problems = Problems()
  let rig = Rig(SourceFile(kind: .rig, path: "r.yaml", text: "rig: r\n" + text), problems: problems)
  return (rig, problems.all.map(\.description))
}

@Test func aRigKeepsItsOrderAndKnowsWhatIsBuiltIn() {
  let phone = "phones: {p: {driver: simulated, platform: ios, os: 18.10, model: iPhone 16}}"
  let (mixed, errors) = read(
    "dongles: {z: 'hci:1-2', a: {at: 'sim:legacy', power-cycle: [x]}}\nwitness: a\n" + phone)
  #expect(errors.isEmpty && mixed?.dongles.map(\.name) == ["z", "a"] && mixed?.bays.first?.witness == "a")
  #expect(
    mixed?.isSimulated == true && mixed?.isVirtual == false && mixed?.phones.first?.details?.os == "18.10")
  #expect(read("dongles: {a: 'sim:extended'}\n" + phone).rig?.isVirtual == true)
  #expect(read("dongles: {a: 'hci:1-2'}").rig?.isSimulated == false)
}

@Test func oneSerialNumberCannotBeTwoPhones() {
  let phones = "phones: {a: {driver: android, serial: S}, b: {driver: android, serial: S}}"
  #expect(
    read("dongles: {a: 'sim:legacy'}\n" + phones).errors.map { $0.hasSuffix("'S' is already the phone 'a'") }
      == [true])
}

@Test func oneDeviceCannotBeTwoDongles() {
  #expect(
    read("dongles: {a: 'hci:1-2', b: 'usb:1-2'}").errors == [
      "r.yaml:2:28: error: 'usb:1-2' is already the dongle 'a'"
    ])
  #expect(read("dongles: {a: 'tcp:127.0.0.1:1', b: 'tcp:127.0.0.1:1'}").errors.isEmpty)
}

@Test func theWitnessMustBeADongle() {
  #expect(
    read("dongles: {left: 'sim:legacy'}\nwitness: lfet").errors == [
      "r.yaml:3:10: error: unknown dongle 'lfet'; did you mean 'left'?"
    ])
}
