"""usbmuxd, with one stand-in iPhone behind it, for the real pymobiledevice3 and libimobiledevice.

The phone has iOS 16, which needs no tunnel, and asks for no TLS. The messages follow those two clients' sources.
"""

import contextlib
import plistlib
import socketserver
import struct

import ios
from bpylist2 import archiver
from device import Device

LOCKDOWN = 62078
SERVICES = {
    "com.apple.syslog_relay": "relay_log",
    "com.apple.os_trace_relay": "trace_log",
    "com.apple.mobile.installation_proxy": "look_up_apps",
    "com.apple.mobile.mobile_image_mounter": "list_images",
    "com.apple.instruments.remoteserver.DVTSecureSocketProxy": "instruments",
}
PAIR_RECORD = {"HostID": "A1B2C3D4-0000-4000-8000-000000000001", "SystemBUID": "B", "EscrowBag": b"bag"}


def trace_record(line):
    path = f"/private/var/X/{line['source']}.app/{line['source']}\0".encode()
    message = line["message"].replace("\udcff", "").encode() + b"\0"
    seconds, micros = divmod(round(line["time"] * 1e6), 1_000_000)
    head = struct.pack(
        "<9xIQ34xI4xI40xHH18x", line["pid"], line["pid"], seconds, micros, len(path), len(message)
    )
    record = head + path + path + message
    return struct.pack("<BI", 2, len(record)) + record


def arguments(auxiliary):
    """Of a DTX message: archived objects and whole numbers, each after an empty key."""
    rest = auxiliary[16:]
    while rest:
        kind, number = struct.unpack_from("<4xII", rest)
        yield archiver.unarchive(rest[12 : 12 + number]) if kind == 2 else number
        rest = rest[12 + {2: number, 3: 0, 6: 4}[kind] :]


class Client(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def phone(self):
        return Device(self.server.udid)

    def handle(self):
        with contextlib.suppress(ConnectionError):
            while head := self.rfile.read(16):
                length, _, _, tag = struct.unpack("<4I", head)
                request = plistlib.loads(self.rfile.read(length - 16))
                body = plistlib.dumps(self.answer_mux(request["MessageType"]))
                self.wfile.write(struct.pack("<4I", 16 + len(body), 1, 8, tag) + body)
                if request["MessageType"] == "Listen":
                    body = plistlib.dumps(self.attachment())
                    self.wfile.write(struct.pack("<4I", 16 + len(body), 1, 8, 0) + body)
                if request["MessageType"] == "Connect":
                    port = int.from_bytes(request["PortNumber"].to_bytes(2, "little"), "big")
                    getattr(self, "lockdown" if port == LOCKDOWN else list(SERVICES.values())[port - 1000])()
                    return

    def attachment(self):
        properties = {
            "ConnectionType": "USB",
            "DeviceID": 1,
            "ProductID": 4776,
            "SerialNumber": self.server.udid,
        }
        return {"MessageType": "Attached", "DeviceID": 1, "Properties": properties}

    def answer_mux(self, kind):
        return {
            "ListDevices": {"DeviceList": [self.attachment()]},
            "ReadBUID": {"BUID": "B"},
            "ReadPairRecord": {"PairRecordData": plistlib.dumps(PAIR_RECORD)},
        }.get(kind, {"MessageType": "Result", "Number": 0})

    def requests(self):
        while head := self.rfile.read(4):
            yield plistlib.loads(self.rfile.read(int.from_bytes(head, "big")))

    def reply(self, value):
        body = plistlib.dumps(value)
        self.wfile.write(len(body).to_bytes(4, "big") + body)

    def lockdown(self):
        for request in self.requests():
            kind = request["Request"]
            answer = {"Type": "com.apple.mobile.lockdown", "SessionID": "S", "EnableSessionSSL": False}
            if kind == "GetValue":
                answer = self.value(request.get("Domain"), request.get("Key"))
            elif kind == "StartService":
                name = request["Service"]
                is_known = name in SERVICES
                answer = (
                    {"Port": 1000 + list(SERVICES).index(name)} if is_known else {"Error": "InvalidService"}
                )
            self.reply({"Request": kind, **answer})

    def value(self, domain, key):
        with self.phone() as phone:
            phone.log(88, "lockdownd", "handle_get_value")
            own = {"ProductType": "iPhone14,5", "ProductVersion": "16.7.2", "DeviceClass": "iPhone"}
            own |= {"UniqueDeviceID": phone.name, "TimeIntervalSince1970": phone.clock(), "UniqueChipID": 1}
        values = {
            None: ios.VALUES | own,
            "com.apple.mobile.battery": ios.BATTERY,
            "com.apple.security.mac.amfi": {"DeveloperModeStatus": True},
        }.get(domain, {})
        found = values.get(key) if key else values
        return {"Error": "MissingValue"} if found is None else {"Value": found}

    def relay_log(self):
        self.phone().follow(lambda line: ios.relay_line(line).encode() + b"\0", output=self.wfile)

    def trace_log(self):
        next(self.requests())
        body = plistlib.dumps({"Status": "RequestSuccessful"})
        self.wfile.write(struct.pack("<II", 4, len(body)) + body)
        self.phone().follow(trace_record, output=self.wfile)

    def look_up_apps(self):
        for _ in self.requests():
            with self.phone() as phone:
                self.reply(
                    {"LookupResult": ios.answer(phone, ("apps", "query", phone["app"])), "Status": "Complete"}
                )

    def list_images(self):
        for _ in self.requests():
            self.reply(
                {
                    "EntryList": [{"DiskImageType": "Developer", "MountPath": "/Developer"}],
                    "Status": "Complete",
                }
            )

    def instruments(self):
        while head := self.rfile.read(32):
            length, number, _, channel, wants_reply = struct.unpack_from("<12xIIIiI", head)
            body = self.rfile.read(length)
            end = 16 + struct.unpack_from("<4xI", body)[0]
            selector = archiver.unarchive(body[end:])
            if selector == "_notifyOfPublishedCapabilities:":
                self.wfile.write(head + body)
                continue
            result = self.call(selector, list(arguments(body[16:end])))
            if wants_reply:
                data = b"" if result is None else archiver.archive(result)
                body = struct.pack("<IIQ", 3 if data else 0, 0, len(data)) + data
                self.wfile.write(
                    head[:8] + struct.pack("<HHIIIiI", 0, 1, len(body), number, 1, channel, 0) + body
                )

    def call(self, selector, values):
        with self.phone() as phone:
            if selector == "runningProcesses":
                return ios.develop(phone, ("dvt", "proclist"))
            if selector.startswith("launchSuspendedProcess"):
                ios.launch(phone, values[1], afresh=values[4]["KillExisting"])
                return phone["pid"] or 401
            if selector in ("killPid:", "sendSignal:toPid:"):
                return ios.develop(phone, ("dvt", "kill", str(values[-1])))
        return None


def server(udid, port):
    listener = socketserver.ThreadingTCPServer(("127.0.0.1", port), Client)
    listener.daemon_threads, listener.udid = True, udid
    return listener
