// swift-tools-version: 6.0
import PackageDescription

// The core builds anywhere. The rest needs Apple's frameworks, so on Linux it is blerig's own
// Package.swift that builds the adapter, against the modules in ../stand-ins.
let package = Package(
  name: "Probe",
  platforms: [.iOS(.v15), .macOS(.v13)],
  products: [.library(name: "Probe", targets: ["ProbeApp"])],
  targets: [
    .target(name: "ProbeCore"),
    .target(name: "ProbeAdapter", dependencies: ["ProbeCore"]),
    .target(name: "ProbeApp", dependencies: ["ProbeAdapter"]),
    .testTarget(name: "ProbeCoreTests", dependencies: ["ProbeCore"]),
  ],
  swiftLanguageModes: [.v5]
)
