package com.example.probe;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Watches the region and ranges its beacons, as Core Location does on iOS. Each method gives the
 * lines to log. Times are Unix times in seconds.
 */
final class Beacons {
  private static final double EXIT_AFTER = 30;

  private final Settings settings;
  /** The minors that have been logged since the last tick. */
  private final Set<Integer> ranged = new LinkedHashSet<>();

  private boolean isInside;
  private double lastHeard;

  Beacons(Settings settings) {
    this.settings = settings;
  }

  List<String> heard(AppleData advert, double now) {
    List<String> lines = new ArrayList<>();
    // By the UUID alone, so that a new minor is neither an exit nor an entry.
    if (advert.region == null || !advert.region.equals(settings.region)) {
      return lines;
    }
    if (!isInside) {
      lines.add("didEnterRegion: " + name());
    }
    isInside = true;
    lastHeard = now;
    if (ranged.add(advert.minor)) {
      lines.add((isContact(advert.minor, now) ? "identified: " : "didRange: ") + advert.minor);
    }
    return lines;
  }

  /** Call it about once a second. */
  List<String> tick(double now) {
    List<String> lines = new ArrayList<>();
    ranged.clear();
    if (isInside && now - lastHeard >= EXIT_AFTER) {
      isInside = false;
      lines.add("didExitRegion: " + name());
    }
    return lines;
  }

  private String name() {
    return settings.region.toString().toUpperCase(Locale.ROOT);
  }

  /** The periods on either side count too, since two clocks never quite agree. */
  private boolean isContact(int minor, double now) {
    long period = (long) now / settings.rotationPeriod;
    for (long each = period - 1; each <= period + 1 && settings.contactKey.length > 0; each++) {
      if (minorIn(each) == minor) {
        return true;
      }
    }
    return false;
  }

  /** The first two bytes of HMAC-SHA256 over the period's number. */
  private int minorIn(long period) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(settings.contactKey, "HmacSHA256"));
      return ByteBuffer.wrap(mac.doFinal(ByteBuffer.allocate(8).putLong(period).array())).getChar();
    } catch (GeneralSecurityException error) {
      throw new IllegalStateException("every Java has HmacSHA256", error);
    }
  }
}
