import Basics

/// One of several parts of a matrix, for hosts that share the work.
package struct Shard: Equatable, Sendable {
  /// From 1.
  package let number: Int
  package let count: Int

  /// `2/3`
  package init(parsing text: String) throws(InputError) {
    let parts = text.split(separator: "/", omittingEmptySubsequences: false).map { Int($0) ?? 0 }
    guard parts.count == 2, (1...1000).contains(parts[1]), (1...parts[1]).contains(parts[0]) else {
      throw InputError("\(text.quoted) is not a shard; write I/N, with I from 1 to N, as in 2/3")
    }
    (number, count) = (parts[0], parts[1])
  }

  /// Which of these cells are this shard's. The longest go first, each to the shard with least to do,
  /// so every host comes to the same answer from the same plans and phones.
  func takes(_ cells: [Cell]) -> [Bool] {
    let lengths = cells.map { Estimate([$0]).typical }
    var loads = Array(repeating: TimeSpan.zero, count: count)
    var taken = cells.map { _ in false }
    for index in cells.indices.sorted(by: { (lengths[$1], $0) < (lengths[$0], $1) }) {
      let least = loads.indices.min { loads[$0] < loads[$1] } ?? 0
      loads[least] += lengths[index]
      taken[index] = least == number - 1
    }
    return taken
  }
}
