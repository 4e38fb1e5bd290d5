/// Ready-made `app.events`, for the log lines of well-known libraries.
package enum EventPresets {
  package static let names = all.map(\.key)

  package static func patterns(named name: String) -> [(name: String, pattern: String)]? {
    all.first { $0.key == name }?.value.map { ($0.key, $0.value) }
  }

  private static let beacon = #"id1: (?<uuid>\S+)(?: id2: (?<major>\S+))?(?: id3: (?<minor>\S+))?"#
  private static let gattState = #"on(?:Client)?ConnectionState\(\) - status="#
  private static let address = #"(?<address>[^\s,]+)"#

  private static let all: KeyValuePairs<String, KeyValuePairs<String, String>> = [
    "did-discover": [
      "detected": #"didDiscover: (?<id>\S+)(?: rssi=(?<rssi>-?\d+))?(?: appState=(?<appState>\w+))?"#
    ],
    "altbeacon": [
      "detected": "beacon detected : \(beacon)",
      "packet": #"Beacon packet detected for: \#(beacon).* with rssi (?<rssi>-?\d+)"#,
    ],
    "herald": [
      "detected": #"BLE,didDetect=(?<id>[^,\s]+)"#,
      "read": #"BLE,didRead=(?<payload>[^,]*),fromTarget=(?<id>[^,\s]+)"#,
      "measured": #"BLE,didMeasure=(?:RSSI:)?(?<rssi>[^,\[]*)[^,]*,fromTarget=(?<id>[^,\s]+)"#,
    ],
    "android-gatt": [
      "connecting": #"\bconnect\((?:void)?\) - device: \#(address)"#,
      // Before Android 15 the line does not say which way the state went.
      "connection-changed": #"\#(gattState)(?<status>\d+) .*device=\#(address)"#,
      "connected": #"\#(gattState)0 .*connected=true device=\#(address)"#,
      "disconnected": #"\#(gattState)(?<status>\d+) .*connected=false device=\#(address)"#,
      "services-discovered":
        #"onSearchComplete\((?:\) = (?:Device|address)=)?\#(address)(?: [Ss]tatus=0\b|, _, 0\))"#,
    ],
  ]
}
