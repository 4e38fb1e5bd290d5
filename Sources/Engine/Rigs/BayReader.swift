import Basics
import YAML

/// Reads a rig's `bays`, and checks that each dongle and each phone is in exactly one.
struct BayReader {
  private static let limit = 64

  private var dongles: Members
  private var phones: Members
  private let rig: Rig
  private var bays: [Bay] = []

  /// The rig's dongles or its phones, and the bay that has claimed each.
  private struct Members {
    let kind: String
    let written: [Field]
    var homes: [String: String] = [:]

    mutating func claim(_ list: Field?, for bay: String) -> [String] {
      let names = written.map(\.name)
      return (list?.oneOrMany() ?? []).filter { !$0.node.isNull }.compactMap { item in
        guard let name = Field(item.node, name: kind, problems: item.problems).choice(of: names) else {
          return nil
        }
        if let home = homes[name] {
          return item.refuse("the \(kind) \(name.quoted) is already in the bay \(home.quoted)")
        }
        homes[name] = bay
        return name
      }
    }

    func refuseHomeless() {
      for field in written where homes[field.name] == nil {
        field.fail("the \(kind) \(field.name.quoted) is in no bay; add it to the '\(kind)s' of one")
      }
    }
  }

  /// `dongles` and `phones` are the entries as written, even those that have errors.
  init(_ rig: Rig, dongles: [Field], phones: [Field]) {
    self.rig = rig
    self.dongles = Members(kind: "dongle", written: dongles)
    self.phones = Members(kind: "phone", written: phones)
  }

  /// Gives at least one bay.
  mutating func read(_ table: Table) -> [Bay] {
    var whole = Bay(dongles: dongles.written.map(\.name), phones: phones.written.map(\.name))
    guard let field = table["bays"] else {
      whole.witness = table["witness"].flatMap(dongleName)
      whole.attenuator = table["attenuator"].flatMap { attenuator(of: whole, in: $0) }
      return [whole]
    }
    table["witness"]?.fail("a rig with bays has a witness for each bay; move 'witness' into its bay")
    table["attenuator"]?.fail(
      "a rig with bays has an attenuator for each bay; move 'attenuator' into its bay")
    guard let entries = field.entries() else { return [whole] }
    guard (1...Self.limit).contains(entries.count) else {
      field.fail("'bays' must have from 1 to \(Self.limit) bays, not \(entries.count)")
      return [whole]
    }
    for entry in entries {
      if let bay = read(bay: entry) { bays.append(bay) }
    }
    // A bay that could not be read would make all its members look homeless.
    guard bays.count == entries.count else { return [whole] }
    dongles.refuseHomeless()
    phones.refuseHomeless()
    return bays
  }

  private mutating func read(bay field: Field) -> Bay? {
    guard let table = field.table(["dongles", "witness", "phones", "attenuator", "shares-air-with"]),
      let list = table.required("dongles")
    else { return nil }
    var bay = Bay(
      name: field.name, dongles: dongles.claim(list, for: field.name),
      phones: phones.claim(table["phones"], for: field.name))
    if field.name.trimmed.isEmpty { field.fail("a bay needs a name") }
    if list.node.isNull || list.node.items?.isEmpty == true { list.fail("\(bay.label) needs a dongle") }
    if let written = table["witness"], let name = dongleName(written) {
      bay.witness =
        bay.dongles.contains(name)
        ? name : written.refuse("the witness \(name.quoted) must be one of the 'dongles' of \(bay.label)")
    }
    bay.sharesAirWith = table["shares-air-with"].flatMap { neighbour(of: bay, in: $0) }
    bay.attenuator = table["attenuator"].flatMap { attenuator(of: bay, in: $0) }
    return bay
  }

  private func attenuator(of bay: Bay, in field: Field) -> AttenuatorSpec? {
    guard let spec = AttenuatorSpec(field) else { return nil }
    if spec == .simulated, !hasOnlySimulatedDongles(bay) {
      return field.refuse("a simulated attenuator cannot weaken a real dongle's signal")
    }
    if case .miniCircuits(let endpoint, _) = spec {
      for other in bays {
        guard case .miniCircuits(endpoint, _) = other.attenuator else { continue }
        return field.refuse("this is already the attenuator of \(other.label); each bay needs its own")
      }
    }
    return spec
  }

  private func hasOnlySimulatedDongles(_ bay: Bay) -> Bool {
    rig.dongles.allSatisfy { !bay.dongles.contains($0.name) || $0.place.isSimulated }
  }

  private func dongleName(_ field: Field) -> String? {
    Field(field.node, name: "dongle", problems: field.problems).choice(of: dongles.written.map(\.name))
  }

  private func neighbour(of bay: Bay, in field: Field) -> String? {
    guard hasOnlySimulatedDongles(bay) else {
      return field.refuse("'shares-air-with' is only for a bay of simulated dongles")
    }
    return Field(field.node, name: "earlier bay", problems: field.problems)
      .choice(of: bays.compactMap(\.name))
  }
}
