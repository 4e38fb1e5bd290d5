# What an iPhone app detects, and shows to others, in each state. docs/reference/matrix.md says how to adapt it,
# and names the sources of the claims.
plan: ios-background
defaults:
  confirm: $confirm-misses
  stop-early: $stop-early
  share-trials: $share-trials
  put-off: $put-off
include: [shared/common.yaml]
roles:
  beacon:
    advertise: {ibeacon: {uuid: $region, major: $major, minor: 7}}
  decoy:
    advertise: {service: $decoy-service, connectable: $connectable-advertisers}
    rotate: {service: [$decoy-service, $service]}
  busy-iphone:            # other apps on it advertise too
    like: iphone-background
    advertise: {service: [180D, $service, 1812, FD6F], layout: $layout}
  pattern:
    advertise: {overflow-bits: a5a5a5a5a5a5a5a5a1a5a5a5a5a5a5a5}
  listener:
    scan: {service: $service}
  next-listener:
    scan: {service: $next-service}

scenarios:
  foreground-scan:
    title: A scan in the foreground
    claim: A scan finds a service at once (iOS BLE reference).
    tags: [quick, scan, gate]
    only: {platform: ios}
    trials: 5
    rest: $rest
    startup: $startup
    steps:
      - start: advertiser
      - measure: {name: detect, until: app.detected, timeout: $short-timeout}
    expect:
      detect: {within: $foreground-limit}

  foreground-advertises:
    title: Advertising in the foreground
    claim: Any scanner hears the app's service UUID (iOS BLE reference).
    tags: [advertising, gate]
    only: {platform: ios}
    needs: advertises
    trials: 5
    rest: $rest
    startup: $startup
    steps:
      - start: listener
      - measure: {name: heard, until: listener.heard, match: {service: $service}, timeout: $short-timeout}
    expect:
      heard: {within: $foreground-limit}

  background-region:
    title: Entering a region in the background
    claim: Entry typically takes 5 to 30 s (iOS BLE reference).
    tags: [region]
    only: {platform: ios}
    needs: watches-region
    state: background
    rest: $region-rest
    steps: &enter-region
      - wait: $settle
      - start: beacon
      - measure: {name: detect, until: app.entered, timeout: $long-timeout}
    expect:
      detect: {within: 30s, rate: $typically}

  background-scan:
    title: A scan in the background
    claim: Results come every 2 to 5 s, but with gaps on iOS 17.0 to 17.2, 18.0 and 18.1 (iOS BLE reference; Apple's background guide).
    dispute: The iPhone 17 fault is put down to iOS 18 in one place and 26 in another, so the model alone decides.
    tags: [quick, scan]
    only: {platform: ios}
    needs: scans-in-background
    relies-on: foreground-scan
    state: background
    trials: 5
    rest: $rest
    steps: &find-advertiser   # two samples for each wait through the grace period
      - wait: $settle
      - start: advertiser
      - measure: {name: detect, until: app.detected, timeout: $long-timeout}
      - vanish: advertiser
      - wait: $doze-off
      - start: {role: advertiser, identity: new}
      - measure: {name: detect, until: app.detected, timeout: $long-timeout}
    expect:
      detect:
        - {when: {model: $scan-fault-models}, within: $scan-limit, rate: $scan-rate, known: $scan-fault, control: foreground-scan}
        - {when: {os: 17.0..17.2}, within: $scan-limit-17-0, rate: $scan-rate-17-0}
        - {when: {os: 18.0}, within: $scan-limit-18-0, rate: $scan-rate}
        - {when: {os: 18.1}, within: $scan-limit-18-1, rate: $scan-rate}
        - {within: $scan-limit, rate: $scan-rate}

  locked-region:
    title: Entering a region while locked
    claim: Entry typically takes up to 30 s (iOS BLE reference).
    tags: [region]
    only: {platform: ios}
    needs: watches-region
    relies-on: [background-region, region-exit]
    state: locked
    rest: $region-rest
    steps: *enter-region
    expect:
      detect: {within: 30s, rate: $typically}

  locked-scan:
    title: A scan while locked
    claim: It works as in the background, or more slowly (iOS BLE reference).
    tags: [scan]
    only: {platform: ios}
    needs: scans-in-background
    relies-on: background-scan
    state: locked
    trials: 5
    rest: $rest
    steps: *find-advertiser
    expect:
      detect:
        - {when: {model: $scan-fault-models}, within: $locked-scan-limit, rate: $scan-rate, known: $scan-fault, control: foreground-scan}
        - {when: {os: 17.0..17.2}, within: $locked-scan-limit, rate: $scan-rate-17-0}
        - {when: {os: 18.0}, within: $scan-limit-18-0, rate: $scan-rate}
        - {within: $locked-scan-limit, rate: $scan-rate}

  suspended-scan:
    title: A scan while suspended
    claim: The app is woken, or gets its results in a burst when it returns to the foreground (iOS BLE reference; Apple's background guide).
    tags: [scan]
    only: {platform: ios}
    needs: scans-in-background
    relies-on: background-scan
    describes-phone: true
    state: suspended
    trials: 5
    rest: $rest
    steps:
      - wait: $settle
      - start: advertiser
      - measure: {name: detect, until: app.detected, timeout: $long-timeout}
      - phone: foreground
      - count: {name: burst, of: app.detected, for: 5s}

  both-background-region:
    title: Two phones in the background, by iBeacon, with a dongle standing in for the second phone
    claim: They find each other in about 30 s (iOS BLE reference). Only this phone's half is tested, with the steps of background-region.
    dispute: By Young (2020), an iPhone in the background cannot send an iBeacon, so the overflow rows are the realistic case.
    tags: [region]
    only: {platform: ios}
    needs: watches-region
    state: background
    trials: 5
    rest: $region-rest
    steps: *enter-region
    expect:
      detect: {within: 30s, rate: $best-effort}

  both-background-overflow:
    title: Two iPhones in the background, with this screen lit and a dongle standing in for the second
    claim: While it ranges beacons on a lit screen, an app finds another iPhone's overflow area (Young 2020; C19X study).
    dispute: The iOS BLE reference says that ranging works only in the foreground. Young (2020) and the C19X study rely on it in the background. A scan there is passive, so it may never see the scan response, and that layout is only observed.
    tags: [overflow]
    only: {platform: ios}
    needs: [scans-in-background, finds-overflow, ranges-in-background]
    relies-on: background-scan
    describes-phone: true
    state: background
    matrix: {layout: [advertisement, scan-response]}
    trials: 5
    rest: $rest
    steps: &find-iphone
      - wait: $settle
      - start: iphone
      - measure: {name: detect, until: app.detected, timeout: $long-timeout}
    expect:
      detect:   # a scan like any other, so it has the same gaps
        - {when: {layout: scan-response}, observe: true}
        - &overflow-fault {when: {model: $scan-fault-models}, within: $overflow-limit, known: $scan-fault, control: foreground-scan}
        - &overflow-17 {when: {os: 17.0..17.2}, within: $scan-limit-17-0, rate: $scan-rate-17-0}
        - &overflow-18-0 {when: {os: 18.0}, within: $scan-limit-18-0, rate: $scan-rate}
        - &overflow-18-1 {when: {os: 18.1}, within: $scan-limit-18-1, rate: $scan-rate}
        - &overflow-otherwise {within: $overflow-limit}

  both-locked-overflow:
    title: Two iPhones in pockets, with a dongle standing in for the second
    claim: Nothing is found while the screen stays dark, though an app may light it (Young 2020; C19X study).
    tags: [overflow]
    only: {platform: ios}
    needs: [scans-in-background, finds-overflow]
    relies-on: [background-scan, reconnect/peer-airplane-mode]
    describes-phone: true
    state: locked
    trials: 3
    rest: $rest
    steps: *find-iphone

  screen-wake-overflow:
    title: The screen lights up for 10 s
    claim: That is enough to find another iPhone's overflow area (Young 2020; C19X study).
    tags: [overflow]
    only: {platform: ios}
    needs: [scans-in-background, finds-overflow, ranges-in-background]
    relies-on: [background-scan, overflow-among-others]
    state: locked
    trials: 5
    rest: $rest
    steps:
      - wait: $settle
      - start: iphone
      - mark: appeared
      - wait: $pause
      - phone: locked-lit
      # An app that found it in the dark has done better than asked.
      - measure: {name: detect, since: appeared, until: app.detected, timeout: 10s}
    expect:
      detect:
        - {when: {model: $scan-fault-models}, within: 10s, known: $scan-fault, control: foreground-scan}
        - when: {os: [17.0..17.2, 18.0, 18.1]}
          within: 10s
          known: This version leaves gaps in a background scan, which can outlast the lit screen
          control: foreground-scan
        - {within: 10s}

  overflow-among-others:
    title: The other iPhone's overflow area has other apps' bits too
    claim: The app's bit is found among them, as it is alone (Young 2020).
    tags: [overflow, gate]
    only: {platform: ios}
    needs: [scans-in-background, finds-overflow, ranges-in-background]
    relies-on: background-scan
    state: background
    trials: 5
    rest: $rest
    steps:
      - wait: $settle
      - start: busy-iphone
      - measure: {name: detect, until: app.detected, timeout: $long-timeout}
    expect:
      detect: [*overflow-fault, *overflow-17, *overflow-18-0, *overflow-18-1, *overflow-otherwise]

  overflow-without-ranging:
    title: An overflow area with ranging off
    claim: It is never found in the background (Young 2020).
    tags: [overflow, opt-in]
    only: {platform: ios}
    needs: [can-stop-ranging, scans-in-background, finds-overflow, ranges-in-background]
    trials: 3
    rest: $rest
    steps:
      - ask: In the app, turn beacon ranging off.
      - phone: background
      - wait: $settle
      - start: iphone
      - measure: {name: detect, until: app.detected, timeout: $long-timeout}
      - stop: iphone
      - phone: foreground
      - ask: In the app, turn beacon ranging back on.
    expect:
      detect: {never: true, control: overflow-among-others}

  terminated-region:
    title: A region after the system has ended the app
    claim: The app is relaunched, and typically told of the entry within 30 s (iOS BLE reference).
    tags: [region, relaunch]
    only: {platform: ios}
    needs: watches-region
    relies-on: [background-region, region-exit]
    state: terminated
    trials: 5
    rest: $region-rest
    startup: $startup
    steps:
      - wait: $pause
      - start: beacon
      - measure: {name: relaunch, until: app.launched, timeout: $long-timeout}
      - measure: {name: detect, until: app.entered, timeout: $long-timeout}
    expect:
      relaunch: {within: 30s, rate: $typically}
      detect: {within: 30s, rate: $typically}

  terminated-scan:
    title: A scan after the system has ended the app
    claim: It may not work (iOS BLE reference).
    tags: [scan, relaunch]
    only: {platform: ios}
    needs: [scans-in-background, restores-state]
    relies-on: background-scan
    describes-phone: true
    state: terminated
    trials: 3
    rest: $rest
    startup: $startup
    steps:
      - wait: $pause
      - start: advertiser
      - measure: {name: detect, until: app.detected, timeout: $long-timeout}

  terminated-decoy:
    title: Somebody else's service, after the system has ended the app
    claim: The app is not relaunched for a service that it does not scan for (iOS BLE reference).
    tags: [scan, relaunch]
    only: {platform: ios}
    needs: [scans-in-background, restores-state]
    relies-on: [foreground-scan, background-region, region-exit, terminated-region]
    state: terminated
    trials: 3
    rest: $region-rest
    startup: $startup
    steps:
      - wait: $pause
      - start: decoy
      - measure: {name: relaunch, until: app.launched, timeout: $long-timeout}
      # It does find its own service, so its silence was not deafness.
      - phone: foreground
      - wait: $startup
      - rotate: decoy
      - measure: {name: own-service, until: app.detected, timeout: $short-timeout}
    expect:
      relaunch: {never: true, control: terminated-region}
      own-service: {within: $foreground-limit}

  force-quit-region:
    title: A region after a force-quit
    claim: The app is told nothing until it is opened again (iOS BLE reference).
    dispute: The iOS BLE reference's test table says that regions stop. Its chapter on iBeacons, and reports from the field, say that they survive.
    tags: [region, relaunch]
    only: {platform: ios}
    needs: watches-region
    relies-on: [background-region, region-exit, terminated-region]
    state: force-quit
    trials: 3
    rest: $region-rest
    startup: $startup
    steps:
      - wait: $pause
      - start: beacon
      - measure: {name: detect, until: app.entered, timeout: $long-timeout}
      # Once it is opened again, the app must be watching the region.
      - phone: foreground
      - wait: $pause
      - stop: beacon
      - measure: {name: exit, until: app.exited, timeout: $long-timeout}
    expect:
      detect: {never: true, known: Regions are reported to survive a force-quit, control: background-region}
      exit: {within: $long-timeout}

  force-quit-scan:
    title: A scan after a force-quit
    claim: The app is told nothing until it is opened again (iOS BLE reference).
    tags: [scan, relaunch]
    only: {platform: ios}
    needs: restores-state   # silence says nothing of an app that is never relaunched
    relies-on: foreground-scan
    state: force-quit
    trials: 3
    rest: $region-rest
    startup: $startup
    steps:
      - wait: $pause
      - start: advertiser
      - measure: {name: detect, until: app.detected, timeout: $long-timeout}
      # The advertiser comes anew, since an app that was relaunched for the old one has no cause to report it again.
      - vanish: advertiser
      - start: {role: advertiser, identity: new}
      - mark: back
      - phone: foreground
      - measure: {name: reopened, since: back, until: app.detected, timeout: $launch-limit + $short-timeout}
    expect:
      detect:
        - when: {os: 26..}
          never: true
          known: From iOS 26, an app that uses AccessorySetupKit is relaunched even after a force-quit
          control: foreground-scan
        - {never: true, control: foreground-scan}
      reopened: {within: $launch-limit + $foreground-limit}

  low-power-region:
    title: A region in Low Power Mode
    claim: Entry is slower, but still comes (iOS BLE reference).
    tags: [region]
    only: {platform: ios}
    needs: watches-region
    relies-on: [background-region, region-exit]
    state: low-power
    trials: 5
    rest: $region-rest
    steps: *enter-region
    expect:
      detect: {within: $low-power-region-limit}

  low-power-scan:
    title: A scan in Low Power Mode
    claim: It is up to 10 times slower than in the background (iOS BLE reference).
    tags: [scan, slow]
    only: {platform: ios}
    needs: scans-in-background
    relies-on: background-scan
    state: low-power
    trials: 3
    rest: $rest
    steps:
      - wait: $settle
      - start: advertiser
      - measure: {name: detect, until: app.detected, timeout: $low-power-scan-limit}
    expect:
      detect:
        - {when: {model: $scan-fault-models}, within: $low-power-scan-limit, known: $scan-fault, control: foreground-scan}
        - when: {os: 18.0}
          within: $low-power-scan-limit
          known: iOS 18.0 stops a background scan after about 5 minutes
          control: foreground-scan
        - {within: $low-power-scan-limit}

  region-exit:
    title: Leaving a region in the background
    claim: The exit typically comes 20 to 60 s after the beacon stops (iOS BLE reference).
    tags: [region]
    only: {platform: ios}
    needs: watches-region
    state: background
    rest: $region-rest
    steps:
      # These three steps are a trial of background-region too.
      - wait: $settle
      - start: beacon
      - await: {until: app.entered, timeout: $long-timeout}
      - wait: $doze-off
      - stop: beacon
      - measure: {name: exit, until: app.exited, timeout: $long-timeout}
    expect:
      exit: {within: 60s, rate: $typically}

  foreground-exit:
    title: Leaving a region in the foreground
    claim: The app is told of the exit (our own addition). It is the short form of region-exit.
    tags: [region, gate]
    only: {platform: ios}
    needs: watches-region
    relies-on: region-exit
    implied-by: region-exit
    trials: 1
    rest: $region-rest
    startup: $startup
    steps:
      - start: beacon
      - measure: {name: enter, until: app.entered, timeout: $long-timeout}
      - await: {until: app.entered, timeout: $long-timeout}
      - stop: beacon
      - measure: {name: exit, until: app.exited, timeout: $long-timeout}
    expect:
      enter: {within: $long-timeout}
      exit: {within: $long-timeout}

  region-then-identify:
    title: A beacon wakes the app, which then identifies the contact
    claim: This is the recommended design. Woken by the region, the app connects and learns who is there (iOS BLE reference).
    tags: [region, scan, relaunch]
    only: {platform: ios}
    needs: [watches-region, scans-in-background, identifies-contacts, identifies-peers, links-in-background]
    short-of-dongles: skip
    relies-on:
      - background-region
      - region-exit
      - background-scan
      - rotation/known-contact
      - {scenario: terminated-region, when: {state: terminated}}
    state: $state.name
    matrix:
      state: [{name: background, wait: $settle}, {name: locked, wait: $settle}, {name: terminated, wait: $pause}]
    trials: 3
    rest: $region-rest
    startup: $startup
    steps:
      - wait: $state.wait
      - start: beacon
      - measure: {name: enter, until: app.entered, timeout: $woken-limit + $short-timeout}
      # The contact comes only after the entry. Otherwise the app's ordinary scan would find it first.
      - await: {until: app.entered, timeout: $woken-limit + $short-timeout}
      - start: contact
      - measure: {name: identify, until: app.identified, match: {id: $contact-id}, timeout: $woken-limit + $short-timeout}
      # In the foreground every model identifies it, which shows that the log pattern is right.
      - vanish: contact
      - phone: foreground
      - wait: $startup
      - start: {role: contact, identity: new}
      - measure: {name: in-foreground, until: app.identified, match: {id: $contact-id}, timeout: $short-timeout}
    expect:
      enter: {within: $woken-limit}
      identify:
        - {when: {model: $scan-fault-models}, within: $woken-limit, known: $scan-fault}
        - {when: {os: 17.0..17.2}, within: $woken-limit, rate: $scan-rate-17-0}
        - {when: {os: 18.0}, within: $woken-limit + $short-timeout}
        - {within: $woken-limit}
      in-foreground: {within: $ready-limit}

  after-reboot:
    title: A region after the phone has restarted
    claim: The system keeps an app's regions, though reports say that they take minutes to come back (Apple's background guide).
    tags: [region, relaunch]
    only: {platform: ios}
    needs: watches-region
    relies-on: [background-region, region-exit, terminated-region]
    describes-phone: true
    state: rebooted
    trials: 2
    rest: $region-rest
    startup: $startup
    steps:
      - wait: $pause
      - start: beacon
      - measure: {name: detect, until: app.entered, timeout: $long-timeout}

  location-declined:
    title: The user declines Location
    claim: Bluetooth needs no such permission, so the app still finds a service in the foreground (iOS BLE reference).
    tags: [scan, opt-in]
    only: {platform: ios}
    needs: works-without-location
    state: no-permission
    trials: 3
    rest: $rest
    startup: $startup
    steps:
      - wait: $pause
      - start: advertiser
      - measure: {name: detect, until: app.detected, timeout: $short-timeout}
    expect:
      detect: {within: $foreground-limit}

  idle-battery:
    title: An hour beside a contact, locked and off the charger
    claim: A proximity app should cost little charge while it waits (Herald's method).
    tags: [slow, opt-in]
    only: {platform: ios}
    needs: measures-battery
    state: locked
    trials: 1
    rest: $rest
    steps:
      - start: contact
      - battery: {name: drain, for: 1h}

  scan-cutoff:
    title: A background scan after some quiet minutes
    claim: It stops after about 10 min on iOS 17.0 and 17.1, 5 min on 18.0, and 10 min or more on 18.1 (iOS BLE reference).
    tags: [scan, slow]
    only: {platform: ios}
    needs: scans-in-background
    relies-on:
      - background-scan
      - {scenario: scan-cutoff, where: {quiet: 6min}, when: {os: 18.0, quiet: 12min}}
    implied-by:   # a scan that has stopped is taken to stay stopped
      - {scenario: scan-cutoff, where: {quiet: 12min}, when: {quiet: [4min, 6min]}}
      - {scenario: scan-cutoff, where: {quiet: 6min}, when: {quiet: 4min}}
    state: background
    matrix: {quiet: [4min, 6min, 12min]}
    trials: 2
    rest: $rest
    steps:
      - wait: $quiet
      - wait: $phase
      - start: advertiser
      - measure: {name: detect, until: app.detected, timeout: $long-timeout}
    expect:
      detect:
        - {when: {model: $scan-fault-models}, within: $cutoff-limit, known: $scan-fault, control: foreground-scan}
        - when: {os: 18.0, quiet: [6min, 12min]}
          within: $cutoff-limit
          known: iOS 18.0 stops a background scan after about 5 minutes
          control: foreground-scan
        - when: {os: [17.0..17.1, 18.1], quiet: 12min}
          within: $cutoff-limit
          known: This version stops a background scan after about 10 minutes
          control: foreground-scan
        - {within: $cutoff-limit}

  duplicates-coalesced:
    title: One steady advertiser, in the background
    claim: Its packets are merged into one discovery for each scan (Apple's background guide).
    dispute: The C19X study saw a discovery for each new scan of an Android peer, and Young (2020) a stream of them while the screen was lit.
    tags: [scan]
    only: {platform: ios}
    needs: scans-in-background
    relies-on: background-scan
    describes-phone: true
    state: background
    trials: 3
    rest: $rest
    steps:
      - wait: $settle
      - start: advertiser
      - count: {name: discoveries, of: app.detected, for: 60s}

  background-advertises:
    title: Advertising in the background
    claim: The service is only a bit in the overflow area, sent more slowly, with no name and no iBeacon (iOS BLE reference; Apple's background guide; Young 2020).
    dispute: The iOS BLE reference says that only iOS can see the overflow area. Young (2020), the C19X study and air captures show it as plain manufacturer data.
    tags: [advertising, overflow]
    only: {platform: ios}
    needs: [advertises, advertises-in-background]
    relies-on: foreground-advertises
    state: background
    trials: 3
    rest: $rest
    steps:
      - wait: $settle
      - start: listener
      - measure: {name: bit, until: listener.heard, match: {overflow: $listener.bit}, timeout: $short-timeout}
      - count: {name: plain-uuid, of: listener.heard, match: {service: $service}, for: 10s}
      - count: {name: name, of: listener.heard, match: {kind: name}, for: 10s}
      - count: {name: ibeacon, of: listener.heard, match: {kind: ibeacon}, for: 10s}
      - count: {name: packets-in-10s, of: listener.heard, match: {packet: advertisement}, for: 10s}
    expect:
      bit: {within: $overflow-limit}
      plain-uuid: {at-most: 0}
      name: {at-most: 0}
      ibeacon: {at-most: 0}

  overflow-frozen:
    title: The app changes its UUID in the background
    claim: From iOS 14 the overflow area stays as it was (Young 2020).
    tags: [advertising, overflow, opt-in]
    only: {platform: ios}
    needs: [can-change-service, advertises, has-next-service, advertises-in-background]
    state: background
    trials: 3
    rest: $rest
    steps:
      - ask: Without opening the app, have it advertise its next service UUID.
      - wait: $settle
      - start: [listener, next-listener]
      - count: {name: old-bit, of: listener.heard, for: 10s}
      - count: {name: new-bit, of: next-listener.heard, for: 10s}
      - phone: foreground
      - ask: Have the app advertise its first service UUID again.
    expect:
      old-bit: [{when: {os: 14..}, at-least: 1}, {observe: true}]
      new-bit: [{when: {os: 14..}, at-most: 0}, {observe: true}]

  overflow-data:
    title: The overflow area as 128 bits of data
    claim: With the screen lit, an app in the background reads the same bits (Young 2020).
    tags: [overflow, opt-in]
    only: {platform: ios}
    needs: [logs-overflow-data, scans-in-background, ranges-in-background]
    state: background
    trials: 5
    rest: $rest
    steps:
      - wait: $settle
      - start: pattern
      - measure: {name: read, until: app.overflow-data, match: {bits: $pattern.mask}, timeout: $long-timeout}
      # In the foreground every model reads them, which shows that the log pattern is right.
      - phone: foreground
      - start: {role: pattern, identity: new}
      - measure: {name: in-foreground, until: app.overflow-data, match: {bits: $pattern.mask}, timeout: $short-timeout}
    expect:
      read:
        - {when: {model: $scan-fault-models}, within: $overflow-limit, known: $scan-fault}
        - {when: {os: 17.0..17.2}, within: $scan-limit-17-0, rate: $scan-rate-17-0}
        - {when: {os: 18.0}, within: $scan-limit-18-0, rate: $scan-rate}
        - {when: {os: 18.1}, within: $scan-limit-18-1, rate: $scan-rate}
        - {within: $overflow-limit}
      in-foreground: {within: $overflow-limit}

  peripheral-wake:
    title: A central uses the suspended app's service
    claim: The app is woken to answer a read, a write and a subscription (Apple's background guide; iOS BLE reference).
    tags: [advertising, opt-in]
    only: {platform: ios}
    needs: [hosts-service, advertises, advertises-in-background]
    state: suspended
    trials: 5
    rest: $rest
    steps:
      - wait: $settle
      - start: central
      - measure: {name: heard, until: central.heard, timeout: $short-timeout}
      - measure: {name: read, until: central.read, timeout: $short-timeout}
      - measure: {name: write, until: central.written, timeout: $short-timeout}
      - measure: {name: subscribe, until: central.subscribed, timeout: $short-timeout}
    expect:
      heard: {within: $serve-limit}
      read: {within: $serve-limit}
      write: {within: $serve-limit}
      subscribe: {within: $serve-limit}

  peripheral-restoration:
    title: A central uses the service after the system has ended the app
    claim: The phone still advertises, and relaunches the app to answer (Apple's background guide; iOS BLE reference).
    tags: [advertising, relaunch, opt-in]
    only: {platform: ios}
    needs: [restores-peripheral, hosts-service, advertises, advertises-in-background]
    state: terminated
    trials: 5
    rest: $rest
    startup: $startup
    steps:
      - wait: $pause
      - start: central
      - measure: {name: heard, until: central.heard, timeout: $short-timeout}
      - measure: {name: relaunch, until: app.launched, timeout: $short-timeout}
      - measure: {name: read, until: central.read, timeout: $short-timeout}
      - measure: {name: write, until: central.written, timeout: $short-timeout}
      - measure: {name: subscribe, until: central.subscribed, timeout: $short-timeout}
    expect:
      heard: &restored
        - {when: {os: 18.0}, within: $serve-limit, known: iOS 18.0 does not restore a peripheral, control: peripheral-wake}
        - {within: $serve-limit}
      relaunch:
        - {when: {os: 18.0}, within: $serve-limit, known: iOS 18.0 does not restore a peripheral, control: terminated-region}
        - {within: $serve-limit}
      read: *restored
      write: *restored
      subscribe: *restored

  wifi-handoff:
    title: From a BLE discovery to Wi-Fi
    claim: BLE finds the peer, and the app then moves to Wi-Fi for the data (iOS BLE reference).
    tags: [opt-in]
    only: {platform: ios}
    needs: wifi-command
    trials: 3
    rest: $rest
    startup: $startup
    steps:
      - start: advertiser
      - await: {until: app.detected, timeout: $short-timeout}
      - exec: $wifi-command
      - measure: {name: handoff, until: app.handoff, timeout: $short-timeout}

  foreground-only-app:
    title: A build with no background mode
    claim: In the background it finds nothing, shows nothing and loses its links. It hears of that on its return (iOS BLE reference; Apple's background guide).
    tags: [scan, advertising, opt-in]
    only: {platform: ios}
    needs: [has-foreground-only-build, connects, holds-links]
    trials: 1
    rest: $rest
    steps:
      - ask: Install and open the app's build with no background mode.
      - wait: $startup
      - start: contact
      - measure: {name: ready, until: contact.$ready-event, timeout: $short-timeout}
      - phone: background
      - mark: left
      - measure: {name: drop, until: contact.disconnected, timeout: $short-timeout}
      - vanish: contact
      - start: listener
      - count: {name: advertises, of: listener.heard, for: 30s}
      - start: {role: contact, identity: new}
      - measure: {name: detect, until: app.detected, timeout: $long-timeout}
      - phone: foreground
      - measure: {name: queued, since: left, until: app.disconnected, timeout: $short-timeout}
      - ask: Put the app's usual build back.
    expect:
      ready: {within: $ready-limit}
      drop: {within: $suspend-limit}
      advertises: {at-most: 0}
      detect: {never: true, control: foreground-scan}
      queued: {within: $foreground-limit}
