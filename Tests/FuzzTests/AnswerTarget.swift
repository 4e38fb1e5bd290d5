import Basics
import Roles
import YAML

extension Target {
  /// What a role's program prints. Whatever is accepted must be something that the role can carry out.
  static let answers = Target(name: "answers", isText: true, quick: 300, reaches: "accepted") {
    [
      "{}", #"{"value": "0102", "wake": 1.5}"#, #"{"error": 128, "disconnect": true, "value": null}"#,
      #"{"notify": [{"characteristic": "status", "value": "82 01"}], "wake": 1e3}"#,
      #"{"write": [{"characteristic": "FFF1", "value": ""}, {"characteristic": "token", "value": "0x0a"}]}"#,
      #"{"emit": [{"name": "done", "fields": {"n": -7, "text": "\u00e9\n", "list": [1, {"a": false}]}}]}"#,
    ].map { lines($0.replacing(", ", with: ",\n")) }
  } run: { input in
    let role = try answeringRole.get()
    return try [ProgramEvent.read, nil].map { request in
      let answer: ProgramAnswer
      do throws(InputError) {
        answer = try ProgramAnswer(parsing: input.flatMap(\.self), request: request, of: role)
      } catch {
        try require(error.description == error.description.printable, "the message has control characters")
        return gist(error)
      }
      let sent = (answer.notifications ?? []) + answer.writes
      try require(
        (sent.map(\.value) + [answer.value ?? []]).allSatisfy { $0.count <= 512 }, "a value is too long")
      try require(
        answer.notifications?.allSatisfy { $0.characteristic == "status" } != false, "it cannot notify")
      try require(answer.emitted.allSatisfy { $0.name == "done" }, "the event is not in 'emits'")
      try require(
        answer.error != 0 && (.zero ... .longest).contains(answer.wake ?? .zero), "a number is out of range")
      try require(request != nil || (answer.value == nil && answer.error == nil), "nothing was asked")
      return "accepted"
    }
  }
}

private let answeringRole = Result {
  try Puppet.role(
    """
    scan: {service: FFF0}
    connect: {steps: [{subscribe: FFF2, name: token}]}
    gatt: [{service: FFF0, characteristics: [{name: status, uuid: FFF1, properties: [notify]}]}]
    program: {run: [./never-run], emits: [done]}
    """)
}
