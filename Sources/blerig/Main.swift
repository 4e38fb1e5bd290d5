import Basics
import Glibc
import YAML

@main
enum Main {
  static let version = "0.1.0"

  static let commands: [Command] = [
    .runs,
    .report,
    .show,
    .compare,
    .trends,
  ]

  static func main() {
    let status: ExitStatus
    do {
      status = try dispatch(Array(CommandLine.arguments.dropFirst()))
    } catch let error as FileErrors {
      Console.errors.say("\(error)")
      status = .badInput
    } catch {
      Console.errors.say("blerig: \(error)")
      status = error is InputError ? .badInput : .undecided
    }
    exit(status.code)
  }

  private static func dispatch(_ line: [String]) throws -> ExitStatus {
    let options = line.prefix { $0 != "--" }
    if options.contains("--version") {
      try Console.output.write("blerig \(version)\n")
      return .success
    }
    var words = line
    let wantsHelp = options.contains("--help") || options.contains("-h") || line.first == "help"
    if line.first == "help" { words.removeFirst() }
    guard let index = commandIndex(in: words) else {
      try (wantsHelp ? Console.output : .errors).write(Help.overview(of: commands))
      return wantsHelp ? .success : .badInput
    }
    let name = words.remove(at: index)
    guard let command = commands.first(where: { $0.name == name }) else {
      throw InputError("unknown command \(name.quoted)\(name.suggestion(from: commands.map(\.name)))")
    }
    if wantsHelp {
      try Console.output.write(Help.page(for: command))
      return .success
    }
    return try command.run(Arguments(line: line, words: words, options: command.options))
  }

  /// The first word that is neither an option nor an option's value.
  private static func commandIndex(in words: [String]) -> Int? {
    let takingValues = Set(commands.flatMap(\.options).filter { $0.value != nil }.map { "--\($0.name)" })
    return words.indices.first {
      !words[$0].hasPrefix("-") && ($0 == 0 || !takingValues.contains(words[$0 - 1]))
    }
  }
}
