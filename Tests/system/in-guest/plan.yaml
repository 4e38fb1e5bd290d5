plan: guest
vars:
  service: D52E695F-F7F4-44AD-8FF7-FCFE2BDA0161
app:
  id: org.bluez
  events:
    found: '^found (?<address>\S+)'
    read: '^read 01 02 03 04 05 06 07 08 09 0a$'
    holding: ^holding
roles:
  contact:
    advertise: {service: $service, name: Tag, interval: 100ms}
    gatt:
      - service: $service
        characteristics:
          - {name: token, uuid: 85634E39-D958-4932-B8B0-23D896E34096, properties: [read], value: 0102030405060708090a}
scenarios:
  meet:
    steps:
      - start: contact
      - measure: {name: detect, until: app.found, match: {address: $contact.address}, timeout: 60s}
      - await: {until: app.holding, timeout: 60s}
      # The first attempt waits here while the test does something to the dongle.
      - exec: [sh, -c, 'touch /run/reached; until [ -e /run/released ]; do sleep 0.1; done']
      - disconnect: contact
      - measure: {name: reconnect, until: contact.connected, timeout: 60s}
      - measure: {name: read, until: app.read, timeout: 60s}
      - await: {until: app.holding, timeout: 60s}
    expect:
      detect: {within: 60s}
      reconnect: {within: 60s}
      read: {within: 60s}
