import Basics
import EventLoop

/// The tasks that a role runs between steps. A failure of one is a fault of the rig.
@Loop final class RoleTasks {
  private let fault: @Loop (RigFault) -> Void
  private var tasks: [Int: Task<Void, Never>] = [:]
  private var count = 0
  private var hasEnded = false

  init(fault: @escaping @Loop (RigFault) -> Void) { self.fault = fault }

  @discardableResult
  func run(_ body: @escaping @Loop () async throws -> Void) -> Task<Void, Never>? {
    guard !hasEnded else { return nil }
    count += 1
    tasks[count] = Loop.spawn { [count] in
      do {
        try await body()
      } catch is CancellationError {
      } catch {
        if !self.hasEnded { self.fault(error as? RigFault ?? RigFault("\(error)")) }
      }
      self.tasks[count] = nil
    }
    return tasks[count]
  }

  func end() async {
    hasEnded = true
    let running = tasks.sorted { $0.key < $1.key }.map(\.value)
    for task in running { task.cancel() }
    for task in running { await task.value }
  }
}
