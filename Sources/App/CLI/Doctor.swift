import Basics
import Drivers
import EventLoop
import FoundationEssentials
import Glibc
import HCI
import Host
import Rigs
import Transports

/// Something that is wrong with a rig, and what to do about it.
struct Diagnosis {
  enum Weight: String {
    /// Runs will fail, or mislead.
    case problem
    case warning
  }

  let weight: Weight
  let subject: String
  let trouble: String
  let fix: String

  init(_ weight: Weight, _ subject: String, _ trouble: String, fix: String) {
    (self.weight, self.subject, self.trouble, self.fix) = (weight, subject, trouble, fix)
  }

  /// From a dongle's failure. `context` goes in front of it, as in "the air test stopped: ".
  init(_ weight: Weight, _ subject: String, context: String = "", error: any Error) {
    let fault = error as? RigFault ?? RigFault("\(error)")
    self.init(
      weight, subject, context + fault.problem,
      fix: fault.fix ?? "replug it and look in dmesg; if that does not help, replace it")
  }

  var text: String { "\(weight.rawValue): \(subject): \(trouble)".printable + "\n  fix: \(fix.printable)\n" }
}

/// Examines a rig, or whatever is plugged in, and prints as it goes.
@Loop final class Doctor {
  private struct Patient {
    let name: String
    let port: any DonglePort
    /// Nil for a built-in one.
    let address: PortAddress?
  }

  private let rig: Rig?
  private var stations: [AirTest.Station] = []
  private var findings: [Diagnosis] = []

  init(_ rig: Rig?) { self.rig = rig }

  /// Whether the rig is fit for a run.
  func examine(app: String?) async throws -> Bool {
    if rig?.isSimulated == true {
      try print("SIMULATED: what is built in says nothing about real hardware.\n\n")
    }
    let bench = try rig.map { try WiredRig($0, seed: 1, folder: nil, person: nil) }
    defer { bench?.close() }
    let outcome = await Result(running: {
      try await self.open(bench.map(self.patients) ?? self.pluggedIn())
      try await self.testAir()
    })
    for station in stations { await station.controller.close() }
    try outcome.get()
    await examinePhones(app: app)
    try Task.checkCancellation()
    let problems = findings.count { $0.weight == .problem }
    try print("\n" + findings.map(\.text).joined() + (findings.isEmpty ? "" : "\n"))
    try print("\(problems.counted("problem")), \((findings.count - problems).counted("warning")).\n")
    return problems == 0
  }

  private func patients(on bench: WiredRig) -> [Patient] {
    bench.slots.map { slot in
      let address: PortAddress? = if case .port(let address) = slot.spec.place { address } else { nil }
      return Patient(name: slot.spec.name.printable, port: slot.port, address: address)
    }
  }

  /// Nobody has asked for these by name, so the computer's own radio and unknown boards are left alone.
  private func pluggedIn() throws -> [Patient] {
    let all = Sysfs().dongles
    for dongle in all where dongle.isBuiltIn || dongle.isGuess {
      try print("\(dongle.address) is tested only when a rig file names it.\n")
    }
    return all.filter { !$0.isBuiltIn && !$0.isGuess }.map {
      Patient(name: "\($0.address)", port: makePort($0.address), address: $0.address)
    }
  }

  private func open(_ patients: [Patient]) async throws {
    guard !patients.isEmpty else {
      let fix = "plug one in; in a container, share /dev/bus/usb and the host's network"
      return findings.append(Diagnosis(.problem, "dongles", "none was found", fix: fix))
    }
    var rows: [[String]] = []
    for patient in patients {
      if let address = patient.address { examineHost(for: patient.name, at: address) }
      rows.append([patient.name, try await open(patient) ?? "cannot be opened"])
    }
    try print("Dongles\n" + aligned(rows, indent: "  "))
  }

  /// Gives its details. Some clones answer only every second time, which a run survives.
  private func open(_ patient: Patient) async throws -> String? {
    var failure: (any Error)?
    for _ in 0..<2 {
      do {
        let controller = try await Controller.open(patient.port.open())
        stations.append(AirTest.Station(name: patient.name, controller: controller))
        let facts = patient.port.facts
        findings += controller.concerns(usbID: facts["usb-id"]).map {
          Diagnosis(.problem, patient.name, error: $0)
        }
        if let failure {
          findings.append(
            Diagnosis(.warning, patient.name, context: "it opened only at the second try: ", error: failure))
        }
        return [facts.text, controller.facts.text].filter { !$0.isEmpty }.joined(separator: ", ").printable
      } catch {
        try Task.checkCancellation()
        failure = error
      }
    }
    if let failure { findings.append(Diagnosis(.problem, patient.name, error: failure)) }
    return nil
  }

  /// What does not keep a dongle from opening, and would still spoil a night.
  private func examineHost(for name: String, at address: PortAddress) {
    guard let dongle = Sysfs().dongle(at: address) else { return }
    if dongle.state == .up {
      let holder = Self.runsBluetoothd ? "bluetoothd holds" : "the system's Bluetooth has"
      findings.append(
        Diagnosis(
          .warning, name, "\(holder) it between runs and after each replug, and may connect to the phones",
          fix: "set AutoEnable=false in /etc/bluetooth/main.conf and power it off, or run: "
            + "sudo systemctl mask --now bluetooth"))
    }
    if case .hci = address, let usb = dongle.usb, access(usb.node, W_OK) != 0 {
      let trouble = "no permission for \(usb.node), so a run cannot reset it when it hangs"
      findings.append(Diagnosis(.warning, name, trouble, fix: Advice.udevRule(for: usb)))
    }
  }

  private static var runsBluetoothd: Bool {
    ((try? FileManager.default.contentsOfDirectory(atPath: "/proc")) ?? []).contains {
      Int($0) != nil && (try? Files.read("/proc/\($0)/comm", limit: 64)) == Bytes("bluetoothd\n".utf8)
    }
  }

  private func testAir() async throws {
    guard stations.count > 1 else {
      guard let only = stations.first else { return }
      let trouble = "nothing has confirmed that it reaches the air"
      return findings.append(
        Diagnosis(.warning, only.name, trouble, fix: "add a second dongle, to serve as the witness"))
    }
    do {
      let test = try await AirTest(stations)
      try print("\nAir: median RSSI, and the delay to the first report\n" + test.table)
      findings += test.findings
    } catch let fault as RigFault {
      let name = stations.first { $0.controller.fault != nil }?.name ?? "dongles"
      findings.append(Diagnosis(.problem, name, context: "the air test stopped: ", error: fault))
    }
  }

  private func examinePhones(app: String?) async {
    let specs: [PhoneSpec?] = rig?.phones.filter { $0.simulated == nil }.map(\.spec) ?? [nil]
    for spec in specs {
      findings += await PhoneSurvey.findings(for: spec, app: app).map {
        Diagnosis(spec == nil ? .warning : .problem, spec?.name ?? "phones", $0.problem, fix: $0.fix)
      }
    }
  }

  private func print(_ text: String) throws { try Console.output.write(text) }
}
