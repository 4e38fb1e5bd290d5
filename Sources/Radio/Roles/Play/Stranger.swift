import Adverts
import Basics
import EventLoop
import Host

/// One of the devices in a role's `crowd`.
@Loop final class Stranger {
  /// Counts from 1.
  let number: Int
  let identity: Identity
  private let spec: RoleSpec
  private let random: SeededRandom

  /// Made when a phone first connects, since few of a large crowd are ever connected to.
  private(set) lazy var behaviours = makeBehaviours()
  private(set) lazy var table = makeTable()

  init(number: Int, identity: Identity, of spec: RoleSpec, random: SeededRandom) {
    (self.number, self.identity, self.spec, self.random) = (number, identity, spec, random)
  }

  /// The role's characteristics, with other values of the same sizes in those that the crowd varies.
  private func makeBehaviours() -> [String: TableSpec.Characteristic] {
    var behaviours = spec.table.byName
    var random = random
    func other(than value: Bytes) -> Bytes {
      while true {
        let drawn = random.bytes(value.count)
        if drawn != value || value.isEmpty { return drawn }
      }
    }
    for name in spec.crowd?.variedCharacteristics ?? [] {
      guard var characteristic = behaviours[name] else { continue }
      characteristic.attribute.value = other(than: characteristic.attribute.value)
      characteristic.values = characteristic.values.map(other)
      behaviours[name] = characteristic
    }
    return behaviours
  }

  private func makeTable() -> GATTTable {
    let table = GATTTable(deviceName: identity.deviceName(of: spec), services: identity.services(of: spec))
    for (name, characteristic) in behaviours {
      table.set(name, to: characteristic.attribute(with: identity.code).value)
    }
    return table
  }
}
