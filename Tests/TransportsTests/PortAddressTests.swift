import Basics
import Testing
import Transports

@Suite struct PortAddressTests {
  private static let good = [
    "hci:1-2.1", "hci:hci0", "usb:3-10.4.1", "serial:/dev/ttyACM0", "serial:1-4,115200,noflow",
    "serial:/dev/serial/by-path/pci-0000:00:14.0-usb-0:2:1.0", "tcp:127.0.0.1:6402", "tcp:[::1]:1",
  ]

  @Test(arguments: good) func readsWhatItWrites(text: String) throws {
    let address = try PortAddress(parsing: text)
    #expect(address.description == text)
  }

  @Test(arguments: [
    ("ubs:1-2", "did you mean 'usb:'"), ("1-2", "must begin with"), ("hci:0", "hci:hci0"),
    ("hci:hci65535", "hci:hci0"), ("usb:0a12:0001", "USB port"), ("usb:1-2.", "USB port"),
    ("usb:1-+2", "USB port"), ("tcp:host", "a host and a port"), ("tcp::80", "a host and a port"),
    ("tcp:host:70000", "a host and a port"), ("serial:ttyACM0", "full path"),
    ("serial:/dev/x,1234", "not a baud rate"), ("serial:/dev/x,fast", "not a serial option"),
  ])
  func saysHowToMendABadOne(text: String, advice: String) {
    let error = #expect(throws: InputError.self) { try PortAddress(parsing: text) }
    #expect(error?.description.contains(advice) == true)
  }

  @Test func twoDriversOfOnePortAreOneDevice() throws {
    #expect(try PortAddress(parsing: "hci:1-2").device == PortAddress(parsing: "usb:1-2").device)
    #expect(try PortAddress(parsing: "hci:1-2").device != PortAddress(parsing: "hci:1-3").device)
    #expect(try PortAddress(parsing: "tcp:a:1").device == nil)
  }

  @Test func mutatedTextIsRefusedOrReadsBack() throws {
    var random = SeededRandom(seed: 3)
    let alphabet = Array(":-.,/[]019hé ")
    for _ in 0..<3000 {
      var text = Array(Self.good[Int(random.next() % 8)])
      text[Int(random.next() % UInt64(text.count))] = alphabet[Int(random.next() % 13)]
      guard let address = try? PortAddress(parsing: String(text.prefix(Int(random.next() % 60)))) else {
        continue
      }
      #expect(try PortAddress(parsing: address.description) == address)
    }
  }
}
