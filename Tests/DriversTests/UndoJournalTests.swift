import Basics
import EventLoop
import Testing

@testable import Drivers

@Suite struct JournalTests {
  @Loop private final class Desk {
    let folder = "/tmp/blerig-journal-\(UInt64.random(in: 0...(.max)))"
    var undone: [String] = []
    var isUnplugged = false

    func journal() -> UndoJournal {
      UndoJournal(key: "phone", folder: folder) { [self] in
        if isUnplugged { throw RigFault("unplugged") }
        undone += $0.arguments
      }
    }
  }

  @Test func whatCannotBeUndoneWaitsForTheNextStartAndNoLongerThanThat() throws {
    try Loop.run(.virtual) {
      let desk = Desk()
      defer { Files.removeFolder(desk.folder) }
      let first = desk.journal()
      for (change, undo) in [("a", "original a"), ("b", "original b"), ("a", "our own a")] {
        try await first.record(change, undo: Program([undo]))
      }
      desk.isUnplugged = true
      let warning = await first.close()
      #expect(warning?.contains("unplugged") == true)
      desk.isUnplugged = false
      let recovered = [try await desk.journal().recover(), try await desk.journal().recover()]
      #expect(recovered == [["a", "b"], []])
      #expect(desk.undone == ["original b", "original a"])
    }
  }

  @Test func aRunningBlerigsChangesAreLeftAlone() throws {
    try Loop.run(.virtual) {
      let desk = Desk()
      defer { Files.removeFolder(desk.folder) }
      let (running, other) = (desk.journal(), desk.journal())
      try await running.record("a", undo: Program(["a"]))
      try await other.recover()
      let recorded = await Result(running: { try await other.record("b", undo: Program(["b"])) })
      _ = await other.close()
      #expect(desk.undone.isEmpty)
      #expect(throws: RigFault.self) { try recorded.get() }
      _ = await running.close()
      #expect(desk.undone == ["a"])
    }
  }
}
