import Basics
import Records

extension Timeline {
  /// A sign that the phone's Bluetooth works is believed for this long, where nothing better can be had.
  package static let radioSignLife = TimeSpan.minutes(30)

  /// Whether something came during the steps that a phone with its Bluetooth off could not have caused.
  package var showsRadioWorking: Bool {
    let during = events.lazy.filter { $0.at >= .zero }
    if during.contains(where: { meaning(of: $0)?.needsRadio == true || $0.osKind == .connected }) {
      return true
    }
    if answers.contains(where: { $0?.lane == .app && $0.flatMap { meaning(of: $0) } == nil }) { return true }
    let contacts = Contacts(self)
    return precautions?.policy == .required
      ? !contacts.addresses.isDisjoint(with: contacts.proofs.keys) : !contacts.events.isEmpty
  }

  /// Until when the samples need the phone's Bluetooth to have worked, or nil if they show that themselves. Its loss
  /// looks like silence, or like an app that drops a link.
  package var radioNeededUntil: TimeSpan? {
    zip(measurements, answers).flatMap { measurement, answer in
      [
        answer == nil || measurement.kind == .count ? measurement.deadline : nil,
        answer?.isDroppedByPeer == true ? answer?.at : nil,
      ].compactMap(\.self)
    }.max()
  }

  /// Those that connected while the phone's Bluetooth was off.
  package var peersWhileRadioWasOff: Set<String> {
    let states = events.filter { $0.enteredState != nil }
    let spans = states.indices.filter { states[$0].enteredState?.hasBluetooth == false }.map { index in
      (from: states[index].at, until: states.dropFirst(index + 1).first.map { $0.at - $0.bound } ?? .longest)
    }
    let links = events.filter { link in
      link.isConnection && spans.contains { $0.from < link.at && link.at < $0.until }
    }
    return Set(links.compactMap(\.peer))
  }

  /// Whether a step may have taken Bluetooth from the app on purpose.
  package var mayHaveStoppedRadio: Bool {
    encounter != nil
      || events.contains {
        [.airplane, .bluetoothOff, .rebooted, .noPermission].contains($0.enteredState)
          || [.exec, .ask].contains($0.stepKind)
      }
  }
}

extension Event {
  var isDroppedByPeer: Bool { disconnection.map { $0.endedBy != .role } == true }
}

extension EventMeaning {
  package var needsRadio: Bool {
    [.detected, .present, .identified, .connected, .value, .entered].contains(self)
  }
}
