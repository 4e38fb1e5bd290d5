import Basics

extension Command {
  static let demo = Command(
    name: "demo", usage: "[--results DIR] [--seed N]",
    summary: "Run the whole matrix on the simulated rig, and write its HTML report",
    options: [.results, Option("seed", "N", help: "The seed (default: 1)")], examples: ["blerig demo"]
  ) { arguments in
    _ = try arguments.positionals([])
    let data = try Installation.dataFolder()
    let plans = ["ios-background", "rotation", "reconnect", "android"].map { "\(data)/testplans/\($0).yaml" }
    let results = "--results=\(arguments.resultsFolder)"
    let line =
      ["run"] + plans + [
        "--with=\(data)/testplans/examples/everything.yaml", "--rig=\(data)/rigs/simulated.yaml",
        "--unattended",
        "--seed=\(arguments.value("seed") ?? "1")", results,
      ]
    let (status, record) = try RunSession(CommandLineTool.parse(line).arguments).perform()
    if let record {
      _ = try CommandLineTool.run([
        "report", String(record.id), results, "--output=\(arguments.resultsFolder)/demo.html",
      ])
    }
    return status
  }
}
