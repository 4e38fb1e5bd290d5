import Basics
import EventLoop
import PhoneLogs

package struct AttachedPhone: Sendable {
  /// A name for it in a rig file, such as `pixel-8`.
  package var name: String
  /// Its driver, identifier and details, or its `problem`.
  package var facts: Facts
  /// Its entry under `phones:`, without indentation.
  package var rigLine: String
}

/// Finds phones and what is wrong with them. Changes nothing on any.
@Loop package enum PhoneSurvey {
  private struct Sighting: Sendable {
    var platform: Platform
    var identifier: String
    var details: PhoneDetails?
    var finding: Finding?
  }

  package static func attached() async -> [AttachedPhone] {
    var taken: Set<String> = []
    return await sightings().map { phone in
      let words = (phone.details?.model ?? phone.platform.rawValue).lowercased()
        .split { !$0.isASCII || !($0.isLetter || $0.isNumber) }
      let stem = words.isEmpty ? "phone" : words.joined(separator: "-")
      var name = stem
      for number in 2... {
        if taken.insert(name).inserted { break }
        name = "\(stem)-\(number)"
      }
      let key = phone.platform == .ios ? "udid" : "serial"
      var facts: Facts = ["driver": phone.platform.rawValue, key: phone.identifier]
      for fact in phone.details?.facts ?? [:] where fact.name != "platform" { facts[fact.name] = fact.value }
      facts["problem"] = phone.finding?.problem
      let line =
        "\(name): {driver: \(phone.platform.rawValue), \(key): \(JSON.string(phone.identifier).text)}"
      return AttachedPhone(name: name, facts: facts, rigLine: line)
    }
  }

  /// With no phone named: the problems of those attached, or if there are none, the missing tools.
  package static func findings(for spec: PhoneSpec?, app: String?) async -> [Finding] {
    guard let spec else {
      let phones = await sightings()
      guard phones.isEmpty else { return phones.compactMap(\.finding) }
      return (isInstalled("adb") ? [] : [ADB.missing]) + (IOSTools.isAvailable ? [] : [IOSTools.missing])
    }
    var findings = missingPrograms(of: spec)
    do {
      findings += try await driverFindings(spec, app: app, hasPrograms: findings.isEmpty)
    } catch {
      findings.append(("\(spec.name): \(error)", "run that command yourself to see more"))
    }
    return findings
  }

  private static func driverFindings(_ spec: PhoneSpec, app: String?, hasPrograms: Bool) async throws
    -> [Finding]
  {
    switch spec.makeDriver() {
    case let driver as IOSDriver: return try await driver.obstacle(app: app).map { [$0] } ?? []
    case let driver as AndroidDriver:
      if let finding = try await driver.obstacle(app: app) { return [finding] }
      guard let serial = spec.identifier, try await ADB(serial: serial).isBluetoothOn() == false else {
        return []
      }
      return [("Bluetooth is off on \(spec.name)", "turn it on")]
    case let driver? where hasPrograms:
      _ = try await driver.readClock()
      return []
    default: return []
    }
  }

  private static func missingPrograms(of spec: PhoneSpec) -> [Finding] {
    let single = [spec.log, spec.clock, spec.restart, spec.parking?.park, spec.parking?.unpark]
    let programs = (single + PhoneState.allCases.flatMap { [spec.states[$0], spec.leave[$0]] }).compactMap {
      $0
    }
    let missing = programs.compactMap(\.arguments.first).filter { !isInstalled($0, in: spec.folder) }
    return Set(missing).sorted().map {
      (
        "\(spec.name)'s command \($0.quoted) cannot be run",
        "check its path from the rig file, and its permissions"
      )
    }
  }

  private static func sightings() async -> [Sighting] {
    await Loop.all(Platform.allCases) { $0 == .ios ? try await iPhones() : try await androids() }
      .flatMap { (try? $0.get()) ?? [] }
  }

  private static func androids() async throws -> [Sighting] {
    var phones: [Sighting] = []
    for (serial, state) in try await ADB.devices() {
      var phone = Sighting(
        platform: .android, identifier: serial, finding: ADB.finding(serial: serial, state: state))
      if phone.finding == nil {
        do { phone.details = try await ADB(serial: serial).details(app: nil) } catch {
          phone.finding = ("\(error)", "plug it in again")
        }
      }
      phones.append(phone)
    }
    return phones
  }

  private static func iPhones() async throws -> [Sighting] {
    var phones: [Sighting] = []
    for udid in try await IOSTools.udids() {
      var phone = Sighting(platform: .ios, identifier: udid)
      let tools = IOSTools(udid: udid)
      do { phone.details = try await tools.details() } catch { phone.finding = tools.silence(error) }
      phones.append(phone)
    }
    return phones
  }
}
