import Basics
import Glibc
import Lab
import Testing

@Suite final class ClaimTests {
  private let folder = LockFolder(path: "/tmp/blerig-test-locks-\(UInt64.random(in: 0 ... .max))")

  deinit { Files.removeFolder(folder.path) }

  private func claim(_ keys: String..., as name: String) throws -> DeviceLock {
    try DeviceLock(keys.map { Resource(key: $0, label: "the dongle \($0)") }, command: name, in: folder)
  }

  private func refusal(_ claim: DeviceLock) -> String {
    #expect(throws: Busy.self) { try claim.acquireLocks() }?.description ?? ""
  }

  @Test func aHeldDeviceNamesItsHolderAndOthersStayFree() throws {
    let first = try claim("b", as: "first")
    try first.acquireLocks()
    first.publish(["run": "7"])
    let second = try claim("a", "b", as: "second")
    #expect(
      refusal(second).hasPrefix("the dongle b is held by \(ThisHost.user) (pid \(getpid()), run 7, since"))
    second.release()
    try claim("a", as: "third").acquireLocks()
    #expect(folder.notices.map(\.command) == ["first"])
    first.release()
  }

  @Test func waitersAreServedInOrder() throws {
    let holder = try claim("a", as: "holder")
    try holder.acquireLocks()
    let (early, late) = (try claim("a", as: "early"), try claim("a", as: "late"))
    holder.release()
    #expect(refusal(late).contains("is awaited by"))
    try early.acquireLocks()
    early.release()
    try late.acquireLocks()
    #expect(folder.notices.map(\.isWaiting) == [false])
    late.release()
  }
}

@Suite struct ScheduleTests {
  private func schedule(days: String? = nil, word: String = "x") throws -> Schedule {
    try Schedule(
      name: "n", at: TimeOfDay(parsing: "2:05"), days: days, command: ["/bin/blerig", word], folder: "/lab",
      environment: [:])
  }

  @Test func daysMayWrapRoundTheWeek() throws {
    #expect(try schedule(days: "fri..Mon").timer.contains("OnCalendar=Mon,Fri,Sat,Sun *-*-* 02:05:00\n"))
    #expect(try schedule(days: "Sat,Sun").cronLine == "5 2 * * 6,0 cd /lab && /bin/blerig x\n")
    #expect(throws: InputError.self) { try schedule(days: "Mon..") }
  }

  @Test func textStaysOneWord() throws {
    #expect(
      try schedule(word: #"a "b" 5% $HOME \;"#).service(user: nil).contains(
        #" "a \"b\" 5%% $$HOME \\;""# + "\n"))
    #expect(try schedule(word: ";").service(user: nil).contains(#" ";""#))
    #expect(throws: InputError.self) { try schedule(word: "a\nExecStart=/bin/false") }
    #expect(throws: InputError.self) { try Schedule.check(name: "../x") }
  }

  @Test func aTimeOfDayIsTheNextOne() throws {
    let now = UnixTime(sinceEpoch: .seconds(1_772_615_700))
    let seven = try TimeOfDay(parsing: "07:00")
    let next = seven.next(after: now)
    #expect(next.formatted("%H:%M", local: true) == "07:00" && next > now && next - now <= .hours(24))
    #expect(seven.next(after: next) - next == .hours(24))
    for text in ["7", "24:00", "07:60", "7:5", "-1:00", "07:00pm"] {
      #expect(throws: InputError.self) { try TimeOfDay(parsing: text) }
    }
  }

  @Test func sizesNeedAUnit() throws {
    #expect(
      try ["500MB", "1.5 G", "2KiB", "9b"].map { try ByteSize(parsing: $0).bytes } == [
        500_000_000, 1_500_000_000, 2048, 9,
      ])
    for text in ["500", "1,5GB", "GB", "99999999999999TB"] {
      #expect(throws: InputError.self) { try ByteSize(parsing: text) }
    }
    #expect(ByteSize(1_540_000).description == "1.5 MB")
  }
}
