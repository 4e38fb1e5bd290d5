import Basics
import CMicroHTTPD
import EventLoop
import Glibc

/// Does slow work, such as rendering a report, on another thread, so that events keep flowing meanwhile.
/// It does one piece at a time, which bounds the memory that requests can take.
@Loop final class Worker {
  private let turnstile = Turnstile()
  private var waiting = 0

  func run<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
    try await inTurn { try await Self.offThread(work) }
  }

  /// For work that may turn out to be needless once its turn has come. `body` calls `offThread` if it is not.
  func inTurn<Value: Sendable>(_ body: @Loop () async throws -> Value) async throws -> Value {
    guard waiting < Limits.waitingReads else { throw Refusal.overloaded("too many requests are waiting") }
    waiting += 1
    defer { waiting -= 1 }
    return try await turnstile.pass(body)
  }

  static func offThread<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value
  {
    let result = try? await offLoop {
      // On Linux this lowers one thread, which ends with the work. A run on this host then comes first.
      nice(5)
      // Otherwise the allocator would keep what the largest report ever needed.
      defer { malloc_trim(0) }
      return Result(catching: work)
    }
    guard let result else { throw Refusal.overloaded("reading took too long") }
    return try result.get()
  }
}
