package com.example.probe;

import android.app.Activity;
import android.content.Intent;
import android.os.Bundle;
import android.view.View;
import android.widget.Button;
import java.util.HashMap;
import java.util.Map;

/** Takes the settings from its extras, asks for permissions, and shows the one button. */
public final class MainActivity extends Activity implements View.OnClickListener {
  private Probe probe;

  @Override
  protected void onCreate(Bundle state) {
    super.onCreate(state);
    Button button = new Button(this);
    button.setText("Disconnect from the contact");
    button.setOnClickListener(this);
    setContentView(button);

    Map<String, String> launch = new HashMap<>();
    Bundle extras = getIntent().getExtras();
    if (extras != null) {
      for (String name : extras.keySet()) {
        launch.put(name, extras.getString(name));
      }
    }
    Probe.save(this, launch);
    String[] missing = Probe.missingPermissions(this);
    if (missing.length > 0) {
      requestPermissions(missing, 0);
    }
  }

  /** This also follows the dialog that asks for permissions. */
  @Override
  protected void onResume() {
    super.onResume();
    probe = Probe.start(this);
    if (probe != null && probe.settings.usesService) {
      startService(new Intent(this, ProbeService.class));
    }
  }

  @Override
  public void onClick(View button) {
    if (probe != null) {
      probe.central.contacts.userDisconnects();
    }
  }
}
