# A rig for unattended nights: four dongles on a hub that can cut each port's power.
# Two play roles, the third is a third role or the spare, and the last confirms what is on the air.
rig: lab
dongles:
  left:
    at: hci:1-2.1
    power-cycle: [uhubctl, -l, 1-2, -p, "1", -a, cycle]
  right:
    at: hci:1-2.2
    power-cycle: [uhubctl, -l, 1-2, -p, "2", -a, cycle]
  spare:
    at: hci:1-2.3
    power-cycle: [uhubctl, -l, 1-2, -p, "3", -a, cycle]
  ear:
    at: hci:1-2.4
    power-cycle: [uhubctl, -l, 1-2, -p, "4", -a, cycle]
witness: ear
# After a power cut a dongle must be found again and given its firmware.
recovery: {dongle: 30s}
phones:
  iphone: {driver: ios, udid: 00008140-000A1B2C3D4E5F60}
  pixel: {driver: android, serial: R58X00AAAA0}
