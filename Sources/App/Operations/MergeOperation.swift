import Basics
import Store

package struct MergeRequest: Sendable {
  /// The results folders to copy from. They are only read.
  package var sources: [String]
  /// The folder to merge into.
  package var results: String

  package init(sources: [String], results: String) {
    self.sources = sources
    self.results = results
  }
}

/// Copies the runs of other results folders into one.
package enum MergeOperation {
  package enum Update: Equatable, Sendable {
    /// What became of each run of one source.
    case merged(source: String, outcomes: [Store.Merged.Outcome])
    /// The sources hold real and simulated runs, and one matrix never shows both.
    case simulatedRunsLeftOut
  }

  /// Gives the ids, in the merged folder, of the runs that make up the sources' common matrix.
  package static func perform(_ request: MergeRequest, updates: (Update) -> Void) throws -> [Int] {
    if let same = request.sources.first(where: { Files.absolute($0) == Files.absolute(request.results) }) {
      throw InputError("\(same.quoted) is the folder to merge into; name another with --results")
    }
    let sources = try request.sources.map { try Store(folder: $0, create: false) }
    let store = try Store(folder: request.results, create: true)
    var ids: Set<Int> = []
    for source in sources {
      let merged = try store.merge(from: source)
      ids.formUnion(merged.compactMap(\.id))
      updates(.merged(source: source.folder, outcomes: merged.map(\.outcome)))
    }
    guard !ids.isEmpty else { throw InputError("there is no finished or interrupted run to merge") }
    let real = try store.ids(isSimulated: false).filter(ids.contains)
    if !real.isEmpty, real.count < ids.count { updates(.simulatedRunsLeftOut) }
    return (real.isEmpty ? Array(ids) : real).sorted()
  }
}
