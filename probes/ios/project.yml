# For XcodeGen, on a Mac: run `xcodegen`, open Probe.xcodeproj, and choose your team.
name: Probe
options:
  deploymentTarget: {iOS: "15.0"}
settings:
  SWIFT_VERSION: "5"
targets:
  ProbeCore:
    type: library.static
    platform: iOS
    sources: [Sources/ProbeCore]
  ProbeAdapter:
    type: library.static
    platform: iOS
    sources: [Sources/ProbeAdapter]
    dependencies: [{target: ProbeCore}]
  Probe:
    type: application
    platform: iOS
    sources: [Sources/ProbeApp]
    dependencies: [{target: ProbeAdapter}, {target: ProbeCore}]
    settings:
      PRODUCT_BUNDLE_IDENTIFIER: com.example.probe   # change it to one that your team can sign
      INFOPLIST_FILE: Info.plist
      # Xcode adds the executable's name and the like, as xtool does.
      GENERATE_INFOPLIST_FILE: true
      MARKETING_VERSION: "1.0"
      CURRENT_PROJECT_VERSION: "1"
