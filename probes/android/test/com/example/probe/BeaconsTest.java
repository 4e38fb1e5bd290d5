package com.example.probe;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import java.util.Arrays;
import java.util.Random;
import java.util.UUID;
import org.junit.Test;

public class BeaconsTest {
  private static final String REGION = "39AC7C57-2CF2-4B58-B555-758F21079AE8";
  /** An iPhone was captured with bit 83 for this one. */
  private static final UUID SERVICE = UUID.fromString("2F234454-CF6D-4A0F-ADF2-F4911BA9FFA6");

  private static final String OVERFLOW = "14ff4c000100000000000000000000080000000000";

  private final Beacons beacons =
      new Beacons(
          SettingsTest.of(
              "WATCHES_REGION=true", "REGION=" + REGION, "CONTACT_KEY=0102",
              "ROTATION_PERIOD=2min"));

  private static String beacon(String region, int minor) {
    return "0201061aff4c000215" + region.replace("-", "") + String.format("0001%04xc5", minor);
  }

  private String hear(String region, int minor, double now) {
    return beacons.heard(new AppleData(Bytes.parse(beacon(region, minor))), now).toString();
  }

  /** The minors of periods 8 to 12 come from Python's hmac. */
  @Test
  public void knowsTheContactInItsPeriodAndTheTwoBesideIt() {
    double now = 10 * 120 + 119;
    assertEquals("[didEnterRegion: " + REGION + ", didRange: 30420]", hear(REGION, 30420, now));
    for (int minor : new int[] {27542, 7247, 34914}) {
      assertEquals("[identified: " + minor + "]", hear(REGION, minor, now));
    }
    assertEquals("[didRange: 18039]", hear(REGION, 18039, now));
  }

  @Test
  public void rangesEachSecondAndLeavesAfterSilence() {
    assertEquals("[]", hear(SERVICE.toString(), 7, 0));
    hear(REGION, 7, 0);
    assertEquals("[]", hear(REGION, 7, 0.5));
    assertEquals("[]", beacons.tick(1).toString());
    assertEquals("[didRange: 7]", hear(REGION, 7, 2));
    assertEquals("[]", beacons.tick(31).toString());
    assertEquals("[didExitRegion: " + REGION + "]", beacons.tick(32).toString());
    assertEquals("[]", beacons.tick(33).toString());
    assertTrue(hear(REGION, 7, 34).startsWith("[didEnterRegion"));
  }

  @Test
  public void findsAnOverflowAreaInEitherLayout() {
    String nearby = "02011a020a0c0aff4c001005091c0b8533";
    for (String before : new String[] {"02011a", nearby, nearby + "0000"}) {
      AppleData advert = new AppleData(Bytes.parse(before + OVERFLOW + "0000"));
      assertTrue(advert.hints(SERVICE));
      assertFalse(advert.hints(UUID.fromString("B82AB3FC-1595-4F6A-80F0-FE094CC218F9")));
      assertNull(advert.region);
    }
    assertFalse(new AppleData(Bytes.parse(nearby)).hints(SERVICE));
  }

  @Test
  public void damagedAdvertsGiveNothingThatWasCutOff() {
    byte[] whole = Bytes.parse(beacon(REGION, 7) + OVERFLOW);
    Random random = new Random(1);
    for (int round = 0; round < 20_000; round++) {
      byte[] damaged = Arrays.copyOf(whole, random.nextInt(whole.length) + 1);
      damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
      AppleData advert = new AppleData(damaged);
      assertTrue(advert.region == null || damaged.length >= 30);
      assertTrue(!advert.hints(SERVICE) || damaged.length >= 24);
    }
  }
}
