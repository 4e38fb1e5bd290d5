import Adverts
import Basics
import Drivers
import EventLoop

/// What a phone's system and its chip say to each other: PacketLogger records on an iPhone, and btsnoop on Android.
/// It is written apart from blerig's readers, so that each checks the other.
@Loop final class PhoneHCILog {
  @Loop private final class Stream: LogStream {
    var output: (@Loop (Bytes, Instant) -> Void)?
    var ended: (@Loop (String) -> Void)?
    var busyUntil = Loop.now
    var isStalled = false

    func stop() async { (output, ended) = (nil, nil) }
  }

  private struct Scan: Equatable {
    let window: TimeSpan
    let period: TimeSpan
    let isActive: Bool
  }

  /// With its type in PacketLogger, and its flags and its type in btsnoop.
  private struct Kind {
    let logger: UInt8
    let flags: Int64
    let h4: UInt8

    static let command = Kind(logger: 0, flags: 2, h4: 1)
    static let event = Kind(logger: 1, flags: 3, h4: 4)
    static let data = Kind(logger: 3, flags: 1, h4: 2)
  }

  /// PacketLogger's times are the phone's local ones, and this phone is an hour east of Greenwich.
  private static let zone = TimeSpan.hours(1)
  /// The owner's earbuds, and their key. Neither may reach the results.
  private static let earbuds = (
    address: Address(value: 0xEA2B_0D5E_A2B0, isRandom: true), key: Bytes("the owner's key!".utf8)
  )

  var onFollow: (@Loop () -> Void)?
  /// It sets its scans by vendor commands, as recent iPhones do.
  var hidesScans = false

  private let clock: PhoneLog
  private let isIOS: Bool
  private var random: SeededRandom
  private var stream: Stream?
  private var scan: Scan?
  private var wanted: Address?
  private var lastHandle: UInt16 = 0
  private var isPowered = true

  init(clock: PhoneLog, isIOS: Bool, random: SeededRandom) {
    (self.clock, self.isIOS, self.random) = (clock, isIOS, random)
  }

  var isFollowed: Bool { stream?.output != nil }

  func follow(output: @escaping @Loop (Bytes, Instant) -> Void, ended: @escaping @Loop (String) -> Void)
    -> any LogStream
  {
    let stream = Stream()
    (stream.output, stream.ended) = (output, ended)
    self.stream = stream
    if !isIOS { send(Bytes("btsnoop\0".utf8) + UInt32(1).bigEndianBytes + UInt32(1002).bigEndianBytes) }
    let handle = connected(to: Self.earbuds.address)
    command(
      0x2019, handle.littleEndianBytes + Bytes(repeating: 0, count: 10) + Self.earbuds.key, answer: 0x0F)
    writeScan()
    onFollow?()
    return stream
  }

  func die() {
    guard let stream = stream.take(), stream.output.take() != nil else { return }
    stream.ended.take()?("read: unexpected EOF")
  }

  /// The stream stays open and carries nothing more.
  func stall() { stream?.isStalled = true }

  /// A system resets its chip when Bluetooth comes on.
  func setPower(_ isOn: Bool) {
    defer { isPowered = isOn }
    guard isOn, !isPowered else { return }
    command(0x0C03, [])
    writeScan()
  }

  /// Says whether that was a change.
  func setScan(_ duty: Duty?, isActive: Bool) -> Bool {
    let new = duty.map { Scan(window: $0.window, period: $0.period, isActive: isActive) }
    guard new != scan else { return false }
    scan = new
    writeScan()
    return true
  }

  /// Nil cancels it.
  func setConnecting(to address: Address?) {
    defer { wanted = address }
    guard address != wanted, isFollowed else { return }
    if wanted != nil {
      command(0x200E, [])
      event(0x3E, [0x0A, 0x02] + Bytes(repeating: 0, count: 29))
    }
    guard let address else { return }
    let timing = slots(Behaviour.connecting.period) + slots(Behaviour.connecting.window)
    command(
      0x2043, [0, 1] + address.typedWire + [1] + timing + [24, 0, 24, 0, 0, 0, 72, 0, 0, 0, 0, 0],
      answer: 0x0F)
  }

  func report(_ broadcast: Broadcast) {
    guard isFollowed else { return }
    let data = Bytes(broadcast.data.prefix(229))
    let type: UInt8 = (broadcast.isExtended ? 0 : 0x10) | (broadcast.isConnectable ? 3 : 0)
    let start =
      [type, 0] + broadcast.address.typedWire + [1, 0, 0xFF, 0x7F, 0xC4] + Bytes(repeating: 0, count: 9)
    let rest = [UInt8(data.count)] + data
    guard hidesScans else { return event(0x3E, [0x0D, 1] + start + rest) }
    let extra: Bytes = [0xFF, 0, 0, 0, 0, 0, 0, 0xC4, 0x7F, 0x7F, 0xFF, 0xFF]
    if data.count < 200 { event(0xFF, [0x0E, 0x0A, 3, 1] + start + rest + extra) }
  }

  /// Gives the link's handle.
  func connected(to peer: Address) -> UInt16 {
    (lastHandle, wanted) = (lastHandle % 0xE00 + 1, nil)
    let addresses = peer.typedWire + Bytes(repeating: 0, count: 12)
    event(0x3E, [0x0A, 0] + lastHandle.littleEndianBytes + [0] + addresses + [24, 0, 0, 0, 72, 0, 0])
    // The peer's answer to the exchange of MTUs.
    write((lastHandle | 0x2000).littleEndianBytes + [7, 0, 3, 0, 4, 0, 3, 23, 0], as: .data)
    return lastHandle
  }

  func disconnected(_ handle: UInt16, reason: UInt8) {
    event(0x05, [0] + handle.littleEndianBytes + [reason])
  }

  private func writeScan() {
    guard isFollowed else { return }
    guard !hidesScans else { return command(0xFDF6, [5, 7, scan == nil ? 0 : 2, 1, 0, 1]) }
    command(0x2042, [0, 0, 0, 0, 0, 0])
    guard let scan else { return }
    command(0x2041, [1, 0, 1, scan.isActive ? 1 : 0] + slots(scan.period) + slots(scan.window))
    command(0x2042, [1, 1, 0, 0, 0, 0])
  }

  private func slots(_ span: TimeSpan) -> Bytes {
    UInt16(clamping: (span.nanoseconds + 312_500) / 625_000).littleEndianBytes
  }

  /// `answer` is the code of Command Complete or Command Status.
  private func command(_ opcode: UInt16, _ parameters: Bytes, answer: UInt8 = 0x0E) {
    let code = opcode.littleEndianBytes
    write(code + [UInt8(parameters.count)] + parameters, as: .command)
    event(answer, answer == 0x0E ? [1] + code + [0] : [0, 1] + code)
  }

  private func event(_ code: UInt8, _ parameters: Bytes) {
    write([code, UInt8(parameters.count)] + parameters, as: .event)
  }

  private func write(_ packet: Bytes, as kind: Kind) {
    guard isFollowed else { return }
    let micros = (clock.time.sinceEpoch + (isIOS ? Self.zone : .zero)).nanoseconds / 1000
    let size = Int64(packet.count)
    let words =
      isIOS ? [size + 9, micros / 1_000_000, micros % 1_000_000] : [size + 1, size + 1, kind.flags, 0]
    let rest: Bytes =
      isIOS ? [kind.logger] : (micros + 0x00DC_DDB3_0F2F_8000).bigEndianBytes + [kind.h4]
    send(words.flatMap { UInt32(truncatingIfNeeded: $0).bigEndianBytes } + rest + packet)
  }

  private func send(_ bytes: Bytes) {
    guard let stream, !stream.isStalled else { return }
    stream.busyUntil = max(
      stream.busyUntil, Loop.now + random.span(in: .milliseconds(3)...(.milliseconds(40))))
    // A pipe does not keep to the ends of records.
    let cut = random.chance(0.1) ? Int(random.next() % UInt64(bytes.count)) + 1 : bytes.count
    Loop.at(stream.busyUntil) {
      for piece in [bytes[..<cut], bytes[cut...]] where !piece.isEmpty {
        stream.output?(Bytes(piece), Loop.now)
      }
    }
  }
}
