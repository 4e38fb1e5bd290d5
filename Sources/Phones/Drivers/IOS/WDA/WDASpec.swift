import Basics
import YAML

/// An iPhone's `wda` key: where its WebDriverAgent is.
struct WDASpec: Sendable {
  enum Place: Sendable {
    /// blerig starts and stops the runner that has this bundle id.
    case runner(String)
    /// Somebody else keeps it running. With no slash at its end.
    case url(String)
  }

  let place: Place
  /// For an element to appear, or a switch to move.
  private(set) var patience = TimeSpan.seconds(15)
  let names: ScreenNames<IOSScreenName>

  init?(_ field: Field, screen: Field?) {
    names = ScreenNames(screen)
    guard field.node.entries != nil else {
      guard let id = field.parsed(Self.runnerID) else { return nil }
      place = .runner(id)
      return
    }
    guard let table = field.table(["runner", "url", "wait"]) else { return nil }
    patience = table["wait"]?.positiveSpan() ?? patience
    guard (table["runner"] == nil) != (table["url"] == nil) else {
      field.fail("'wda' needs either 'runner' or 'url'")
      return nil
    }
    let runner = table["runner"]?.parsed(Self.runnerID).map(Place.runner)
    guard let found = runner ?? table["url"]?.parsed(Self.url).map(Place.url) else { return nil }
    place = found
  }

  private static func runnerID(_ text: String) throws -> String {
    guard text.contains("."), !text.hasPrefix("-"), text.isPlainIdentifier else {
      throw InputError(
        "\(text.quoted) is not a bundle id like com.example.WebDriverAgentRunner.xctrunner; for an address, write {url: URL}"
      )
    }
    return text
  }

  private static func url(_ text: String) throws -> String {
    let scheme = ["http://", "https://"].first { text.hasPrefix($0) }
    guard let scheme, let first = text.dropFirst(scheme.count).first, first != "/",
      text.utf8.allSatisfy({ (0x21...0x7E).contains($0) && !"?#".utf8.contains($0) })
    else { throw InputError("\(text.quoted) is not an address like http://127.0.0.1:8100") }
    return String(text.reversed().drop { $0 == "/" }.reversed())
  }
}

extension String {
  /// It can stand in a URL's path, or on a command line, as it is.
  var isPlainIdentifier: Bool {
    contains { $0 != "." } && allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "-._".contains($0)) }
  }
}

extension PhoneSpec {
  /// For a run's record of the phone. Nil if it has no `wda`.
  package var wdaUse: String? {
    wda.map { if case .runner = $0.place { "stopped after each use" } else { "left running" } }
  }

  mutating func readScreenKeys(_ table: Table) {
    if driver == .android { androidScreen = ScreenNames(table["screen"]) }
    guard driver == .ios else { return }
    guard let field = table["wda"] else {
      table["screen"]?.fail("an iPhone's 'screen' is used only with 'wda'")
      return
    }
    if isUntethered { field.fail("'wda' needs the cable, so it cannot go with 'untethered'") }
    wda = WDASpec(field, screen: table["screen"])
  }
}
