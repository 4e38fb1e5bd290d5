package com.example.probe;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;

/**
 * The iBeacon and the overflow area of an advertisement and its scan response. It reads the raw
 * bytes, since Android keeps one of Apple's fields or joins them, depending on its version.
 */
final class AppleData {
  private static final String BEACON = "ff4c000215";
  private static final String OVERFLOW = "ff4c0001";

  /** Null if it is no iBeacon. */
  UUID region;

  int minor;
  private byte[] overflow = new byte[16];

  AppleData(byte[] record) {
    int at = 0;
    while (at < record.length) {
      int end = at + 1 + (record[at] & 0xFF);
      if (end > record.length) {
        return;
      }
      byte[] field = Arrays.copyOfRange(record, at + 1, end);
      if (field.length >= 26 && Bytes.hex(Arrays.copyOf(field, 5)).equals(BEACON)) {
        ByteBuffer beacon = ByteBuffer.wrap(field);
        region = new UUID(beacon.getLong(5), beacon.getLong(13));
        minor = beacon.getChar(23);
      } else if (field.length >= 20 && Bytes.hex(Arrays.copyOf(field, 4)).equals(OVERFLOW)) {
        overflow = Arrays.copyOfRange(field, 4, 20);
      }
      at = end;
    }
  }

  /**
   * Whether it may be an iPhone that advertises this service from the background. That sets one bit
   * of 128, chosen by a CRC of the UUID, so only the token can tell for sure.
   */
  boolean hints(UUID service) {
    ByteBuffer bytes = ByteBuffer.allocate(16);
    bytes.putLong(service.getMostSignificantBits()).putLong(service.getLeastSignificantBits());
    int crc = 0;
    for (byte each : bytes.array()) {
      crc ^= each & 0xFF;
      for (int i = 0; i < 8; i++) {
        crc = (crc << 1 & 0xFF) ^ (crc >= 0x80 ? 0x09 : 0);
      }
    }
    int bit = crc & 0x7F;
    return (overflow[bit / 8] >> bit % 8 & 1) == 1;
  }
}
