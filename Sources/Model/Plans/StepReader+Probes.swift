import Basics
import Judge
import Records
import Roles
import YAML

/// The steps that ask a question: `await`, `measure`, `count` and `verify`.
extension StepReader {
  func probe(_ field: Field, kind: Probe.Kind) -> ProbeStep? {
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
