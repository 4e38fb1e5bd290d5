package com.example.probe;

/** What Contacts asks of the system. No answer may come before the call has returned. */
interface Radio {
  void log(String line);

  /** The link comes up whenever the peer is next in range, or disconnected follows. */
  void connect(String peer, int afterSeconds);

  void disconnect(String peer);

  /** Gives up connecting, and frees what is held for the peer. */
  void forget(String peer);

  void discover(String peer);

  void read(String peer, Job job);

  void subscribe(String peer, Job job);

  void write(String peer, Job job, byte[] value);

  void writeWithoutResponse(String peer, Job job, byte[] value);

  /** Calls hasRoom as soon as another write would be taken. */
  void awaitRoom(String peer);

  void readRssi(String peer);
}
