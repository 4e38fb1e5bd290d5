import Basics
import Drivers
import EventLoop
import Host
import Lab
import Rigs
import Transports

extension Command {
  static let devices = Command(
    name: "devices", usage: "[--format text|json]",
    summary: "List the dongles and phones that are plugged in",
    options: [.textOrJSON], examples: ["blerig devices", "blerig devices --format json"]
  ) { arguments in
    _ = try arguments.positionals([])
    let wantsJSON = try arguments.wantsJSON()
    let (dongles, phones) = try Loop.run(.real) { (await describeDongles(), await PhoneSurvey.attached()) }
    if wantsJSON {
      let phoneList = phones.map { ["name": .string($0.name), "facts": JSON($0.facts)] as JSON }
      let json: JSON = ["dongles": .array(dongles.map { JSON($0.facts) }), "phones": .array(phoneList)]
      try Console.output.write(json.text(brokenTo: 2) + "\n")
      return .success
    }
    let columns = ["at", "usb-id", "chip", "version", "advertising-sets", "driver", "state"]
    let head = ["DONGLE", "USB ID", "CHIP", "VERSION", "SETS", "DRIVER", "STATE"]
    let rows = dongles.map { dongle in columns.map { dongle.facts[$0] ?? "-" } }
    var text = rows.isEmpty ? "No dongle is plugged in.\n" : aligned([head] + rows)
    for dongle in dongles {
      if let trouble = dongle.facts["trouble"] { text += "\(dongle.attached.address): \(trouble)\n" }
    }
    let phoneRows = phones.map { [$0.name.printable, $0.facts.text.printable] }
    text += "\n" + (phones.isEmpty ? "No phone answers.\n" : aligned([["PHONE", "DETAILS"]] + phoneRows))
    try Console.output.write(text)
    return .success
  }
}

struct DongleDescription: Sendable {
  let attached: AttachedDongle
  let facts: Facts
}

/// Opens only those that nothing is using.
@Loop func describeDongles() async -> [DongleDescription] {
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
