// Swift cannot call libmicrohttpd's variadic functions, so they are wrapped here.
#include <malloc.h>
#include <microhttpd.h>

/// Starts a daemon with no thread of its own, on a socket that is already listening.
static inline struct MHD_Daemon *blerig_http_start(int listener, unsigned idle_seconds, void *context,
                                                   MHD_AcceptPolicyCallback admit,
                                                   MHD_NotifyConnectionCallback connection_changed,
                                                   MHD_AccessHandlerCallback handle,
                                                   MHD_RequestCompletedCallback completed) {
  return MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, admit, context, handle, context,
                          MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
                          MHD_OPTION_NOTIFY_CONNECTION, connection_changed, context,
                          MHD_OPTION_NOTIFY_COMPLETED, completed, context, MHD_OPTION_END);
}

/// It is readable when `MHD_run` has work to do.
static inline int blerig_http_descriptor(struct MHD_Daemon *daemon) {
  return MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

static inline int blerig_http_socket(struct MHD_Connection *connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

/// A response of unknown length that ends when its connection does. Sent in chunks, it would look damaged to
/// a browser whenever the server stopped.
static inline struct MHD_Response *blerig_http_stream(MHD_ContentReaderCallback read, void *context) {
  struct MHD_Response *response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 16384, read, context, NULL);
  if (response) MHD_set_response_options(response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
  return response;
}

// How Swift spells these depends on the library's version.
static const enum MHD_Result blerig_http_yes = MHD_YES;
static const enum MHD_Result blerig_http_no = MHD_NO;
static const enum MHD_ValueKind blerig_http_headers = MHD_HEADER_KIND;
static const enum MHD_ValueKind blerig_http_cookies = MHD_COOKIE_KIND;
static const enum MHD_ValueKind blerig_http_query = MHD_GET_ARGUMENT_KIND;
static const enum MHD_ResponseMemoryMode blerig_http_copy = MHD_RESPMEM_MUST_COPY;
static const enum MHD_ConnectionNotificationCode blerig_http_opened = MHD_CONNECTION_NOTIFY_STARTED;
static const ssize_t blerig_http_end_of_stream = MHD_CONTENT_READER_END_OF_STREAM;
