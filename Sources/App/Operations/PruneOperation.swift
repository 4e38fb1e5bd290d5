import Basics
import Lab
import Store

package struct PruneRequest: Sendable {
  package var results: String
  /// Runs that began longer ago than this lose their captures and logs.
  package var olderThan: TimeSpan?
  /// Those runs lose their timelines too.
  package var includesTimelines = false
  /// The oldest captures and logs go until the folder is no larger than this, and then the oldest timelines.
  package var maxSize: ByteSize?
  package var isDryRun = false

  package init(results: String) { self.results = results }
}

/// Frees space in a results folder. Verdicts, samples, reports and running runs always stay.
package enum PruneOperation {
  package enum Update: Sendable {
    /// In a dry run: would be removed.
    case removed(Store.Clutter)
  }

  package struct Outcome: Sendable {
    package let freed: ByteSize
    package let left: ByteSize
  }

  package static func perform(
    _ request: PruneRequest, now: UnixTime = .host, updates: (Update) throws -> Void
  )
    throws -> Outcome
  {
    guard request.olderThan != nil || request.maxSize != nil else {
      throw InputError("say what to prune, with --older-than or --max-size")
    }
    let store = try Store(folder: request.results, create: false)
    let before = store.size
    var size = before
    for clutter in try store.clutter(now: now) {
      let isOld =
        request.olderThan.map { now - clutter.started > $0 } == true
        && (clutter.kind != .timelines || request.includesTimelines)
      guard isOld || size > request.maxSize?.bytes ?? .max else { continue }
      if !request.isDryRun { try store.remove(clutter) }
      size -= clutter.bytes
      try updates(.removed(clutter))
    }
    return Outcome(freed: ByteSize(max(0, before - size)), left: ByteSize(size))
  }
}
