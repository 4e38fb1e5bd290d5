package com.example.probe;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.junit.Test;

public class ContactsTest {
  private final List<String> actions = new ArrayList<>();
  private final Radio radio =
      (Radio)
          Proxy.newProxyInstance(
              Radio.class.getClassLoader(), new Class<?>[] {Radio.class}, this::note);

  /** Plays probes/contacts.txt, which explains its format. */
  @Test
  public void decidesAsTheSharedScriptSays() throws IOException {
    Contacts contacts = null;
    int checked = 0;
    for (String line : Files.readAllLines(Path.of("probes/contacts.txt"))) {
      String[] sides = line.split(">", -1);
      String[] words = sides[0].split(" ");
      if (words[0].equals("launch")) {
        contacts = new Contacts(SettingsTest.of(Arrays.copyOfRange(words, 1, words.length)), radio);
      } else if (words[0].equals("ios-only")) {
        contacts = null;
      } else if (contacts != null && !line.isEmpty() && !line.startsWith("#")) {
        actions.clear();
        play(words, contacts);
        assertEquals(line, sides[1].trim(), String.join("; ", actions));
        checked++;
      }
    }
    assertTrue(checked > 50);
  }

  @Test
  public void forgetsTheOldestPeerThatHasNoLink() {
    Contacts contacts = new Contacts(SettingsTest.of("CONNECTS=true"), radio);
    for (int number = 0; number < 64; number++) {
      contacts.discovered("P" + number, -1, true, 0);
    }
    assertEquals(128, actions.size());
    contacts.connected("P0", 0);
    actions.clear();
    contacts.discovered("P64", -1, true, 0);
    assertEquals(List.of("forget P1", "connect P64 0"), actions.subList(1, actions.size()));
  }

  private static void play(String[] words, Contacts contacts) {
    double now = Double.parseDouble(words[0]);
    String peer = words.length > 2 ? words[2] : null;
    String detail = words.length > 3 ? words[3] : "";
    List<Job> jobs = new ArrayList<>(List.of(Job.values()));
    jobs.removeIf(job -> !List.of(words).contains(job.name().toLowerCase(Locale.ROOT)));
    switch (words[1]) {
      case "discovered":
        contacts.discovered(peer, Integer.parseInt(detail), words.length == 4, now);
        break;
      case "connected":
        contacts.connected(peer, now);
        break;
      case "disconnected":
        contacts.disconnected(peer, now);
        break;
      case "found":
        contacts.found(peer, jobs, now);
        break;
      case "value":
        contacts.value(peer, Bytes.parse(detail), now);
        break;
      case "written":
        contacts.written(peer);
        break;
      case "has-room":
        contacts.hasRoom(peer);
        break;
      case "rssi":
        contacts.rssi(peer, Integer.parseInt(detail));
        break;
      case "failed":
        contacts.failed(peer, detail);
        break;
      case "tick":
        contacts.tick(now);
        break;
      case "radio-on":
        contacts.radioCameOn();
        break;
      case "radio-off":
        contacts.radioWentOff();
        break;
      case "user-disconnects":
        contacts.userDisconnects();
        break;
      default:
        throw new AssertionError("unknown event " + words[1]);
    }
  }

  /** Writes a call to the radio in the script's words. */
  private Object note(Object proxy, Method method, Object[] arguments) {
    String name = method.getName().replace("writeWithoutResponse", "send");
    String action = name.replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
    for (Object each : arguments) {
      String word = each instanceof byte[] ? Bytes.hex((byte[]) each) : each.toString();
      action += " " + (each instanceof Job ? word.toLowerCase(Locale.ROOT) : word);
    }
    actions.add(name.equals("log") ? "\"" + arguments[0] + "\"" : action);
    return null;
  }
}
