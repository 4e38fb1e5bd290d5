import Basics
import CSystem
import Glibc

/// What a program started in the background, and left running when it returned. It runs until `end`,
/// or else until blerig ends.
@Loop package final class Leftovers {
  private var group: pid_t?
  private var pipes: [Int32: Watch] = [:]

  /// Takes over the program's pipes, and keeps emptying them so that no writer blocks or dies.
  init(group: pid_t, pipes descriptors: [Int32]) {
    self.group = group
    for descriptor in descriptors {
      pipes[descriptor] = try? Watch(descriptor, holdsTime: false) { _ in self.empty(descriptor) }
      if pipes[descriptor] == nil { close(descriptor) }
    }
    Executor.current.leftovers.append(self)
  }

  /// An empty group's number may pass to a stranger, so it must not be remembered for long.
  static func forgetEnded() {
    for leftovers in Executor.current.leftovers where leftovers.group.map({ kill(-$0, 0) != 0 }) == true {
      leftovers.end()
    }
  }

  package func end() {
    guard let group = group.take() else { return }
    kill(-group, SIGKILL)
    blerig_forget(group)
    for descriptor in pipes.keys { release(descriptor) }
    Executor.current.leftovers.removeAll { $0 === self }
  }

  private func empty(_ descriptor: Int32) {
    let count = withUnsafeTemporaryAllocation(byteCount: 65_536, alignment: 1) {
      read(descriptor, $0.baseAddress, $0.count)
    }
    if count == 0 { release(descriptor) }
  }

  private func release(_ descriptor: Int32) {
    pipes.removeValue(forKey: descriptor)?.cancel()
    close(descriptor)
  }
}
