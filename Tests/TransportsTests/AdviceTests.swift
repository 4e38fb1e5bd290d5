import Basics
import Glibc
import Testing

@testable import Transports

struct AdviceTests {
  @Test(arguments: [
    (0x2357, 0x0604, false), (0x0B05, 0x1BEF, false), (0x0BDA, 0x1234, false), (0x0A5C, 0x21E8, true),
  ])
  func neverSendsABusyRealtekToLibUSB(vendor: Int, product: Int, suggestsUSB: Bool) throws {
    let device = USBDevice(
      port: try #require(USBPort("1-2")), vendor: UInt16(vendor), product: UInt16(product))
    let fault = UserChannelPort.explain(SystemError("open", code: EBUSY), on: Adapter(index: 0), of: device)
    #expect(fault.description.contains("usb:") == suggestsUSB && fault.description.contains("firmware"))
  }
}
