import Adverts
import Basics
import EventLoop
import Host

extension Player {
  /// Scans while the role is started and has no link. Gives the command that it took, if any.
  func settleScan() async throws -> Interval? {
    let isWanted = isStarted && guests.peers.isEmpty
    guard isWanted != controller.isScanning else { return nil }
    guard isWanted else { return try await controller.stopScanning() }
    try await prepareScan()
    listener?.forget()
    return try await controller.startScanning { [weak self] in self?.hear($0, at: $1) }
  }

  func prepareScan() async throws {
    guard let scan = spec.scan, let address = current?.address, scanAddress != address else { return }
    try await controller.prepareScan(active: scan.isActive, coded: scan.isCoded, from: address)
    scanAddress = address
  }

  private func hear(_ report: AdvertisingReport, at: Instant) {
    guard let target = listener?.hear(report, at: at), let plan = spec.scan?.connect, !isConnecting else {
      return
    }
    isConnecting = true
    chores.run {
      guard let peer = try await self.turnstile.pass({ try await self.connect(to: target) }) else { return }
      do {
        try await self.visit(peer, plan)
      } catch let failure as PeerFailure {
        if peer.link.isOpen { self.context.note("\(peer.link.peer) did not serve the central: \(failure)") }
      }
    }
  }

  private func connect(to target: AdvertisingReport) async throws -> Peer? {
    defer { isConnecting = false }
    guard isStarted, controller.isScanning else { return nil }
    _ = try await controller.stopScanning()
    let link = try await controller.connect(
      to: target, spec.link.parameters ?? LinkSpec.usual, timeout: .seconds(3))
    _ = try await settleScan()
    return guests.peers.first { $0.link === link }
  }

  /// Events here carry the time of the phone's answer.
  private func visit(_ peer: Peer, _ plan: ConnectSpec) async throws {
    guard let service = plan.service, !plan.steps.isEmpty else { return }
    let (client, link) = (peer.client, peer.link)
    try await client.exchangeMTU()
    guard let offered = try await client.characteristics(of: service) else {
      // Overflow bits collide, so this may be a stranger's phone.
      context.note("\(link.peer) has no service \(service), so the central left it")
      listener?.shun(link.peer)
      _ = try await turnstile.pass { try await controller.disconnect(link) }
      return
    }
    let subscriptions = plan.steps.filter { $0.action == .subscribe }
    client.onValue = { [guests] handle, value, at in
      let uuid = offered.first { $0.handle == handle }?.uuid
      guard let step = subscriptions.first(where: { $0.uuid == uuid }) else { return }
      let fields: Facts = ["characteristic": step.name, "uuid": "\(step.uuid)", "value": value.hex]
      guests.emit("notified", fields, on: link, at: at)
    }
    for step in plan.steps {
      guard let target = offered.first(where: { $0.uuid == step.uuid }) else {
        throw PeerFailure("it has no characteristic \(step.uuid)")
      }
      var fields: Facts = ["characteristic": step.name, "uuid": "\(step.uuid)"]
      switch step.action {
      case .read:
        let (value, at) = try await client.read(target)
        fields["value"] = value.hex
        guests.emit("read", fields, on: link, at: at)
      case .write:
        let at = try await client.write(step.value, to: target)
        guests.emit(
          "written", guests.describe(written: step.value, name: step.name, uuid: step.uuid), on: link, at: at)
      case .writeWithoutResponse: try client.writeWithoutResponse(step.value, to: target)
      case .subscribe:
        let (indications, at) = try await client.subscribe(to: target)
        fields["kind"] = indications ? "indicate" : "notify"
        guests.emit("subscribed", fields, on: link, at: at)
      }
    }
  }
}
