import Basics
import Glibc
import PhoneLogs

/// An `.apk` or `.ipa` file that a run installs.
package struct AppPackage: Sendable {
  package let path: String
  package let platform: Platform

  /// Looks only at the name, since a nightly build may not be there yet.
  package init(path: String) throws(InputError) {
    let endings: [String: Platform] = [".apk": .android, ".ipa": .ios]
    guard let platform = endings[path.suffix(4).lowercased()] else {
      throw InputError("--install takes an .apk or an .ipa file, and \(path.quoted) is neither")
    }
    self.path = path
    self.platform = platform
  }

  package func checkFile() throws(InputError) {
    guard access(path, R_OK) == 0 else {
      throw InputError("cannot install \(path.quoted): \(String(cString: strerror(errno)))")
    }
    guard Files.size(of: Files.absolute(path)) > 0 else {
      throw InputError("cannot install \(path.quoted): it is empty")
    }
  }
}
