import Basics
import Diagnostics
import Drivers
import EventLoop
import Glibc
import Operations

private enum Options {
  static let rig = Option(
    "rig", "RIG", help: "The file to write, which must be new (default: rigs/bench.yaml)")
}

extension Command {
  static let initialize = Command(
    name: "init", usage: "[--rig RIG]",
    summary: "Write a rig file for what is plugged in, and copy the plans here",
    options: [Options.rig],
    examples: ["blerig init", "blerig init --rig rigs/lab-2.yaml"]
  ) { arguments in
    let named = try arguments.positionals([], optional: arguments.has(Options.rig) ? 0 : 1).first
    let path = arguments[Options.rig] ?? named ?? "rigs/bench.yaml"
    let refusal = InputError("\(path.printable) exists, and is left as it is; name a new file with --rig")
    guard !Files.exists(path) else { throw refusal }
    let (dongles, phones) = try Loop.run(.real) { (await describeDongles(), await PhoneSurvey.attached()) }
    let draft = RigDraft(path: path, dongles: dongles, phones: phones)
    try Files.makeFolder(Files.folder(of: path))
    let action = "write \(path.printable)"
    let file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o666)
    guard file >= 0 else { throw errno == EEXIST ? refusal : SystemError(action, code: errno) as any Error }
    defer { close(file) }
    do {
      try Files.writeAll(Bytes(draft.text.utf8), to: file, action: action)
    } catch {
      unlink(path)
      throw error
    }
    let counts = "\(draft.chosen.count.counted("dongle")) and \(phones.count.counted("phone"))"
    let next = draft.chosen.isEmpty || phones.isEmpty ? "Fill in what is missing, then test" : "Test"
    Console.errors.say(
      "Wrote \(path.printable) with \(counts). \(next) it: blerig doctor --rig \(path.printable)")
    do {
      let copied = try Installation.copyPlans()
      if copied > 0 {
        Console.errors.say(
          "Copied \(copied.counted("file")): the plans in testplans/, and a simulated rig to try them on.")
      }
    } catch {
      Console.errors.say("warning: \(error)")
    }
    return .success
  }
}

private struct RigDraft {
  let path: String
  let dongles: [DongleDescription]
  let phones: [AttachedPhone]

  /// The others are written as comments.
  var chosen: [Int] {
    dongles.indices.filter { !dongles[$0].attached.isBuiltIn && !dongles[$0].attached.isGuess }
  }

  var text: String {
    let stem = path.split(separator: "/").last?.split(separator: ".").first ?? "bench"
    let witness = "witness: \(name(chosen.last ?? 0))"
    return """
      # What is on this bench. 'blerig doctor --rig FILE' tests it.
      rig: \(JSON.string(String(stem)).text)

      # Roles take dongles in this order. Each is named by its USB port, so keep it in its socket.
      # Where a hub can cut a port's power, the long form lets blerig revive a dongle that hangs:
      #   NAME:
      #     at: hci:1-2.3
      #     power-cycle: [uhubctl, -l, 1-2, -p, "3", -a, cycle]
      dongles:
      \(dongles.isEmpty ? "  # None was found. For example:\n  # dongle-1: hci:1-2.1" : dongleLines)

      # A witness plays no role. It confirms that the others are on the air, and hears strangers.
      \(chosen.count >= 3 ? witness : "# \(witness)")

      phones:
      \(phones.isEmpty ? phoneExamples : phones.map { "  \($0.rigLine)" }.joined(separator: "\n"))

      """
  }

  private func name(_ index: Int) -> String { "dongle-\(index + 1)" }

  private var dongleLines: String {
    dongles.enumerated().map { index, dongle in
      let facts = dongle.facts
      let notes = [
        facts["chip"], facts["version"].map { "Bluetooth \($0)" },
        facts["advertising-sets"].map { Int($0)?.counted("advertising set") ?? "\($0) advertising" },
        dongle.attached.isBuiltIn ? "this computer's own radio" : nil,
        dongle.attached.isGuess ? "only if it runs HCI firmware" : nil,
      ].compactMap(\.self).joined(separator: ", ")
      return "  \(chosen.contains(index) ? "" : "# ")\(name(index)): \(dongle.attached.address)"
        + (notes.isEmpty ? "" : "  # \(notes.printable)")
    }.joined(separator: "\n")
  }

  private var phoneExamples: String {
    """
      # None answered. For example:
      # pixel: {driver: android, serial: R58X00AAAA0}
      # iphone: {driver: ios, udid: 00008140-000A1B2C3D4E5F60}
    """
  }
}
