import Basics
import FoundationEssentials

/// Gives `body` a path in the temporary folder, and removes what is there afterwards.
func withScratchFile<Value>(_ bytes: Bytes? = nil, _ body: (String) throws -> Value) throws -> Value {
  let path = FileManager.default.temporaryDirectory.appending(path: "capture-\(UUID())").path
  defer { try? FileManager.default.removeItem(atPath: path) }
  if let bytes { try Files.write(bytes, to: path) }
  return try body(path)
}

func hex(_ text: String) -> Bytes { (try? Bytes(hex: text)) ?? Bytes("bad hex in a test".utf8) }
