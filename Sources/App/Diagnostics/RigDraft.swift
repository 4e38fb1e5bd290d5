import Basics
import Drivers
import EventLoop

/// The rig file that `blerig init` writes.
package struct RigDraft: Sendable {
  let path: String
  let dongles: [DongleDescription]
  package let phones: [AttachedPhone]
  /// The dongles that hear each other, by their places in `dongles`.
  var groups: [[Int]] = []

  @Loop package static func ofWhatIsPluggedIn(path: String) async -> RigDraft {
    var draft = RigDraft(path: path, dongles: await describeDongles(), phones: await PhoneSurvey.attached())
    let free = draft.chosen.filter { draft.dongles[$0].facts["state"] == "free" }
    guard free.count > 1, free == draft.chosen else { return draft }
    let test = try? await AirTest.of(free.map { .port(draft.dongles[$0].attached.address) })
    draft.groups = test?.groups.map { $0.map { free[$0] } } ?? []
    return draft
  }

  /// The others are written as comments.
  package var chosen: [Int] {
    dongles.indices.filter { !dongles[$0].attached.isBuiltIn && !dongles[$0].attached.isGuess }
  }

  package var text: String {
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
      \(chosen.count >= 3 && groups.count < 2 ? witness : "# \(witness)")

      phones:
      \(phones.isEmpty ? phoneExamples : phones.map { "  \($0.rigLine)" }.joined(separator: "\n"))
      \(bayProposal)
      """
  }

  /// As a comment, since nothing shows which phone lies in which box, and a dongle that is alone may be broken.
  private var bayProposal: String {
    guard groups.count > 1 else { return "" }
    let lines = groups.enumerated().map { index, group in
      let witness = group.count >= 3 ? " witness: \(name(group.last ?? 0))," : ""
      return
        "#   box-\(index + 1): {dongles: [\(group.map(name).joined(separator: ", "))],\(witness) phones: []}\n"
    }
    return """

      # These groups of dongles do not hear each other. If each is in a shield box, list its phones and remove
      # the '# ' signs, and the boxes run at the same time. If not, move the dongles closer together.
      # bays:
      \(lines.joined())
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
