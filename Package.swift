// swift-tools-version: 6.2
import PackageDescription

let strict: [SwiftSetting] = [.treatAllWarnings(as: .error)]

/// Each library and what it uses. docs/architecture.md gives each one's job.
let libraries: KeyValuePairs<String, [String]> = [
  "Basics": ["CSystem"],
  "EventLoop": ["Basics"],
  "Patterns": ["Basics", "CPCRE2"],
  "YAML": ["Basics", "CYAML"],
  "Adverts": ["Basics", "CCrypto"],
  "HCI": ["EventLoop", "Adverts"],
  "Transports": ["HCI", "CUSB", "CBluetooth"],
  "Captures": ["HCI", "Adverts", "CPcap"],
  "Host": ["HCI", "Adverts"],
  "Roles": ["Host", "Captures", "YAML"],
  "Phones": ["EventLoop", "Patterns", "YAML"],
  "Simulator": ["HCI", "Adverts", "Phones"],
  "Records": ["Basics"],
  "Judge": ["Records"],
  "Plans": ["Roles", "Phones", "Judge"],
  "Lab": ["EventLoop", "YAML"],
  "Rigs": ["Transports", "Captures", "Host", "Simulator", "Records", "Lab"],
  "Runner": ["Plans", "Rigs"],
  "Store": ["Records", "CSQLite"],
  "Reports": ["Records", "Judge"],
]

/// What a library's tests use besides the library.
let testHelpers: [String: [String]] = [
  "Simulator": ["Host"],
  "Host": ["Simulator"],
  "Roles": ["Simulator"],
]

func named(_ names: [String]) -> [Target.Dependency] { names.map { .target(name: $0) } }

var targets: [Target] = [.target(name: "CSystem")]
for name in ["CYAML", "CSQLite", "CPCRE2", "CCrypto", "CUSB", "CBluetooth", "CPcap"] {
  targets.append(.systemLibrary(name: name))
}
for (name, uses) in libraries {
  targets.append(.target(name: name, dependencies: named(uses), swiftSettings: strict))
  // The tests of Host and Transports cover it.
  if name == "HCI" { continue }
  let tested = named([name] + testHelpers[name, default: []])
  targets.append(.testTarget(name: "\(name)Tests", dependencies: tested, swiftSettings: strict))
}
targets.append(
  .executableTarget(name: "blerig", dependencies: named(libraries.map(\.key)), swiftSettings: strict))
targets.append(
  .testTarget(name: "FuzzTests", dependencies: named(["Plans", "Rigs"]), swiftSettings: strict))

let package = Package(
  name: "blerig",
  products: [.executable(name: "blerig", targets: ["blerig"])],
  targets: targets
)
