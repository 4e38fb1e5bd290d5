import Basics
import EventLoop

/// When each of a bay's dongles was last seen to work on the air.
@Loop final class AirMemory {
  /// By dongle, when a phone last answered it.
  var sent: [String: Instant] = [:]
  /// By dongle, when it last received a packet.
  var received: [String: Instant] = [:]
  /// Those that listened for neighbours, and could not hear another dongle.
  var poorListeners: Set<String> = []

  /// A dongle that has heard something is taken to hear for this long.
  private static let hearingLasts = TimeSpan.minutes(30)

  func hasHeardLately(_ dongle: Dongle) -> Bool {
    received[dongle.name].map { Loop.now - $0 <= Self.hearingLasts } == true
  }
}
