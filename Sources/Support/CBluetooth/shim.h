// BlueZ's headers, and the ioctls and socket addresses that Swift cannot import from them.
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <bluetooth/bluetooth.h>
#include <bluetooth/hci.h>
#include <bluetooth/hci_lib.h>

static inline int blerig_hci_socket(void) {
  return socket(AF_BLUETOOTH, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, BTPROTO_HCI);
}

static inline int blerig_hci_bind(int descriptor, unsigned short index, unsigned short channel) {
  struct sockaddr_hci address = {.hci_family = AF_BLUETOOTH, .hci_dev = index, .hci_channel = channel};
  return bind(descriptor, (struct sockaddr *)&address, sizeof address);
}

static inline int blerig_hci_set_up(int descriptor, unsigned short index, int up) {
  return ioctl(descriptor, up ? HCIDEVUP : HCIDEVDOWN, (unsigned long)index);
}

/// 1 if the adapter is up, 0 if it is down, or -1.
static inline int blerig_hci_is_up(int descriptor, unsigned short index) {
  struct hci_dev_info info = {.dev_id = index};
  return ioctl(descriptor, HCIGETDEVINFO, &info) < 0 ? -1 : (info.flags >> HCI_UP) & 1;
}

/// Asks a bound socket about a link that does not exist. Only its error is of use.
static inline int blerig_hci_ask_for_link(int descriptor) {
  char request[sizeof(struct hci_conn_info_req) + sizeof(struct hci_conn_info)] = {0};
  return ioctl(descriptor, HCIGETCONNINFO, request);
}
