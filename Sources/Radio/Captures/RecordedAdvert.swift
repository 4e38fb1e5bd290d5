import Adverts
import Basics
import HCI

/// One advertisement or scan response in a capture.
package struct RecordedAdvert: Equatable, Sendable {
  /// From the capture's first; it never goes back.
  package var at: TimeSpan
  package var address: Address
  package var data: Bytes
  package var isScanResponse: Bool
  package var isConnectable: Bool
  package var isScannable: Bool
  package var isExtended: Bool
  package var isCoded: Bool
  package var rssi: Int?

  package init(
    at: TimeSpan = .zero, address: Address, data: Bytes, isScanResponse: Bool = false,
    isConnectable: Bool = false,
    isScannable: Bool = false, isExtended: Bool = false, isCoded: Bool = false, rssi: Int? = nil
  ) {
    self.at = at
    self.address = address
    self.data = data
    self.isScanResponse = isScanResponse
    self.isConnectable = isConnectable
    self.isScannable = isScannable
    self.isExtended = isExtended
    self.isCoded = isCoded
    self.rssi = rssi
  }
}

extension RecordedAdvert {
  package init(_ report: AdvertisingReport, at: TimeSpan = .zero) {
    self.init(
      at: at, address: report.address, data: report.data, isScanResponse: report.isScanResponse,
      isConnectable: report.isConnectable, isScannable: report.isScannable, isExtended: report.isExtended,
      isCoded: report.isCoded, rssi: report.rssi)
  }
}
