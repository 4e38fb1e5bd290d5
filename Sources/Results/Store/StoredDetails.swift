import Basics
import Records

// The `details` column of a run, a cell, a measure and a sample. Each holds a JSON object, or null if it
// would be empty. A member that is missing has its default, so a new member needs no migration.

extension RunRecord {
  var storedDetails: String? {
    text(of: [
      "emulated": isEmulated ? .bool(true) : .null
    ])
  }

  mutating func restore(details: JSON) {
    isEmulated = details["emulated"].bool == true
  }
}

extension CellRecord {
  var storedDetails: String? {
    text(of: [
      "reference-app": JSON(reference?.app),
      "reference-verdict": JSON(reference?.verdict.rawValue),
      "reference-reason": JSON(reference?.reason),
      "stage": JSON(diagnosis?.stage.rawValue),
      "diagnosis": JSON(diagnosis?.text),
      "app": JSON(app),
      "duration-ns": JSON(duration.map { Int($0.nanoseconds) }),
    ])
  }

  mutating func restore(details: JSON) {
    app = details["app"].string
    duration = details["duration-ns"].integer.map { TimeSpan(nanoseconds: Int64($0)) }
    reference = details["reference-verdict"].string.flatMap(Verdict.init).map {
      ReferenceResult(
        app: details["reference-app"].string ?? "", verdict: $0, reason: details["reference-reason"].string)
    }
    diagnosis = details["diagnosis"].string.map {
      CellDiagnosis(stage: details["stage"].string.flatMap(Stage.init) ?? .other, text: $0)
    }
  }
}

extension MeasureRecord {
  var storedDetails: String? {
    text(of: [
      "attribution": JSON(attribution),
      "drain-limit": JSON(rule?.drainLimit),
      "confirm": rule?.confirms == true ? .bool(true) : .null,
    ])
  }

  mutating func restore(details: JSON) {
    attribution = details["attribution"].string
    rule?.drainLimit = details["drain-limit"].number
    rule?.confirms = details["confirm"].bool == true
  }
}

extension Sample {
  var storedDetails: String? {
    text(of: [
      "drain": JSON(drain?.rate), "drain-bound": JSON(drain?.bound),
      "stage": JSON(stage?.rawValue), "attenuation": JSON(attenuation),
    ])
  }

  mutating func restore(details: JSON) {
    attenuation = details["attenuation"].number
    stage = details["stage"].string.flatMap(Stage.init)
    drain = details["drain"].number.map { Drain(rate: $0, bound: details["drain-bound"].number ?? 0) }
  }
}

private func text(of details: JSON) -> String? {
  let members = (details.members ?? []).filter { $0.value != .null }
  return members.isEmpty ? nil : JSON.object(members).text
}
