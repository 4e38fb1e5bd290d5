import Basics
import CSystem
import Glibc

/// epoll, with an absolute timerfd as its timeout, since epoll's own counts only milliseconds.
final class Poller {
  enum Patience {
    case never, forever
    case until(Instant)
  }

  private struct Entry {
    let holdsTime: Bool
    let action: (UInt32) -> Void
  }

  private let epoll: Int32
  private let alarm: Int32
  private var alarmSetFor: Instant?
  /// Keyed by a number that is never reused, so a stale event cannot reach a descriptor's next owner.
  private var entries: [UInt64: Entry] = [:]
  private var lastToken: UInt64 = 0
  private var holders = 0
  private var ready = [epoll_event](repeating: epoll_event(), count: 64)

  init() throws {
    epoll = try systemCall("create the event loop") { epoll_create1(Int32(EPOLL_CLOEXEC)) }
    alarm = try makeTimerDescriptor()
    try control(EPOLL_CTL_ADD, alarm, token: 0, events: EPOLLIN.rawValue)
  }

  deinit {
    close(alarm)
    close(epoll)
  }

  var holdsTime: Bool { holders > 0 }

  func add(_ descriptor: Int32, events: UInt32, holdsTime: Bool, action: @escaping (UInt32) -> Void)
    throws(SystemError) -> UInt64
  {
    lastToken += 1
    try control(EPOLL_CTL_ADD, descriptor, token: lastToken, events: events)
    entries[lastToken] = Entry(holdsTime: holdsTime, action: action)
    if holdsTime { holders += 1 }
    return lastToken
  }

  func change(_ descriptor: Int32, token: UInt64, events: UInt32) throws(SystemError) {
    if entries[token] != nil { try control(EPOLL_CTL_MOD, descriptor, token: token, events: events) }
  }

  func remove(_ descriptor: Int32, token: UInt64) {
    guard let entry = entries.removeValue(forKey: token) else { return }
    if entry.holdsTime { holders -= 1 }
    epoll_ctl(epoll, EPOLL_CTL_DEL, descriptor, nil)
  }

  func poll(_ patience: Patience) throws {
    var timeout: Int32 = -1
    switch patience {
    case .never: timeout = 0
    case .forever: try setAlarm(nil)
    case .until(let deadline): try setAlarm(deadline)
    }
    let count = try systemCall("wait for events") { epoll_wait(epoll, &ready, 64, timeout) }
    for event in ready[..<Int(count)] {
      if event.data.u64 == 0 { try setAlarm(nil) }
      entries[event.data.u64]?.action(event.events)
    }
  }

  private func setAlarm(_ deadline: Instant?) throws {
    guard deadline != alarmSetFor else { return }
    alarmSetFor = deadline
    try setTimerDescriptor(alarm, to: deadline?.sinceOrigin ?? .zero, absolute: true)
  }

  private func control(_ operation: Int32, _ descriptor: Int32, token: UInt64, events: UInt32)
    throws(SystemError)
  {
    var event = epoll_event(events: events, data: epoll_data_t(u64: token))
    try systemCall("watch a descriptor") { epoll_ctl(epoll, operation, descriptor, &event) }
  }
}

func makeTimerDescriptor() throws(SystemError) -> Int32 {
  try systemCall("create a timer") { timerfd_create(CLOCK_MONOTONIC, Int32(TFD_CLOEXEC | TFD_NONBLOCK)) }
}

/// Zero disarms it.
func setTimerDescriptor(_ descriptor: Int32, to time: TimeSpan, absolute: Bool) throws(SystemError) {
  let (whole, part) = Int(time.nanoseconds).quotientAndRemainder(dividingBy: 1_000_000_000)
  var setting = itimerspec(it_interval: timespec(), it_value: timespec(tv_sec: whole, tv_nsec: part))
  try systemCall("set a timer") {
    timerfd_settime(descriptor, absolute ? Int32(TFD_TIMER_ABSTIME) : 0, &setting, nil)
  }
}
