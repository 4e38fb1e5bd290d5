package com.example.probe;

import android.bluetooth.le.ScanResult;
import android.content.BroadcastReceiver;
import android.content.Context;
import android.content.Intent;
import java.util.List;

/** Gets the results of a scan with a PendingIntent. Android relaunches the app for them. */
public final class ScanReceiver extends BroadcastReceiver {
  @Override
  public void onReceive(Context context, Intent intent) {
    Probe probe = Probe.start(context);
    if (probe == null) {
      return;
    }
    List<ScanResult> results = intent.getParcelableArrayListExtra(NewerApi.EXTRA_LIST_SCAN_RESULT);
    if (results == null) {
      probe.scanner.onScanFailed(intent.getIntExtra(NewerApi.EXTRA_ERROR_CODE, 0));
    } else {
      probe.scanner.onBatchScanResults(results);
    }
  }
}
