import Basics
import EventLoop
import Glibc
import HCI

/// H4 packets over a non-blocking descriptor: a TCP socket, a serial port or the user channel.
@Loop final class DescriptorTransport: Transport {
  enum Medium {
    case tcp, serial
    /// Each read and each write is one whole packet.
    case userChannel
  }

  /// Far more than a host that counts its credits ever has outstanding.
  private static let queueLimit = 4096

  private let descriptor: Int32
  private let medium: Medium
  private var release: (@Loop () async -> Void)?
  private var framer: Framer
  private var unsent: [ArraySlice<UInt8>] = []
  private var buffer: Bytes
  private var watch: Watch?
  private var awaitsRoom = false
  private let delivery = Delivery()

  /// `release` closes the descriptor, where `close` alone will not do.
  init(_ descriptor: Int32, medium: Medium, release: (@Loop () async -> Void)? = nil) {
    self.descriptor = descriptor
    self.medium = medium
    self.release = release ?? { Glibc.close(descriptor) }
    // Only the user channel needs room for the largest packet in one read.
    buffer = Bytes(repeating: 0, count: medium == .userChannel ? 65_540 : 4096)
    framer = Framer(awaitsReset: medium == .serial)
  }

  func listen(packet: @escaping @Loop (Packet, Instant) -> Void, lost: @escaping @Loop (RigFault) -> Void) {
    delivery.start(packet: packet, lost: lost)
    guard watch == nil, delivery.isAlive else { return }
    do {
      watch = try Watch(descriptor) { events in
        if events != .writable { self.receive() }
        if events.contains(.writable) { self.transmit() }
      }
      transmit()
    } catch {
      fail("\(error)")
    }
  }

  func send(_ packet: Packet) {
    guard delivery.isAlive else { return }
    guard unsent.count < Self.queueLimit else { return fail("the dongle has stopped taking data") }
    unsent.append(packet.h4[...])
    transmit()
  }

  func close() async {
    delivery.stop()
    watch.take()?.cancel()
    await release.take()?()
  }

  private func transmit() {
    while delivery.isAlive, let bytes = unsent.first {
      let count = bytes.withUnsafeBytes {
        medium == .serial
          ? write(descriptor, $0.baseAddress, $0.count)
          : Glibc.send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL))
      }
      if count < 0, errno == EAGAIN || errno == EINTR { break }
      if count < 0 { return fail(code: errno) }
      if count < bytes.count { unsent[0] = bytes.dropFirst(count) } else { unsent.removeFirst() }
    }
    guard let watch, awaitsRoom == unsent.isEmpty else { return }
    awaitsRoom.toggle()
    do { try watch.change(to: awaitsRoom ? [.readable, .writable] : .readable) } catch { fail("\(error)") }
  }

  private func receive() {
    let count = buffer.withUnsafeMutableBytes { read(descriptor, $0.baseAddress, $0.count) }
    let code = errno
    let stamp = Loop.now
    if count < 0, code == EAGAIN || code == EINTR { return }
    guard count > 0 else { return fail(code: count == 0 ? EPIPE : code) }
    // A sender that writes a packet in pieces holds the rest back until the first is acknowledged,
    // which takes 40 ms unless this is asked for after every read.
    if medium == .tcp { enableTCPOption(TCP_QUICKACK, on: descriptor) }
    // The kernel has types of its own for vendors' diagnostics.
    if medium == .userChannel, Packet.Kind(rawValue: buffer[0]) == nil { return }
    var packets: [Packet] = []
    var garbled: RigFault?
    do { try framer.feed(buffer[..<count], into: &packets) } catch { garbled = error }
    if medium == .userChannel { framer.dropPartial() }
    delivery.deliver(packets, at: stamp)
    if let garbled {
      fail("\(garbled)", fix: medium == .serial ? "check the baud rate and flow control" : nil)
    }
  }

  private func fail(code: Int32) {
    let gone = medium == .tcp ? "the other end closed the connection" : "the dongle was unplugged"
    let isGone = [EPIPE, ECONNRESET, EIO, ENODEV, EBADFD, ENETDOWN].contains(code)
    fail(isGone ? gone : "\(SystemError("talk to the dongle", code: code))")
  }

  private func fail(_ cause: String, fix: String? = nil) {
    watch.take()?.cancel()
    unsent = []
    delivery.fail(RigFault(cause, fix: fix))
  }
}
