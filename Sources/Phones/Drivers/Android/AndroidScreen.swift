import Basics
import CExpat

/// What is on an Android phone's screen, from the XML that `uiautomator dump` writes.
struct AndroidScreen: Equatable {
  struct View: Equatable {
    /// Such as `android:id/button1`. Empty for many views.
    let id: String
    let text: String
    let x: Int, y: Int
  }

  private(set) var views: [View] = []

  private final class Collector { var views: [View] = [] }

  /// Nil unless the text is a whole XML document.
  init?(xml: String) {
    let collector = Collector()
    guard xml.utf8.count < 8 << 20, let parser = XML_ParserCreate("UTF-8") else { return nil }
    defer { XML_ParserFree(parser) }
    XML_SetUserData(parser, Unmanaged.passUnretained(collector).toOpaque())
    XML_SetStartElementHandler(parser) { collector, _, attributes in
      guard let collector, var pair = attributes else { return }
      var values: [String: String] = [:]
      while let name = pair[0], let value = pair[1] {
        values[String(cString: name)] = String(cString: value)
        pair += 2
      }
      if let view = View(values) {
        Unmanaged<Collector>.fromOpaque(collector).takeUnretainedValue().views.append(view)
      }
    }
    guard XML_Parse(parser, xml, Int32(xml.utf8.count), 1) == XML_STATUS_OK else { return nil }
    views = collector.views
  }

  /// The view with the best of these names. A name is a whole id, the part of one after its slash, or a text.
  func view(_ names: [String]) -> View? {
    for name in names {
      let found = views.first { $0.id == name || $0.id.hasSuffix(":id/\(name)") || $0.text == name }
      if let found { return found }
    }
    return nil
  }
}

extension AndroidScreen.View {
  /// `bounds` is `[left,top][right,bottom]`.
  fileprivate init?(_ attributes: [String: String]) {
    let edges = (attributes["bounds"] ?? "").split { "[],".contains($0) }.compactMap {
      Int32($0).map(Int.init)
    }
    guard edges.count == 4, edges[0] < edges[2], edges[1] < edges[3] else { return nil }
    self.init(
      id: attributes["resource-id"] ?? "", text: attributes["text"] ?? "", x: (edges[0] + edges[2]) / 2,
      y: (edges[1] + edges[3]) / 2)
  }
}

/// What is looked for in Android's dialogs. The ids are those of AOSP's PermissionController and Settings.
enum AndroidScreenName: String, ScreenName {
  case allowButtons = "allow-buttons"
  case denyButtons = "deny-buttons"
  /// Where Android shows no dialog until this notification is tapped.
  case pairingNotification = "pairing-notification"
  /// A view that only the pairing dialog has.
  case pairingDialog = "pairing-dialog"
  case pairingNumber = "pairing-number"
  case passkeyField = "passkey-field"
  case pairButtons = "pair-buttons"

  var standard: [String] {
    switch self {
    case .allowButtons:
      [
        "permission_allow_always_button", "permission_allow_foreground_only_button",
        "permission_allow_button",
      ]
    case .denyButtons: ["permission_deny_button", "permission_deny_and_dont_ask_again_button"]
    case .pairingNotification: ["Pair & connect", "Pairing request"]
    case .pairingDialog:
      ["pairing_subhead", "pin_values_hint", "phonebook_sharing_message_confirm_pin", "Pair", "PAIR"]
    case .pairingNumber: ["pairing_subhead"]
    case .passkeyField: ["com.android.settings:id/text"]
    case .pairButtons: ["android:id/button1"]
    }
  }
}
