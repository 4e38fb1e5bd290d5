# All that it takes to point the four plans at an app. Copy it, change it, and run:
#   blerig run testplans/{ios-background,rotation,reconnect,android}.yaml --with my-app.yaml --rig RIG --tag quick
# ../shared/app.yaml and ../shared/limits.yaml list everything that can be set here.
vars:
  service: 9C41F0B7-3E52-4A8D-8D16-7B20C5E9A4F3
  has-next-service: false      # it scans for only that
  watches-region: false        # and for no iBeacon
  token-characteristic: 9C41F0B8-3E52-4A8D-8D16-7B20C5E9A4F3
  backs-off: true              # an opt-in
  connect-limit: 3s            # stricter than the plans' own
app:
  id: com.example.tagfinder
  events:                      # only those that it words differently
    detected: 'didDiscover: (?<id>\S+) rssi=(?<rssi>-?\d+)'
