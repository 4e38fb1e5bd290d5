import Basics
import CSystem
import EventLoop
import Glibc

/// A run's end of its feed: a Unix socket beside its notice, on which `blerig serve` follows the run.
///
/// It must never hold up a measurement. So news only sets a timer, and goes out in one small message a
/// moment later. No call here can block: a reader that does not keep up is dropped, and may connect again.
/// With no reader, nothing is done at all. The socket's mode follows the umask, as the results' does.
@Loop package final class FeedPublisher {
  private struct Reader {
    let socket: Int32
    let watch: Watch
    /// How far it has been told, in the owner's own count.
    var position = 0
  }

  private static let readerLimit = 4
  private static let delay = timespec(tv_sec: 0, tv_nsec: 20_000_000)

  /// Gives the next message for a reader at this position, and moves the position on. Nil if it knows all.
  package var compose: (inout Int) -> String? = { _ in nil }
  package var onMessage: (String) -> Void = { _ in }

  private let path: String
  private var descriptors: [Int32] = []
  private var watches: [Watch] = []
  private var readers: [Reader] = []
  /// On the real clock, since virtual time may stand still or race.
  private var timer: Int32 = -1
  private var isTimerSet = false

  package init(beside lock: DeviceLock) throws {
    path = lock.feedPath
    do {
      let action = "listen at \(path.printable)"
      let socket = try FeedSocket.make()
      descriptors.append(socket)
      try FeedSocket.address(path, action: action) { bind(socket, $0, $1) }
      try systemCall(action) { listen(socket, 8) }
      timer = try systemCall(action) { timerfd_create(CLOCK_MONOTONIC, Int32(TFD_CLOEXEC | TFD_NONBLOCK)) }
      descriptors.append(timer)
      watches.append(try Watch(socket, holdsTime: false) { [unowned self] _ in admit(from: socket) })
      watches.append(try Watch(timer, holdsTime: false) { [unowned self] _ in flush() })
    } catch {
      close()
      throw error
    }
  }

  /// Says that `compose` has news.
  package func announce() {
    guard !isTimerSet, !readers.isEmpty else { return }
    var setting = itimerspec(it_interval: timespec(), it_value: Self.delay)
    isTimerSet = timerfd_settime(timer, 0, &setting, nil) == 0
  }

  package func close() {
    for reader in readers { drop(reader.socket) }
    for watch in watches { watch.cancel() }
    for descriptor in descriptors { Glibc.close(descriptor) }
    (watches, descriptors) = ([], [])
    unlink(path)
  }

  private func admit(from listener: Int32) {
    let socket = accept(listener, nil, nil)
    guard socket >= 0 else { return }
    guard readers.count < Self.readerLimit, fcntl(socket, F_SETFD, FD_CLOEXEC) == 0,
      let watch = try? Watch(socket, holdsTime: false, action: { [unowned self] _ in receive(from: socket) })
    else {
      Glibc.close(socket)
      return
    }
    readers.append(Reader(socket: socket, watch: watch))
    announce()
  }

  private func receive(from socket: Int32) {
    guard let message = FeedSocket.receive(from: socket, limit: 256) else { return drop(socket) }
    onMessage(message)
  }

  private func flush() {
    var expirations: UInt64 = 0
    _ = read(timer, &expirations, 8)
    isTimerSet = false
    var (lost, hasSent) = ([Int32](), false)
    for index in readers.indices {
      guard let message = compose(&readers[index].position) else { continue }
      hasSent = true
      if !FeedSocket.send(message, to: readers[index].socket) { lost.append(readers[index].socket) }
    }
    for socket in lost { drop(socket) }
    // One message may not have held it all.
    if hasSent { announce() }
  }

  private func drop(_ socket: Int32) {
    guard let index = readers.firstIndex(where: { $0.socket == socket }) else { return }
    readers.remove(at: index).watch.cancel()
    Glibc.close(socket)
  }
}
