import Basics
import Judge
import Records
import Roles
import YAML

/// Reads one scenario's steps, and refuses any that could only ever meet silence.
final class StepReader {
  /// Steps with loops unrolled: in one scenario, and in a whole plan.
  static let scenarioLimit = 20_000
  static let planLimit = 500_000
  private static let programTimeout = Span.minutes(10)
  private static let kinds = [
    "start", "stop", "rotate", "disconnect", "vanish", "notify", "phone", "exec", "ask", "wait", "await",
    "measure",
    "count", "verify", "repeat",
  ]

  /// The roles started so far. One that has errors of its own is nil.
  private(set) var roles: [String: RoleSpec?] = [:]
  /// With those of steps that have errors.
  private(set) var measureNames: [String] = []
  /// How many more steps the plan may have. Negative once that is passed.
  private(set) var room: Int
  private var measures: [String: Probe] = [:]
  /// An earlier step could not be read, so which roles are started is not known.
  private var isBlind = false
  private let app: App
  private let eventNames: [String]
  private let roleNames: [String]
  private let readRole: (String) -> RoleSpec?

  init(
    app: App, eventNames: [String], roleNames: [String], room: Int, readRole: @escaping (String) -> RoleSpec?
  ) {
    self.app = app
    self.eventNames = eventNames
    self.roleNames = roleNames
    self.room = room
    self.readRole = readRole
  }

  func read(_ field: Field) -> [Step] {
    let steps = steps(field)
    room -= steps.count
    if room < 0 {
      field.fail("with its loops unrolled, the plan passes the limit of \(Self.planLimit) steps")
    }
    return steps
  }

  private func steps(_ field: Field) -> [Step] {
    guard let items = field.list() else { return [] }
    if items.isEmpty { field.fail("'steps' is empty") }
    var steps: [Step] = []
    for item in items where !item.problems.isFull {
      let table = Field(item.node, name: "a step", problems: item.problems).table(Self.kinds)
      if let table, table.fields.count > 1 || item.node.entries?.isEmpty != false {
        item.fail("a step does one thing; give each its own '- ' line")
      }
      if table?.fields.count != 1 { isBlind = true }
      for field in table?.fields ?? [] {
        steps += field.name == "repeat" ? loop(field) : step(field).map { [$0] } ?? []
      }
      guard steps.count <= Self.scenarioLimit else { return tooLong(item) }
    }
    return steps
  }

  private func loop(_ field: Field) -> [Step] {
    guard let table = field.table(["times", "steps"]) else { return [] }
    let times = table.required("times")?.integer(in: 1...Self.scenarioLimit) ?? 1
    let body = table.required("steps").map(steps) ?? []
    guard body.count * times <= Self.scenarioLimit else { return tooLong(field) }
    return Array(repeatElement(body, count: times).joined())
  }

  private func tooLong(_ field: Field) -> [Step] {
    field.refuse("with its loops unrolled, the scenario passes the limit of \(Self.scenarioLimit) steps")
      ?? []
  }

  private func step(_ field: Field) -> Step? {
    if let action = Step.Action(rawValue: field.name) {
      return .act(action, roles: someRoles(field).compactMap(startedRole))
    }
    switch field.name {
    case "start": return .start(someRoles(field).compactMap(start))
    case "notify": return notify(field)
    case "phone": return Field(field.node, name: "state", problems: field.problems).choice().map(Step.phone)
    case "ask": return field.text().map(Step.ask)
    case "wait": return field.spanRange().map(Step.wait)
    case "exec":
      guard field.node.entries != nil else {
        return field.program().map { .exec($0, timeout: Self.programTimeout) }
      }
      let table = field.table(["run", "timeout"])
      let timeout = table?["timeout"]?.positiveSpan() ?? Self.programTimeout
      return table?.required("run")?.program().map { .exec($0, timeout: timeout) }
    default: return Probe.Kind(rawValue: field.name).flatMap { probe(field, kind: $0) }.map(Step.probe)
    }
  }

  private func someRoles(_ field: Field) -> [Field] {
    let items = field.oneOrMany()
    let names = items.compactMap { $0.node.text ?? $0.node["role"]?.text }
    if items.isEmpty { field.fail("\(field.name.quoted) names no role") }
    if Set(names).count < names.count { field.fail("\(field.name.quoted) names a role twice") }
    return items
  }

  private func start(_ field: Field) -> Step.Start? {
    let table = field.node.entries == nil ? nil : field.table(["role", "identity"])
    let identity = table?["identity"]?.choice(of: ["new", "same"])
    guard let name = (table == nil ? field : table?.required("role")).flatMap(roleName) else {
      isBlind = true
      return nil
    }
    if roles[name] == nil { roles[name] = .some(readRole(name)) }
    return Step.Start(role: name, newIdentity: identity == "new")
  }

  private func roleName(_ field: Field) -> String? {
    Field(field.node, name: "role", problems: field.problems).choice(of: roleNames)
  }

  private func startedRole(_ field: Field) -> String? { roleName(field).flatMap { started($0, at: field) } }

  private func started(_ name: String, at field: Field) -> String? {
    if roles[name] != nil { return name }
    return isBlind ? nil : field.refuse("no earlier step starts \(name.quoted)")
  }

  private func notify(_ field: Field) -> Step? {
    guard let table = field.table(["role", "characteristic", "value"]) else { return nil }
    let value = table.required("value").flatMap { field in
      field.hex().flatMap {
        $0.count <= 512 ? $0 : field.refuse("a value has at most 512 bytes, not \($0.count)")
      }
    }
    let role = table.required("role").flatMap(startedRole)
    guard let named = table.required("characteristic"), let role, let spec = roles[role] ?? nil else {
      return nil
    }
    guard !spec.notifiable.isEmpty else {
      return named.refuse("\(role.quoted) has no named characteristic that can notify or indicate")
    }
    guard let characteristic = named.choice(of: spec.notifiable), let value else { return nil }
    return .notify(role: role, characteristic: characteristic, value: value)
  }
}

extension StepReader {
  private func probe(_ field: Field, kind: Probe.Kind) -> ProbeStep? {
    let (eventKey, lengthKey) = kind == .count ? ("of", "for") : ("until", "timeout")
    let keys =
      (kind == .precondition ? [] : ["name"])
      + (kind == .verify ? ["run", lengthKey] : [eventKey, lengthKey, "match"])
    guard let table = field.table(keys) else { return nil }
    let name = kind == .precondition ? "" : table.required("name")?.text()
    if kind != .precondition, let name {
      if name.isEmpty { field.fail("'name' is empty") }
      if !measureNames.contains(name) { measureNames.append(name) }
    }
    var step = ProbeStep(probe: Probe(kind: kind, name: name ?? "", event: nil, length: Self.programTimeout))
    if kind == .verify {
      step.probe.length = table[lengthKey]?.positiveSpan() ?? Self.programTimeout
      step.program = table.required("run")?.program()
    } else {
      let length = table.required(lengthKey)?.positiveSpan()
      guard let (event, fields) = table.required(eventKey).flatMap(event), let length else { return nil }
      (step.probe.event, step.probe.length) = (event, length)
      step.matches =
        table["match"].map { naming(senderIn: matches($0, of: event, fields: fields), of: event) } ?? []
    }
    guard let name, kind != .precondition else { return step }
    if let first = measures[name], first.kind != kind || first.event != step.probe.event {
      return field.refuse("an earlier step measures something else under the name \(name.quoted)")
    }
    measures[name] = step.probe
    return step
  }

  /// With the names of its fields.
  private func event(_ field: Field) -> (EventName, [String])? {
    guard let text = field.text() else { return nil }
    let parts = text.split(separator: ".", maxSplits: 1).map(String.init)
    guard parts.count == 2, parts[0] == "app" || roleNames.contains(parts[0]) else {
      let known =
        eventNames.map { "app.\($0)" }
        + roles.keys.sorted().flatMap { role in
          ((roles[role] ?? nil)?.events.keys.sorted() ?? []).map { "\(role).\($0)" }
        }
      return field.refuse("unknown event \(text.quoted)\(text.suggestion(from: known))")
    }
    let event = EventName(source: parts[0], name: parts[1])
    if event.isApp {
      guard eventNames.contains(event.name) else {
        return field.refuse(
          "app.events has no \(event.name.quoted)\(event.name.suggestion(from: eventNames))")
      }
      return app.events.first { $0.name == event.name }.map { (event, $0.pattern.names) }
    }
    guard let role = started(event.source, at: field), let spec = roles[role] ?? nil else { return nil }
    guard let fields = spec.events[event.name] else {
      let hint =
        spec.events.isEmpty
        ? "; it has no 'gatt' and no 'scan'" : event.name.suggestion(from: spec.events.keys.sorted())
      return field.refuse("the role \(role.quoted) has no event \(event.name.quoted)\(hint)")
    }
    return (event, fields)
  }

  private func matches(_ field: Field, of event: EventName, fields: [String]) -> [ProbeStep.Match] {
    (field.entries() ?? []).compactMap { item in
      guard fields.contains(item.name) else {
        let kind = event.isApp ? "named capture" : "field"
        return item.refuse("\(event) has no \(kind) \(item.name.quoted)\(item.name.suggestion(from: fields))")
      }
      let isNegated = item.node.entries != nil
      let value = (isNegated ? item.table(["not"])?.required("not") : item).flatMap(matchValue)
      // A misspelled value would never match, and a rule that silence meets would pass.
      if case .literal(let text) = value, let choices = choices(for: item.name, of: event),
        !(item.name == "sink" ? text.split(separator: " ").map(String.init) : [text]).allSatisfy({ word in
          choices.contains { sameValue($0, word) }
        })
      {
        return item.refuse(
          "\(event) never has the \(item.name) \(text.quoted)\(text.suggestion(from: choices))")
      }
      return value.map { ProbeStep.Match(field: item.name, value: $0, isNegated: isNegated) }
    }
  }

  private func choices(for field: String, of event: EventName) -> [String]? {
    guard let spec = roles[event.source] ?? nil else { return nil }
    return field == "role" ? roleNames : spec.choices(for: field, of: event.name)
  }

  /// To listen for what only one role sends is to listen for that role. The phone may share its UUIDs.
  private func naming(senderIn matches: [ProbeStep.Match], of event: EventName) -> [ProbeStep.Match] {
    guard !event.isApp, event.name == "heard", !matches.contains(where: { $0.field == "role" }) else {
      return matches
    }
    for match in matches where !match.isNegated {
      guard case .identity(let role, let field) = match.value, role != event.source,
        !["service", "bit", "mask", "uuid", "name"].contains(field)
      else { continue }
      return matches + [ProbeStep.Match(field: "role", value: .literal(role), isNegated: false)]
    }
    return matches
  }

  private func matchValue(_ field: Field) -> ProbeStep.Match.Value? {
    guard let text = field.text() else { return nil }
    let parts = text.dropFirst().split(separator: ".", maxSplits: 1).map(String.init)
    guard text.hasPrefix("$"), parts.count == 2, roleNames.contains(parts[0]) else {
      let embedded = roleNames.first { text.contains("$\($0).") }
      return embedded == nil
        ? .literal(text) : field.refuse("a role's identity must be the whole value, as in $ROLE.minor")
    }
    guard let role = started(parts[0], at: field), let spec = roles[role] ?? nil else { return nil }
    guard spec.identityFields.contains(parts[1]) else {
      return field.refuse(
        "the identity of \(role.quoted) has no \(parts[1].quoted)\(parts[1].suggestion(from: spec.identityFields))"
      )
    }
    return .identity(role: role, field: parts[1])
  }
}
