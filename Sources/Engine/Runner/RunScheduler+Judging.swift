import EventLoop
import Judge
import Records

extension RunScheduler {
  /// Gives each attempt to the cell at its position, and returns the positions whose trial needs another.
  func judge(_ attempts: [Attempt], at positions: [Int]) async throws -> [Int] {
    let work = { @Sendable [before = scoreboard] () -> (RunScoreboard, [Int]) in
      var board = before
      var spoiled: [Int] = []
      for (position, attempt) in zip(positions, attempts) where board.judge.add(attempt, at: position) {
        spoiled.append(position)
      }
      return (board, spoiled)
    }
    let (board, spoiled) = judgesOffLoop ? try await offLoop(work) : work()
    scoreboard = board
    return spoiled
  }
}
