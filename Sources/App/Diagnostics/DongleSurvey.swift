import Basics
import EventLoop
import Host
import Lab
import Operations
import Rigs
import Transports

/// A dongle that is plugged in, and what is known of it.
package struct DongleDescription: Sendable {
  package let attached: AttachedDongle
  package let facts: Facts
}

/// Opens only those that nothing is using.
@Loop package func describeDongles() async -> [DongleDescription] {
  await Loop.all(Sysfs().dongles) { DongleDescription(attached: $0, facts: await describe($0)) }
    .compactMap { try? $0.get() }
}

@Loop private func describe(_ dongle: AttachedDongle) async -> Facts {
  var facts: Facts = [
    "at": "\(dongle.address)", "usb-id": dongle.usb?.id, "chip": dongle.usb?.chip,
    "driver": dongle.usb?.driver,
    "adapter": dongle.adapter?.description,
  ]
  var (version, sets): (Int?, Int?)
  switch dongle.state {
  case .held:
    facts["state"] = "in use by a program"
  case .up:
    facts["state"] = "up, for the system"
    (version, sets) = await dongle.askWhileUp()
  case .down where dongle.isGuess:
    facts["state"] = "a serial port; not tried"
  case .down:
    do {
      let (capabilities, maker) = try await withDongle(at: .port(dongle.address)) {
        ($0.capabilities, $0.facts["manufacturer"])
      }
      (version, sets) = (capabilities.hciVersion, capabilities.advertisingSets)
      facts["chip"] = facts["chip"] ?? maker
      facts["state"] = "free"
    } catch is Busy {
      facts["state"] = "in use by a program"
    } catch {
      (facts["state"], facts["trouble"]) = ("cannot be opened", "\(error)")
    }
  }
  facts["version"] = version.map {
    $0 < 6 ? "before 4.0" : $0 < 9 ? "4.\($0 - 6)" : $0 < 14 ? "5.\($0 - 9)" : "6.\($0 - 14)"
  }
  facts["advertising-sets"] = sets.map { $0 == 0 ? "legacy" : "\($0)" }
  return facts
}
