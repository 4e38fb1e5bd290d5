import Foundation

/// Prints each line. Like iOS, it hides a string that is not marked public.
public struct Logger {
  public init(subsystem: String, category: String) {}

  public func notice(_ message: OSLogMessage) {
    FileHandle.standardOutput.write(Data((message.text + "\n").utf8))
  }
}

public enum OSLogPrivacy {
  case auto, `public`
}

public struct OSLogMessage: ExpressibleByStringInterpolation, StringInterpolationProtocol {
  var text = ""

  public init(stringLiteral value: String) { text = value }
  public init(stringInterpolation: OSLogMessage) { self = stringInterpolation }
  public init(literalCapacity: Int, interpolationCount: Int) {}

  public mutating func appendLiteral(_ literal: String) { text += literal }

  public mutating func appendInterpolation(_ value: String, privacy: OSLogPrivacy = .auto) {
    text += privacy == .public ? value : "<private>"
  }
}
