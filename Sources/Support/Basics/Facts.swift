/// Named texts in a fixed order: an event's fields, a cell's matrix values, a device's details.
package struct Facts: Hashable, Sendable, RandomAccessCollection, ExpressibleByDictionaryLiteral {
  package struct Fact: Hashable, Sendable {
    package let name: String
    package let value: String
  }

  private var facts: [Fact] = []

  package init() {}

  /// Leaves out those that are nil.
  package init(dictionaryLiteral pairs: (String, String?)...) {
    for (name, value) in pairs { self[name] = value }
  }

  package subscript(name: String) -> String? {
    get { facts.first { $0.name == name }?.value }
    set {
      switch (facts.firstIndex { $0.name == name }, newValue) {
      case (let index?, let value?): facts[index] = Fact(name: name, value: value)
      case (let index?, nil): facts.remove(at: index)
      case (nil, let value?): facts.append(Fact(name: name, value: value))
      case (nil, nil): break
      }
    }
  }

  package var startIndex: Int { 0 }
  package var endIndex: Int { facts.count }
  package subscript(index: Int) -> Fact { facts[index] }

  /// `away=30s, layout=1`
  package var text: String { map { "\($0.name)=\($0.value)" }.joined(separator: ", ") }
}
