import Basics

/// A callback that is waiting for its time.
package final class Timer {
  fileprivate var action: (() -> Void)?

  fileprivate init(_ action: @escaping () -> Void) { self.action = action }

  package func cancel() { action = nil }
}

/// Timers by deadline; equal deadlines fire in the order in which they were set.
struct TimerHeap {
  private struct Entry {
    let deadline: Int64
    let sequence: Int
    let timer: Timer

    func precedes(_ other: Entry) -> Bool {
      deadline != other.deadline ? deadline < other.deadline : sequence < other.sequence
    }
  }

  private var entries: [Entry] = []
  private var sequence = 0
  private var sweepAt = 1024

  var nextDeadline: Instant? {
    mutating get {
      while let first = entries.first {
        if first.timer.action != nil { return Instant(sinceOrigin: TimeSpan(nanoseconds: first.deadline)) }
        removeFirst()
      }
      return nil
    }
  }

  mutating func add(at deadline: Instant, _ action: @escaping () -> Void) -> Timer {
    if entries.count >= sweepAt { sweep() }
    let timer = Timer(action)
    sequence += 1
    entries.append(Entry(deadline: deadline.sinceOrigin.nanoseconds, sequence: sequence, timer: timer))
    var child = entries.count - 1
    while child > 0, entries[child].precedes(entries[(child - 1) / 2]) {
      entries.swapAt(child, (child - 1) / 2)
      child = (child - 1) / 2
    }
    return timer
  }

  mutating func pop(dueBy now: Instant) -> (() -> Void)? {
    guard let deadline = nextDeadline, deadline <= now else { return nil }
    let action = entries[0].timer.action.take()
    removeFirst()
    return action
  }

  /// Cancelled timers with far deadlines would otherwise pile up. A sorted array is a heap.
  private mutating func sweep() {
    entries = entries.filter { $0.timer.action != nil }.sorted { $0.precedes($1) }
    sweepAt = max(1024, entries.count * 2)
  }

  private mutating func removeFirst() {
    entries.swapAt(0, entries.count - 1)
    entries.removeLast()
    var parent = 0
    while true {
      var child = parent * 2 + 1
      if child + 1 < entries.count, entries[child + 1].precedes(entries[child]) { child += 1 }
      guard child < entries.count, entries[child].precedes(entries[parent]) else { return }
      entries.swapAt(parent, child)
      parent = child
    }
  }
}
