import Basics
import CYAML

extension Node {
  /// The largest file that is read, in bytes.
  package static let sizeLimit = 1 << 20

  /// Reads one YAML or JSON document. On a syntax error it records the problem and gives `spoiled`.
  package init(parsing text: String, file: String, problems: Problems) {
    var parser = yaml_parser_t()
    yaml_parser_initialize(&parser)
    defer { yaml_parser_delete(&parser) }
    let bytes = YAMLTypos.joiningSurrogates(in: text) + [0]
    self = bytes.withUnsafeBufferPointer { buffer in
      withUnsafeMutablePointer(to: &parser) { parser in
        yaml_parser_set_input_string(parser, buffer.baseAddress, buffer.count - 1)
        var builder = Builder(parser: parser, text: text, file: file, problems: problems)
        do throws(Refusal) {
          return try builder.document()
        } catch {
          problems.error(error.message, at: error.location)
          return Node(.spoiled, at: error.location)
        }
      }
    }
  }
}

private struct Refusal: Error {
  let message: String
  let location: Location
}

/// Turns libyaml's events into nodes, with aliases and merge keys expanded.
private struct Builder {
  static let depthLimit = 64
  static let nodeLimit = 200_000

  struct Event {
    var kind: yaml_event_type_t
    var location: Location
    var anchor: String?
    var text = ""
    var isPlain = false
  }

  let parser: UnsafeMutablePointer<yaml_parser_t>
  let text: String
  let file: String
  let problems: Problems
  var anchors: [String: (node: Node, size: Int, height: Int)] = [:]
  /// Counts an alias as all that it stands for.
  var size = 0
  var deepest = 0

  mutating func document() throws(Refusal) -> Node {
    _ = try next()
    guard try next().kind == YAML_DOCUMENT_START_EVENT else {
      throw Refusal(message: "the file is empty", location: Location(file: file, line: 1, column: 1))
    }
    let root = try node(from: next(), depth: 0)
    _ = try next()
    while try next().kind == YAML_DOCUMENT_START_EVENT {
      let extra = try node(from: next(), depth: 0)
      guard extra.isNull else {
        throw Refusal(message: "a second document starts here; a file holds one", location: extra.location)
      }
      _ = try next()
    }
    return root
  }

  private mutating func node(from event: Event, depth: Int) throws(Refusal) -> Node {
    let (sizeBefore, deepestBefore) = (size, deepest)
    deepest = depth
    try grow(by: 1, to: depth, at: event.location)
    var node = Node(.null, at: event.location)
    switch event.kind {
    case YAML_ALIAS_EVENT:
      guard let target = anchors[event.text] else {
        let hint = event.text.suggestion(from: anchors.keys.sorted())
        throw Refusal(message: "no anchor is named \(event.text.quoted)\(hint)", location: event.location)
      }
      try grow(by: target.size, to: depth + target.height, at: event.location)
      node = target.node
    case YAML_SEQUENCE_START_EVENT:
      var items: [Node] = []
      while case let item = try next(), item.kind != YAML_SEQUENCE_END_EVENT {
        items.append(try self.node(from: item, depth: depth + 1))
      }
      node.value = .list(items)
    case YAML_MAPPING_START_EVENT: node.value = .map(try entries(depth: depth + 1))
    default:
      try grow(by: event.text.utf8.count / 64, to: depth, at: event.location)
      node.value = scalar(event)
    }
    if let anchor = event.anchor { anchors[anchor] = (node, size - sizeBefore, deepest - depth) }
    deepest = max(deepest, deepestBefore)
    return node
  }

  private mutating func grow(by count: Int, to depth: Int, at location: Location) throws(Refusal) {
    size += count
    deepest = max(deepest, depth)
    if depth > Self.depthLimit {
      throw Refusal(message: "this is nested deeper than the limit of \(Self.depthLimit)", location: location)
    }
    if size > Self.nodeLimit {
      throw Refusal(
        message: "with its aliases expanded, the file passes the limit of \(Self.nodeLimit) values",
        location: location)
    }
  }

  private func scalar(_ event: Event) -> Node.Value {
    guard event.isPlain else { return .text(event.text) }
    if ["", "~", "null", "Null", "NULL"].contains(event.text) { return .null }
    if let first = event.text.first, YAMLTypos.curlyQuotes.contains(first) {
      problems.error("\(event.text.quoted) is in curly quotes; use straight ones", at: event.location)
      return .spoiled
    }
    if event.text.first == "\u{A0}" {
      problems.error(YAMLTypos.noBreakSpace, at: event.location)
      return .spoiled
    }
    return .text(event.text)
  }

  private mutating func entries(depth: Int) throws(Refusal) -> [Node.Entry] {
    var all: [(entry: Node.Entry, isMerged: Bool)] = []
    var own: [String: Location] = [:]
    while case let event = try next(), event.kind != YAML_MAPPING_END_EVENT {
      let key = try node(from: event, depth: depth)
      let value = try node(from: next(), depth: depth)
      guard let name = key.isNull ? event.text : key.text else {
        if case .spoiled = key.value { continue }
        problems.error("a key must be plain text", at: key.location)
        continue
      }
      if name == "<<", event.isPlain {
        for source in value.items ?? [value] {
          if source.entries == nil {
            problems.error("only a mapping can be merged with <<", at: key.location)
          }
          all += (source.entries ?? []).map { ($0, true) }
        }
      } else if value.isNull, let last = all.last,
        let whole = YAMLTypos.rejoining(last.entry.value, with: key)
      {
        all[all.count - 1].entry.value.value = .text(whole)
      } else if let first = own[name] {
        problems.error("duplicate key \(name.quoted); it is first on line \(first.line)", at: key.location)
      } else {
        own[name] = key.location
        all.append((Node.Entry(key: name, location: key.location, value: value), false))
      }
    }
    var taken = Set(own.keys)
    return all.filter { !$0.isMerged || taken.insert($0.entry.key).inserted }.map(\.entry)
  }

  private func next() throws(Refusal) -> Event {
    var raw = yaml_event_t()
    guard yaml_parser_parse(parser, &raw) == 1 else { throw syntaxError() }
    defer { yaml_event_delete(&raw) }
    func string(_ text: UnsafeMutablePointer<UInt8>?) -> String? { text.map { String(cString: $0) } }
    var event = Event(kind: raw.type, location: location(raw.start_mark))
    switch raw.type {
    case YAML_ALIAS_EVENT: event.text = string(raw.data.alias.anchor) ?? ""
    case YAML_SEQUENCE_START_EVENT: event.anchor = string(raw.data.sequence_start.anchor)
    case YAML_MAPPING_START_EVENT: event.anchor = string(raw.data.mapping_start.anchor)
    case YAML_SCALAR_EVENT:
      let scalar = raw.data.scalar
      event.anchor = string(scalar.anchor)
      event.text = String(
        decoding: UnsafeBufferPointer(start: scalar.value, count: scalar.length), as: UTF8.self)
      event.isPlain = scalar.style == YAML_PLAIN_SCALAR_STYLE && scalar.tag == nil
    default: break
    }
    return event
  }

  private func location(_ mark: yaml_mark_t) -> Location {
    Location(file: file, line: mark.line + 1, column: mark.column + 1)
  }

  private func syntaxError() -> Refusal {
    let state = parser.pointee
    var place = location(state.problem_mark)
    if state.error == YAML_READER_ERROR {
      place = Location(file: file, after: text.utf8.prefix(state.problem_offset))
    }
    let lines = text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline)
    let line = lines.dropFirst(place.line - 1).first ?? ""
    if let slip = YAMLTypos.cause(in: lines, at: place) {
      return Refusal(message: slip.message, location: slip.place)
    }
    var message = state.problem.map { String(cString: $0) } ?? "this is not YAML"
    if let context = state.context {
      message += ", \(String(cString: context)) that starts on line \(state.context_mark.line + 1)"
    }
    let before = lines.prefix(place.line - 1).last ?? ""
    let start = state.context == nil ? "" : lines.dropFirst(state.context_mark.line).first ?? ""
    if let advice = YAMLTypos.advice(on: message, line: line, before: before, start: start) {
      message += "; \(advice)"
    }
    return Refusal(message: message, location: place)
  }
}

extension Location {
  /// The place that follows these bytes.
  init(file: String, after bytes: some Collection<UInt8>) {
    let lines = bytes.split(separator: 0x0A, omittingEmptySubsequences: false)
    self.init(file: file, line: lines.count, column: (lines.last?.count ?? 0) + 1)
  }
}
