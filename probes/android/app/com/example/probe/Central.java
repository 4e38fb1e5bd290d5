package com.example.probe;

import android.bluetooth.BluetoothDevice;
import android.content.Context;
import java.util.HashMap;
import java.util.Map;

/** Carries out what Contacts decides, with a Link for each peer. */
final class Central implements Radio {
  final Contacts contacts;
  private final Context context;
  private final Settings settings;
  private final Map<String, Link> links = new HashMap<>();

  Central(Context context, Settings settings) {
    this.context = context;
    this.settings = settings;
    contacts = new Contacts(settings, this);
  }

  void heard(BluetoothDevice device, int rssi, boolean isConnectable) {
    String peer = device.getAddress();
    if (settings.connects && isConnectable && !links.containsKey(peer)) {
      links.put(peer, new Link(context, device, settings, contacts));
    }
    contacts.discovered(peer, rssi, isConnectable, Probe.now());
    if (isConnectable && links.containsKey(peer)) {
      links.get(peer).openIfDue();
    }
  }

  void closeAll() {
    for (Link link : links.values()) {
      link.close();
    }
    contacts.radioWentOff();
  }

  @Override
  public void log(String line) {
    Probe.log(line);
  }

  /**
   * Android gives a connection up after 30 s, and its autoConnect is slow. So the first try is made
   * at once, and later ones when the scan next hears the peer.
   */
  @Override
  public void connect(String peer, int afterSeconds) {
    links.get(peer).due = Probe.now() + afterSeconds;
    links.get(peer).openIfDue();
  }

  @Override
  public void disconnect(String peer) {
    links.get(peer).end();
  }

  @Override
  public void forget(String peer) {
    links.remove(peer).close();
  }

  @Override
  public void discover(String peer) {
    links.get(peer).discover();
  }

  @Override
  public void read(String peer, Job job) {
    links.get(peer).read(job);
  }

  @Override
  public void subscribe(String peer, Job job) {
    links.get(peer).subscribe(job);
  }

  @Override
  public void write(String peer, Job job, byte[] value) {
    links.get(peer).write(job, value, true);
  }

  @Override
  public void writeWithoutResponse(String peer, Job job, byte[] value) {
    links.get(peer).write(job, value, false);
  }

  @Override
  public void awaitRoom(String peer) {
    links.get(peer).awaitRoom();
  }

  @Override
  public void readRssi(String peer) {
    links.get(peer).readRssi();
  }
}
