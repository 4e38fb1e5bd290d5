import Basics
import CBluetooth
import Glibc

/// One of the kernel's Bluetooth adapters, `hciN`. Its calls block.
package struct Adapter: Hashable, Sendable, CustomStringConvertible {
  package enum State: Sendable {
    case down
    /// The kernel's own stack runs it, usually for bluetoothd.
    case up
    /// A program has its user channel.
    case held
  }

  package let index: Int

  init(index: Int) { self.index = index }

  init?(name: String) {
    guard let number = UInt16(name.dropFirst(3)), name == "hci\(number)", number < .max else { return nil }
    index = Int(number)
  }

  package var description: String { "hci\(index)" }

  /// Sends the controller nothing, and needs no permission.
  package func state() throws(SystemError) -> State {
    try withSocket { (socket) throws(SystemError) in
      // The kernel refuses every question about an adapter whose user channel is taken.
      if blerig_hci_ask_for_link(socket) < 0, errno == EBUSY { return .held }
      return try systemCall("ask about \(self)") { blerig_hci_is_up(socket, number) } == 1 ? .up : .down
    }
  }

  func setUp(_ isUp: Bool) throws(SystemError) {
    try withSocket { (socket) throws(SystemError) in
      _ = try systemCall("take \(self) \(isUp ? "up" : "down")") {
        blerig_hci_set_up(socket, number, isUp ? 1 : 0)
      }
    }
  }

  /// The answer, after its status, to a command with no parameters. The adapter must be up.
  func ask(_ opcode: UInt16) -> Bytes? {
    var answer = Bytes(repeating: 0, count: 32)
    let size = try? withSocket { socket in
      answer.withUnsafeMutableBytes { buffer in
        var request = hci_request()
        (request.ogf, request.ocf) = (opcode >> 10, opcode & 0x3FF)
        (request.rparam, request.rlen) = (buffer.baseAddress, Int32(buffer.count))
        return hci_send_req(socket, &request, 2000) < 0 ? 0 : Int(request.rlen)
      }
    }
    return size.flatMap { $0 > 0 && answer[0] == 0 ? Bytes(answer.prefix($0).dropFirst()) : nil }
  }

  /// A socket to which the kernel hands every packet, keeping its own stack away.
  func openUserChannel() throws(SystemError) -> Int32 { try open(channel: HCI_CHANNEL_USER) }

  private var number: UInt16 { UInt16(clamping: index) }

  private func withSocket<Value>(_ body: (Int32) throws(SystemError) -> Value) throws(SystemError) -> Value {
    let socket = try open(channel: HCI_CHANNEL_RAW)
    defer { close(socket) }
    return try body(socket)
  }

  private func open(channel: Int32) throws(SystemError) -> Int32 {
    let socket = try systemCall("open \(self)") { blerig_hci_socket() }
    do {
      try systemCall("open \(self)") { blerig_hci_bind(socket, number, UInt16(channel)) }
    } catch {
      close(socket)
      throw error
    }
    return socket
  }
}
