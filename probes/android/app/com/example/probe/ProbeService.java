package com.example.probe;

import android.app.Service;
import android.content.Intent;
import android.os.IBinder;

/** Does no work. While it is in the foreground, Android neither ends the app nor slows its scan. */
public final class ProbeService extends Service {
  @Override
  public int onStartCommand(Intent intent, int flags, int startId) {
    if (Probe.start(this) == null) {
      stopSelf();
      return START_NOT_STICKY;
    }
    startForeground(
        1,
        NewerApi.notificationIn("Probe", this)
            .setSmallIcon(android.R.drawable.stat_sys_data_bluetooth)
            .setContentTitle("The probe is scanning")
            .build());
    return START_STICKY;
  }

  @Override
  public IBinder onBind(Intent intent) {
    return null;
  }
}
