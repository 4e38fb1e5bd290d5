import Basics
import EventLoop
import HCI

/// Keeps a transport's promises to its listener: `lost` comes once, never from inside `send`, and
/// nothing follows it or `close`.
@Loop final class Delivery {
  private var onPacket: (@Loop (Packet, Instant) -> Void)?
  private var onLost: (@Loop (RigFault) -> Void)?
  private var fault: RigFault?
  private var isStopped = false

  var isAlive: Bool { fault == nil && !isStopped }

  func start(packet: @escaping @Loop (Packet, Instant) -> Void, lost: @escaping @Loop (RigFault) -> Void) {
    guard !isStopped else { return }
    onPacket = packet
    onLost = lost
    reportLoss()
  }

  func deliver(_ packets: [Packet], at stamp: Instant) {
    for packet in packets where isAlive { onPacket?(packet, stamp) }
  }

  func fail(_ fault: RigFault) {
    guard isAlive else { return }
    self.fault = fault
    reportLoss()
  }

  func stop() {
    isStopped = true
    onPacket = nil
    onLost = nil
  }

  private func reportLoss() {
    if let fault { Loop.after(.zero) { self.onLost.take()?(fault) } }
  }
}
