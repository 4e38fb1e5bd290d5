package enum AppLines: Equatable, Sendable {
  case all
  /// iOS names the process on each line.
  case process(String)
  /// logcat gives only a pid. These are the package's now; `am_proc_start` lines announce later ones.
  /// Another user's copy of the package, as in a work profile, is not the app.
  case package(String, pids: [Int], user: Int = 0)
}
