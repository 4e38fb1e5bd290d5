import Basics
import EventLoop
import HCI

/// Cuts L2CAP frames to the controller's buffer size, and never sends more than it has buffers for.
@Loop final class DataQueue {
  var onStall: (@Loop (RigFault) -> Void)?

  private struct Fragment {
    let link: Link
    let packet: Packet
    let handedOver: (@Loop (Instant) -> Void)?
  }

  /// A peer that asks faster than it listens loses answers past this many fragments.
  private static let limit = 4096

  private let transport: any Transport
  private var size = 27
  private var buffers = 0
  private var waiting: ArraySlice<Fragment> = []
  private var inFlight: [UInt16: Int] = [:]
  private var watchdog: Timer?

  init(_ transport: any Transport) { self.transport = transport }

  func resume(size: Int, count: Int) { (self.size, buffers) = (size, count) }

  func halt() {
    (buffers, waiting, inFlight) = (0, [], [:])
    watchdog.take()?.cancel()
  }

  func send(_ frame: Bytes, on link: Link, handedOver: (@Loop (Instant) -> Void)?) {
    guard buffers > 0, waiting.count < Self.limit else { return }
    for start in stride(from: 0, to: frame.count, by: size) {
      let part = frame[start...].prefix(size)
      let header = (link.handle | (start == 0 ? 0 : 0x1000)).littleEndianBytes
      let packet = Packet(.acl, header + UInt16(part.count).littleEndianBytes + part)
      waiting.append(
        Fragment(link: link, packet: packet, handedOver: part.endIndex == frame.count ? handedOver : nil))
    }
    pump()
  }

  func completed(_ count: Int, handle: UInt16) {
    guard count > 0, let sent = inFlight[handle] else { return }
    inFlight[handle] = max(0, sent - count)
    watchdog.take()?.cancel()
    pump()
  }

  /// The end of a link frees its buffers.
  func forget(_ link: Link) {
    inFlight[link.handle] = nil
    waiting.removeAll { $0.link === link }
    watchdog.take()?.cancel()
    pump()
  }

  private func pump() {
    while inFlight.values.reduce(0, +) < buffers, let fragment = waiting.popFirst() {
      inFlight[fragment.link.handle, default: 0] += 1
      let at = Loop.now
      transport.send(fragment.packet)
      fragment.handedOver?(at)
    }
    guard let stuck = waiting.first else {
      waiting = []
      return
    }
    guard watchdog == nil else { return }
    // A silent peer would have timed out by then, so the fault is the dongle's.
    let patience = stuck.link.parameters.timeout * 2 + CommandQueue.timeout
    watchdog = Loop.after(patience) { [weak self] in
      self?.onStall?(RigFault("the dongle freed no data buffer for \(patience)"))
    }
  }
}
