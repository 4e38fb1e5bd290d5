/// A command to run: an argument list, never given to a shell.
package struct Program: Hashable, Sendable, CustomStringConvertible {
  package var arguments: [String]
  /// Where it runs; nil for the current folder.
  package var folder: String?
  /// Added to blerig's own environment.
  package var environment: [String: String]

  package init(_ arguments: [String], folder: String? = nil, environment: [String: String] = [:]) {
    self.arguments = arguments
    self.folder = folder
    self.environment = environment
  }

  package var description: String { arguments.joined(separator: " ").quoted }
}
