import Adverts
import Foundation

public enum SHA256 {}

public struct SymmetricKey {
  let bytes: [UInt8]

  public init(data: some ContiguousBytes) { bytes = data.withUnsafeBytes { [UInt8]($0) } }
}

public struct HashedAuthenticationCode<Hash>: Sequence {
  let bytes: [UInt8]

  public func makeIterator() -> [UInt8].Iterator { bytes.makeIterator() }
}

public enum HMAC<Hash> {}

extension HMAC<SHA256> {
  public static func authenticationCode(for data: some DataProtocol, using key: SymmetricKey)
    -> HashedAuthenticationCode<SHA256>
  {
    HashedAuthenticationCode(bytes: Crypto.hmacSHA256(key: key.bytes, [UInt8](data)))
  }
}
