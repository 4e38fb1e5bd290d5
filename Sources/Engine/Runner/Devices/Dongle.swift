import Basics
import EventLoop
import HCI
import Host
import Records
import Rigs

/// One of the rig's dongles through a run: opened, lost, and brought back.
@Loop final class Dongle {
  let slot: WiredRig.Slot
  private(set) var controller: Controller?
  /// Why it could not be opened.
  private(set) var trouble: RigFault?
  /// How often it may have failed on the air since it was last known to work. Fewer are preferred.
  var strikes = 0
  /// A phone has connected to it since it was opened.
  var isHearingSettled = false
  /// It has passed an air test in this run.
  var hasPassedAirTest = false
  private var isStale = false
  private var facts: Facts

  private static let pause = TimeSpan.milliseconds(250)
  private static let powerCycleTimeout = TimeSpan.seconds(60)

  init(_ slot: WiredRig.Slot) {
    self.slot = slot
    facts = ["at": slot.spec.at]
  }

  var name: String { slot.spec.name }
  /// With what has been found out about it since it was opened.
  var device: DongleRecord {
    let all = (controller?.facts ?? [:]).reduce(into: facts) { $0[$1.name] = $1.value }
    return DongleRecord(name: name, hardware: all, file: slot.file)
  }
  /// The kernel may suspend it if it is left idle.
  var mayAutosuspend: Bool { facts["autosuspend"] != nil }
  /// It was open, and needs `recover`.
  var isAiling: Bool { controller.map { $0.fault != nil || isStale } ?? false }

  /// For a dongle that still answers commands. It is opened afresh before its next use.
  func distrust() {
    strikes += 1
    isStale = true
  }

  /// Returns whether it is open. If not, `trouble` says why.
  @discardableResult
  func open(tries: Int = 3) async throws -> Bool {
    guard controller == nil else { return true }
    do {
      let (opened, _) = try await Controller.retrying(tries: tries) {
        try await Controller.open(slot.port.open(), legacyOnly: slot.spec.isLegacyOnly)
      }
      (controller, trouble) = (opened, nil)
      for fact in Array(slot.port.facts) + opened.facts { facts[fact.name] = fact.value }
    } catch {
      try Task.checkCancellation()
      trouble = RigFault("the dongle \(name.quoted) (\(slot.spec.at.printable)): \(error)")
    }
    return controller != nil
  }

  /// Reopens it, then resets it on its bus, then cuts its power. Each stage has at least two tries. The
  /// first two share `patience`, and after a power cut it has all of that to start up. Says what brought it back, or nil.
  func recover(within patience: TimeSpan) async throws -> String? {
    await close()
    let start = Loop.now
    let stages = slot.spec.powerCycle == nil ? 2 : 3
    if try await keepOpening(until: start + patience / stages) { return "reopening it" }
    let wasReset = (try? await slot.port.resetDevice()) == true
    if try await keepOpening(until: start + patience * 2 / stages) {
      return wasReset ? "a USB reset" : "reopening it"
    }
    guard let powerCycle = slot.spec.powerCycle else { return nil }
    var refusal: RigFault?
    do { try await powerCycle.output(timeout: Self.powerCycleTimeout) } catch let fault as RigFault {
      refusal = fault
    }
    if try await keepOpening(until: Loop.now + patience) { return "cutting its power" }
    if let refusal, let earlier = trouble {
      trouble = RigFault("\(earlier); and its power-cycle failed: \(refusal)")
    }
    return nil
  }

  func close() async {
    (isStale, isHearingSettled) = (false, false)
    facts = device.hardware
    await controller.take()?.close()
  }

  private func keepOpening(until deadline: Instant) async throws -> Bool {
    while try await !open(tries: 2) {
      guard Loop.now + Self.pause < deadline else { return false }
      try await Loop.sleep(for: Self.pause)
    }
    return true
  }
}
