// A parent's death signal reaches only its own children, and SIGKILL leaves it no time to act. So a
// small process stands by, and kills the children's whole groups when its pipe from the parent closes.
#define _GNU_SOURCE
#include "reaper.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "CSystem.h"

enum { capacity = 4096 };
static int channel = -1;

// Runs after a fork, so it makes only system calls.
static void stand_by(int input) {
  static pid_t groups[capacity];
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  setsid();
  prctl(PR_SET_NAME, "reaper");
  // It must hold none of the parent's locks, dongles or pipes.
  dup2(input, 0);
  if (syscall(SYS_close_range, 1, ~0U, 0) != 0) {
    for (int descriptor = 1; descriptor < 65536; descriptor++) close(descriptor);
  }
  int count = 0;
  pid_t news;
  while (read(0, &news, sizeof news) == sizeof news) {
    if (news > 0 && count < capacity) groups[count++] = news;
    for (int index = 0; news < 0 && index < count; index++) {
      if (groups[index] == -news) groups[index--] = groups[--count];
    }
  }
  while (count > 0) kill(-groups[--count], SIGKILL);
  _exit(0);
}

static void start(void) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
  if (fork() == 0) stand_by(ends[0]);
  close(ends[0]);
  channel = ends[1];
}

void reaper_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
}

static void sendToReaper(pid_t news) { send(channel, &news, sizeof news, MSG_NOSIGNAL); }

void reaper_watch(pid_t group) { sendToReaper(group); }

void blerig_forget(pid_t group) { sendToReaper(-group); }
