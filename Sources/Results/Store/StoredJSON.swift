import Basics
import Glibc

extension Database {
  /// Reads all the JSON that the store holds. SQLite's parser keeps an object's members in order, which a
  /// timeline's fields need, and is several times faster than `JSON(parsing:)`. Nil if it is not JSON.
  func parse(_ text: String) throws -> JSON? {
    // SQLite would end a string there.
    if strstr(text, "\\u0000") != nil { return try? JSON(parsing: text) }
    var open: [(id: Int, key: String, isObject: Bool, members: [JSON.Member])] = [(-1, "", false, [])]
    func close(downTo parent: Int) {
      while open.count > 1, open[open.count - 1].id != parent {
        let (_, key, isObject, members) = open.removeLast()
        open[open.count - 1].members.append(
          .init(key, isObject ? .object(members) : .array(members.map(\.value))))
      }
    }
    do {
      try each("SELECT parent, id, key, type, atom FROM json_tree(?)", [text]) { row in
        close(downTo: row.optionalInteger() ?? -1)
        let (id, key, type) = (row.integer(), row.text(), row.text())
        let value: JSON
        switch type {
        case "text": value = .string(row.text())
        case "real": value = JSON(row.optionalNumber())
        case "object", "array": return open.append((id, key, type == "object", []))
        case "integer": value = .integer(row.integer())
        default: value = JSON(Bool(type))
        }
        open[open.count - 1].members.append(.init(key, value))
      }
    } catch is StoreError {
      return nil
    }
    close(downTo: -1)
    return open[0].members.first?.value
  }
}
