import Glibc

/// Something that a user wrote or asked for is wrong. The message names the cause and the fix.
package struct InputError: Error, Equatable, CustomStringConvertible {
  package let description: String

  package init(_ description: String) { self.description = description }
}

/// The rig failed: a dongle, a log, a phone's control. It says nothing about the app, so it can
/// make a sample `invalid` and a cell `error`, but never `fail`.
package struct RigFault: Error, Equatable, CustomStringConvertible {
  /// What went wrong, such as "adb is not installed".
  package let problem: String
  /// What the user can do about it, where that is known. `blerig doctor` prints it on a line of its own.
  package let fix: String?

  package init(_ problem: String, fix: String? = nil) { (self.problem, self.fix) = (problem, fix) }

  package var description: String { fix.map { "\(problem); \($0)" } ?? problem }
}

/// A system call that failed.
package struct SystemError: Error, Equatable, CustomStringConvertible {
  /// What was being done, as in "open /dev/ttyACM0".
  package let action: String
  package let code: Int32

  package init(_ action: String, code: Int32 = errno) {
    self.action = action
    self.code = code
  }

  package var description: String { "cannot \(action): \(String(cString: strerror(code)))" }
}

/// Makes a system call, again if a signal interrupts it, and names it if it fails.
@discardableResult
@_specialize(where Result == Int32)
@_specialize(where Result == Int)
package func systemCall<Result: BinaryInteger>(
  _ action: @autoclosure () -> String, _ call: () -> Result
) throws(SystemError) -> Result {
  while true {
    let result = call()
    if result >= 0 { return result }
    let code = errno
    if code != EINTR { throw SystemError(action(), code: code) }
  }
}
