# Turns every opt-in row on, as the simulated app can do all that they ask.
vars:
  can-stop-ranging: true
  has-foreground-only-build: true
  can-change-service: true
  logs-overflow-data: true
  hosted-characteristic: 85634E3A-D958-4932-B8B0-23D896E34096
  restores-peripheral: true
  wifi-command: ["true"]   # the simulator has no Wi-Fi, so this row observes only misses
  speaks-c19x: true
  speaks-berty: true
  backs-off: true
  can-disconnect: true
  stream-characteristic: 85634E3B-D958-4932-B8B0-23D896E34096
  command-characteristic: 85634E3C-D958-4932-B8B0-23D896E34096
  times-out-commands: true
  retries-commands: true
  report-characteristic: 85634E3D-D958-4932-B8B0-23D896E34096
