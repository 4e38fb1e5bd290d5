import Basics
import EventLoop
import Glibc

/// Somebody else has what a command needs.
package struct Busy: Error, Equatable, CustomStringConvertible {
  package let description: String

  package init(_ description: String) { self.description = description }
}

/// Something that only one process may use at a time.
package struct Resource: Hashable, Sendable {
  /// The same in every rig file that names it.
  package let key: String
  /// What this rig calls it, as in "the dongle 'left'".
  package let label: String

  package init(key: String, label: String) {
    self.key = key
    self.label = label
  }
}

/// This process's hold on some dongles and phones, all or none, and its place in the queue for them.
package final class DeviceLock {
  private let folder: LockFolder
  private let resources: [Resource]
  private var notice: Notice
  private var posted: Int32?
  private var length = 0
  private var locks: [Int32] = []

  /// Joins the queue. `command` tells others who it is.
  package init(_ resources: [Resource], command: String, in folder: LockFolder = .standard) throws {
    self.resources = resources.uniqued(by: \.key).sorted { $0.key < $1.key }
    self.folder = folder
    notice = Notice(command: command, devices: self.resources.map(\.key))
    do {
      try folder.prepare()
      posted = try folder.post(notice.name, text: notice.json.text)
      length = notice.json.text.utf8.count
    } catch  where resources.isEmpty {
      // With nothing to lock, all that is lost is a line of `status`.
    } catch {
      throw RigFault("\(error); set BLERIG_LOCKS to a folder that all users of this rig can write")
    }
  }

  deinit { release() }

  var feedPath: String { folder.feedPath(of: notice.name) }

  /// One try. Throws `Busy` if a resource is held, or somebody who came earlier waits for it.
  package func acquireLocks() throws {
    let others = folder.notices.filter { $0.name != notice.name }
    func holder(of resource: Resource) -> Notice? {
      others.first { !$0.isWaiting && $0.devices.contains(resource.key) }
    }
    for resource in resources where holder(of: resource) == nil {
      guard let earlier = others.first(where: { $0.name < notice.name && $0.devices.contains(resource.key) })
      else { continue }
      throw Busy("\(resource.label) is awaited by \(earlier.holder)")
    }
    do {
      for resource in resources {
        guard let lock = try folder.lock(device: resource.key) else {
          throw Busy("\(resource.label) is held by \(holder(of: resource)?.holder ?? "another blerig")")
        }
        locks.append(lock)
      }
    } catch {
      unlock()
      throw error
    }
    notice.isWaiting = false
    publish([:])
  }

  /// Adds to what `status` shows.
  package func publish(_ facts: Facts) {
    for fact in facts { notice.facts[fact.name] = fact.value }
    guard let posted else { return }
    // One write that never shrinks the file, so that a reader finds no tail of an older text.
    var bytes = Bytes(notice.json.text.utf8)
    bytes += Bytes(repeating: 0x20, count: max(0, length - bytes.count))
    length = bytes.count
    pwrite(posted, bytes, bytes.count, 0)
  }

  package func retract(_ fact: String) {
    notice.facts[fact] = nil
    publish([:])
  }

  package func release() {
    unlock()
    guard let posted = posted.take() else { return }
    folder.withdraw(notice.name)
    close(posted)
  }

  private func unlock() {
    for lock in locks { close(lock) }
    locks = []
  }
}

/// Tries again while `take` throws `Busy`, for at most `patience` of real time. `waiting` hears each new cause.
@Loop package func queue(
  for patience: TimeSpan, every pause: TimeSpan, waiting: (Busy) -> Void, take: @Loop () async throws -> Void
) async throws {
  let deadline = UnixTime.host + patience
  var last: Busy?
  while true {
    do {
      return try await take()
    } catch let busy as Busy {
      guard UnixTime.host + pause < deadline else { throw busy }
      if busy != last { waiting(busy) }
      last = busy
      try await RealTimeout.wait(on: Condition(), upTo: pause) { false }
    }
  }
}
