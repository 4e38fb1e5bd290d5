#define _GNU_SOURCE
#include "CSystem.h"
#include "reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

// posix_spawn cannot ask for a signal at the parent's death, so this does its work by hand.
pid_t blerig_spawn(char *const argv[], char *const envp[], const char *folder, const int streams[3]) {
  volatile int failure = 0;
  pid_t parent = getpid();
  reaper_start();
  pid_t pid = vfork();
  if (pid < 0) return -errno;
  if (pid == 0) {
    reaper_watch(getpid());
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    int ready = setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
                dup2(streams[0], 0) >= 0 && dup2(streams[1], 1) >= 0 && dup2(streams[2], 2) >= 0 &&
                (!folder || chdir(folder) == 0) && sigprocmask(SIG_SETMASK, &none, NULL) == 0;
    if (ready) execvpe(argv[0], argv, envp);
    failure = errno ? errno : ESRCH;
    _exit(127);
  }
  if (!failure) return pid;
  blerig_forget(pid);
  waitpid(pid, NULL, 0);
  return -failure;
}

// The lowest real-time level beats every ordinary process, and no interrupt thread.
int blerig_raise_priority(void) {
  struct sched_param level = {.sched_priority = 1};
  return sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &level);
}

int blerig_pidfd(pid_t pid) { return (int)syscall(SYS_pidfd_open, pid, 0); }

int blerig_pipe(int ends[2]) { return pipe2(ends, O_CLOEXEC); }

int blerig_memory_file(void) { return memfd_create("blerig", MFD_CLOEXEC); }

int blerig_columns(int descriptor) {
  struct winsize size;
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static locale_t utf8;
static void load_utf8(void) { utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0); }

int blerig_character_width(unsigned character) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_utf8);
  if (!utf8) return 1;
  locale_t before = uselocale(utf8);
  int width = wcwidth((wchar_t)character);
  uselocale(before);
  return width < 0 ? 1 : width;
}

char **blerig_environment(void) { return environ; }
