import Basics
import Operations

/// One run that a client has asked for.
struct Job: Equatable, Sendable {
  enum State: String {
    case queued, running, finished, cancelled
  }

  let id: Int
  /// What was asked for, to be shown.
  let order: JSON
  /// Those of its process, after the program's name.
  let arguments: [String]
  var isStarted = false
  var isCancelled = false
  var hasEnded = false
  var pid: Int?
  var run: Int?
  var exitStatus: Int?
  /// Why it ended with no run, or stopped short.
  var message: String?
  /// Its process has the rig. A started job may still be waiting for it.
  var holdsRig = false

  var state: State {
    // A run that was over before the signal reached it has its whole result.
    if hasEnded { return isCancelled && (exitStatus ?? 128) >= 128 ? .cancelled : .finished }
    return holdsRig || run != nil ? .running : .queued
  }

  /// For clients.
  var json: JSON {
    [
      "id": .integer(id), "state": .string(state.rawValue), "run": JSON(run), "exit-status": JSON(exitStatus),
      "cancelling": .bool(isCancelled && !hasEnded), "message": JSON(message), "order": order,
    ]
  }

  /// For its file.
  var stored: JSON {
    [
      "id": .integer(id), "order": order, "arguments": .array(arguments.map(JSON.string)),
      "started": .bool(isStarted), "cancelled": .bool(isCancelled), "ended": .bool(hasEnded),
      "pid": JSON(pid),
      "run": JSON(run), "exit-status": JSON(exitStatus), "message": JSON(message),
    ]
  }

  mutating func learn(_ outcome: JobOutcome) {
    (pid, run, exitStatus) = (outcome.pid ?? pid, outcome.run ?? run, outcome.exitStatus ?? exitStatus)
  }
}

extension Job {
  init?(stored json: JSON) {
    guard let id = json["id"].integer, (1..<1 << 53).contains(id), let arguments = json["arguments"].array
    else { return nil }
    self.init(
      id: id, order: json["order"], arguments: arguments.compactMap(\.string),
      isStarted: json["started"].bool ?? true, isCancelled: json["cancelled"].bool ?? false,
      hasEnded: json["ended"].bool ?? false, pid: json["pid"].integer, run: json["run"].integer,
      exitStatus: json["exit-status"].integer, message: json["message"].string)
  }
}
