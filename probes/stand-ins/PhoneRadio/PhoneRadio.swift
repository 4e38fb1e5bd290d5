import Adverts
import Basics
import Dispatch
import EventLoop
import Glibc
import Host
import Synchronization
import Transports

/// The part of the stand-in phone that is not the app: blerig's own host, on a thread of its own. As on
/// iOS, the app runs on the main queue, and hears of everything later.
package enum PhoneRadio {
  /// Only for the main queue.
  nonisolated(unsafe) package static var listeners: [(News) -> Void] = []

  private static let orders = Mutex<[Order]>([])
  private static let doorbell: [Int32] = {
    var ends: [Int32] = [0, 0]
    precondition(pipe(&ends) == 0)
    return ends
  }()

  /// Opens two controllers at `place`, one to be the central and one the peripheral, so it has to be an
  /// emulator. Any trouble with them ends the process.
  package static func start(at place: String) {
    DispatchQueue.global().async {
      do {
        try Loop.run(.real) { try await serve(at: place) }
      } catch {
        quit(error)
      }
    }
  }

  package static func send(_ order: Order) {
    orders.withLock { $0.append(order) }
    _ = write(doorbell[1], [0] as Bytes, 1)
  }

  static func tell(_ news: News) {
    DispatchQueue.main.async { for listener in listeners { listener(news) } }
  }

  @Loop static func spawn(_ body: @escaping @Loop () async throws -> Void) {
    Loop.spawn {
      do { try await body() } catch { quit(error) }
    }
  }

  private static func quit(_ error: any Error) -> Never {
    try? Files.writeAll(Bytes("probe-phone: \(error)\n".utf8), to: STDERR_FILENO, action: "complain")
    exit(1)
  }

  @Loop private static func serve(at place: String) async throws {
    let port = makePort(try PortAddress(parsing: place))
    var random = SeededRandom(seed: .random(in: 0 ... .max))
    let address = Address(.static, irk: [], using: &random)
    let controllers = [try await Controller.open(port.open()), try await Controller.open(port.open())]
    for controller in controllers { controller.onFault = { quit($0) } }
    let central = CentralRadio(controllers[0], address: address)
    let peripheral = PeripheralRadio(controllers[1], address: Address(.static, irk: [], using: &random))
    central.ownAdvertiser = peripheral.address
    let watch = try Watch(doorbell[0], holdsTime: false) { _ in
      var ring: UInt8 = 0
      _ = read(doorbell[0], &ring, 1)
      let order = orders.withLock { $0.removeFirst() }
      central.obey(order)
      peripheral.obey(order)
    }
    defer { watch.cancel() }
    try await central.scan()
    tell(.poweredOn)
    try await Loop.sleep(for: .longest)
  }
}
