package com.example.probe;

import android.bluetooth.BluetoothDevice;
import android.bluetooth.BluetoothGatt;
import android.bluetooth.BluetoothGattCallback;
import android.bluetooth.BluetoothGattCharacteristic;
import android.bluetooth.BluetoothGattDescriptor;
import android.bluetooth.BluetoothGattService;
import android.bluetooth.BluetoothProfile;
import android.content.Context;
import java.util.EnumMap;
import java.util.Map;
import java.util.UUID;

/** The GATT client for one peer. It moves Android's answers to the main thread, for Contacts. */
final class Link extends BluetoothGattCallback {
  static final UUID SUBSCRIPTION = UUID.fromString("00002902-0000-1000-8000-00805F9B34FB");

  private enum Answer {
    CONNECTED,
    DISCONNECTED,
    FOUND,
    VALUE,
    SUBSCRIBED,
    WRITTEN,
    ROOM,
    RSSI
  }

  /** From when it may be opened. */
  double due = Double.POSITIVE_INFINITY;

  private final Context context;
  private final BluetoothDevice device;
  private final Settings settings;
  private final Contacts contacts;
  private final Map<Job, BluetoothGattCharacteristic> characteristics = new EnumMap<>(Job.class);
  private BluetoothGatt gatt;
  /** Android takes one write at a time, even without response. */
  private boolean isWriting;

  Link(Context context, BluetoothDevice device, Settings settings, Contacts contacts) {
    this.context = context;
    this.device = device;
    this.settings = settings;
    this.contacts = contacts;
  }

  void openIfDue() {
    if (gatt == null && Probe.now() >= due) {
      gatt = device.connectGatt(context, false, this, BluetoothDevice.TRANSPORT_LE);
    }
  }

  /** Android has room for about 30 clients, and each stays until it is closed. */
  void close() {
    if (gatt != null) {
      gatt.disconnect();
      gatt.close();
    }
    gatt = null;
    due = Double.POSITIVE_INFINITY;
    isWriting = false;
    characteristics.clear();
  }

  void end() {
    post(gatt, Answer.DISCONNECTED, BluetoothGatt.GATT_SUCCESS, null, 0);
  }

  void discover() {
    expect(Answer.FOUND, gatt.discoverServices());
  }

  void read(Job job) {
    expect(Answer.VALUE, gatt.readCharacteristic(characteristics.get(job)));
  }

  /** The first call only tells Android. The peer hears of it from the descriptor. */
  void subscribe(Job job) {
    BluetoothGattDescriptor descriptor = characteristics.get(job).getDescriptor(SUBSCRIPTION);
    expect(
        Answer.SUBSCRIBED,
        descriptor != null
            && gatt.setCharacteristicNotification(characteristics.get(job), true)
            && descriptor.setValue(BluetoothGattDescriptor.ENABLE_NOTIFICATION_VALUE)
            && gatt.writeDescriptor(descriptor));
  }

  void write(Job job, byte[] value, boolean wantsResponse) {
    BluetoothGattCharacteristic characteristic = characteristics.get(job);
    characteristic.setWriteType(
        wantsResponse
            ? BluetoothGattCharacteristic.WRITE_TYPE_DEFAULT
            : BluetoothGattCharacteristic.WRITE_TYPE_NO_RESPONSE);
    characteristic.setValue(value);
    isWriting = true;
    expect(Answer.WRITTEN, gatt.writeCharacteristic(characteristic));
  }

  void awaitRoom() {
    if (!isWriting) {
      post(gatt, Answer.ROOM, BluetoothGatt.GATT_SUCCESS, null, 0);
    }
  }

  void readRssi() {
    gatt.readRemoteRssi();
  }

  @Override
  public void onConnectionStateChange(BluetoothGatt from, int status, int state) {
    boolean isUp =
        status == BluetoothGatt.GATT_SUCCESS && state == BluetoothProfile.STATE_CONNECTED;
    post(from, isUp ? Answer.CONNECTED : Answer.DISCONNECTED, BluetoothGatt.GATT_SUCCESS, null, 0);
  }

  @Override
  public void onServicesDiscovered(BluetoothGatt from, int status) {
    post(from, Answer.FOUND, status, null, 0);
  }

  @Override
  public void onCharacteristicRead(BluetoothGatt from, BluetoothGattCharacteristic of, int status) {
    post(from, Answer.VALUE, status, of.getValue(), 0);
  }

  /** The value is taken here, since the next notification overwrites it. */
  @Override
  public void onCharacteristicChanged(BluetoothGatt from, BluetoothGattCharacteristic of) {
    post(from, Answer.VALUE, BluetoothGatt.GATT_SUCCESS, of.getValue(), 0);
  }

  @Override
  public void onDescriptorWrite(BluetoothGatt from, BluetoothGattDescriptor of, int status) {
    post(from, Answer.SUBSCRIBED, status, null, 0);
  }

  @Override
  public void onCharacteristicWrite(
      BluetoothGatt from, BluetoothGattCharacteristic of, int status) {
    post(from, Answer.WRITTEN, status, null, 0);
  }

  @Override
  public void onReadRemoteRssi(BluetoothGatt from, int rssi, int status) {
    if (status == BluetoothGatt.GATT_SUCCESS) {
      post(from, Answer.RSSI, status, null, rssi);
    }
  }

  /** Android answers only the requests that it has taken. */
  private void expect(Answer answer, boolean isTaken) {
    if (!isTaken) {
      post(gatt, answer, BluetoothGatt.GATT_FAILURE, null, 0);
    }
  }

  private void post(BluetoothGatt from, Answer answer, int status, byte[] value, int rssi) {
    Probe.MAIN.post(
        new Runnable() {
          @Override
          public void run() {
            // An answer may outlive its link.
            if (from == null || from != gatt) {
              return;
            }
            if (status == BluetoothGatt.GATT_SUCCESS) {
              take(answer, value != null ? value : new byte[0], rssi);
            } else {
              contacts.failed(device.getAddress(), answer + " status=" + status);
            }
          }
        });
  }

  private void take(Answer answer, byte[] value, int rssi) {
    String peer = device.getAddress();
    switch (answer) {
      case CONNECTED:
        contacts.connected(peer, Probe.now());
        break;
      case DISCONNECTED:
        close();
        contacts.disconnected(peer, Probe.now());
        break;
      case FOUND:
        findCharacteristics();
        contacts.found(peer, characteristics.keySet(), Probe.now());
        break;
      case VALUE:
        contacts.value(peer, value, Probe.now());
        break;
      case WRITTEN:
        isWriting = false;
        contacts.written(peer);
        contacts.hasRoom(peer);
        break;
      case ROOM:
        contacts.hasRoom(peer);
        break;
      case RSSI:
        contacts.rssi(peer, rssi);
        break;
      default:
        break;
    }
  }

  private void findCharacteristics() {
    for (UUID uuid : settings.services) {
      BluetoothGattService service = gatt.getService(uuid);
      for (Map.Entry<Job, UUID> job : settings.characteristics.entrySet()) {
        if (service != null && service.getCharacteristic(job.getValue()) != null) {
          characteristics.put(job.getKey(), service.getCharacteristic(job.getValue()));
        }
      }
    }
  }
}
