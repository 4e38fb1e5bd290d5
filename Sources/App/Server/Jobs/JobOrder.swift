import Basics

/// What a client asks to have run. It holds only names and numbers, which `Offer` checks.
struct JobOrder: Equatable, Sendable {
  var plans: [String] = []
  var only: [String] = []
  var tags: [String] = []
  var phones: [String] = []
  var trials: Int?
  var seed: Int?
  var label: String?
  /// Never from a request: it comes from a stored cell that is to be run again.
  var matrix: Facts = [:]

  var json: JSON {
    func list(_ names: [String]) -> JSON { .array(names.map(JSON.string)) }
    return [
      "plans": list(plans), "only": list(only), "tags": list(tags), "phones": list(phones),
      "trials": JSON(trials), "seed": JSON(seed), "label": JSON(label), "matrix": JSON(matrix),
    ]
  }
}

extension JobOrder {
  private static let members = ["plans", "only", "tags", "phones", "trials", "seed", "label"]

  init(parsing body: Bytes, trialLimit: Int) throws(Refusal) {
    guard let text = String(validating: body, as: UTF8.self), let json = try? JSON(parsing: text),
      let members = json.members
    else { throw Refusal(400, #"the body must be a JSON object, such as {"plans": ["smoke"]}"#) }
    if let unknown = members.first(where: { !Self.members.contains($0.key) })?.key {
      throw Refusal(400, "a job has no member \(unknown.quoted)\(unknown.suggestion(from: Self.members))")
    }
    /// A member that is null counts as not given.
    func read<Value>(_ name: String, as what: String, _ convert: (JSON) -> Value?) throws(Refusal) -> Value? {
      guard json[name] != .null else { return nil }
      guard let value = convert(json[name]) else { throw Refusal(400, "'\(name)' must be \(what)") }
      return value
    }
    func names(_ name: String) throws(Refusal) -> [String] {
      try read(name, as: "a list of names") { list in
        list.array.flatMap { $0.allSatisfy { $0.string != nil } ? $0.compactMap(\.string).uniqued : nil }
      } ?? []
    }
    func number(_ name: String, in range: ClosedRange<Int>) throws(Refusal) -> Int? {
      try read(name, as: "a whole number from \(range.lowerBound) to \(range.upperBound)") {
        $0.integer.flatMap { range.contains($0) ? $0 : nil }
      }
    }
    self.init(
      plans: try names("plans"), only: try names("only"), tags: try names("tags"),
      phones: try names("phones"),
      trials: try number("trials", in: 1...trialLimit), seed: try number("seed", in: 0 ... .max))
    guard !plans.isEmpty else { throw Refusal(400, "'plans' must name at least one plan") }
    let label = try read("label", as: "one line of at most \(Limits.labelLength) characters") {
      $0.string.flatMap { text in
        text.unicodeScalars.count <= Limits.labelLength && text.printable == text ? text : nil
      }
    }
    self.label = label?.trimmed.isEmpty == false ? label : nil
  }
}
