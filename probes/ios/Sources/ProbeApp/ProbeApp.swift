import ProbeAdapter
import SwiftUI

@main
struct ProbeApp: App {
  private let probe = Probe()

  var body: some Scene {
    WindowGroup {
      List {
        Text("This app logs what it finds, for blerig to read.")
        Button("Disconnect from the contact") { probe.disconnect() }
        Button("Turn beacon ranging off") { probe.stopRanging() }
      }
    }
  }
}
