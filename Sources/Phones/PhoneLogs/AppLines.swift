package enum AppLines: Equatable, Sendable {
  case all
  /// iOS names the process on each line.
  case process(String)
  /// logcat gives only a pid. These are the package's now; `am_proc_start` lines announce later ones.
  case package(String, pids: [Int])
}
