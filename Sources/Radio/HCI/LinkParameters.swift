import Basics

/// The timing of a connection, or a request for it.
package struct LinkParameters: Equatable, Sendable {
  package var shortest: TimeSpan
  package var longest: TimeSpan
  package var latency: Int
  /// The supervision timeout.
  package var timeout: TimeSpan

  private static let intervalUnit = TimeSpan.microseconds(1250)
  private static let timeoutUnit = TimeSpan.milliseconds(10)

  package init(shortest: TimeSpan, longest: TimeSpan, latency: Int, timeout: TimeSpan) {
    self.shortest = shortest
    self.longest = longest
    self.latency = latency
    self.timeout = timeout
  }

  /// A request has two intervals; an event has the one in force.
  package init(from reader: inout ByteReader, isRequest: Bool) throws(ByteReader.Truncated) {
    shortest = Self.intervalUnit * Int(try reader.little(UInt16.self))
    longest = isRequest ? Self.intervalUnit * Int(try reader.little(UInt16.self)) : shortest
    latency = Int(try reader.little(UInt16.self))
    timeout = Self.timeoutUnit * Int(try reader.little(UInt16.self))
  }

  /// The same in HCI commands and in L2CAP's request.
  package var bytes: Bytes {
    let intervals = [shortest, longest].map { $0.count(of: Self.intervalUnit) }
    return (intervals + [latency, timeout.count(of: Self.timeoutUnit)])
      .flatMap { UInt16(clamping: $0).littleEndianBytes }
  }

  /// The rule of the specification that these break, if any.
  package var flaw: String? {
    if shortest < .microseconds(7500) || longest > .seconds(4) || shortest > longest {
      return "a connection interval is from 7.5 ms to 4 s, with the shorter first"
    }
    if !(0...499).contains(latency) { return "latency is from 0 to 499" }
    if timeout < .milliseconds(100) || timeout > .seconds(32) { return "a timeout is from 100 ms to 32 s" }
    let floor = longest * (2 * (latency + 1))
    return timeout > floor ? nil : "the timeout must be over \(floor), twice the interval with its latency"
  }
}
