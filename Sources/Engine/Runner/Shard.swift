import Basics
import Records

extension Shard {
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
