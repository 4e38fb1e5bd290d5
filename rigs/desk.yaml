# One dongle and one phone on a desk. 'blerig devices' shows the port and the serial number to put here.
# One dongle plays one role at a time, and there is no witness, so reports say that the air was not confirmed.
rig: desk
dongles:
  dongle: hci:1-2
phones:
  pixel: {driver: android, serial: R58X00AAAA0}
