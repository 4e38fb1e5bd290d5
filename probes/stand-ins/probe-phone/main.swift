// The iOS probe as a Linux program, on an emulated controller. It prints the probe's log.
// Usage: probe-phone tcp:127.0.0.1:PORT
import Dispatch
import PhoneRadio
import ProbeAdapter

let probe = Probe()
PhoneRadio.start(at: CommandLine.arguments.dropFirst().first ?? "")
dispatchMain()
