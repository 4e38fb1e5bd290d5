// Linux calls that Swift's Glibc module leaves out, or that Swift cannot make safely.
#pragma once
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/types.h>

/// Starts `argv` in its own process group, with no signal blocked, to die with this process.
/// `streams` become its standard input, output and error. Returns the pid, or minus an errno.
pid_t blerig_spawn(char *const argv[], char *const envp[], const char *folder, const int streams[3]);

/// Until this is called, the group of a spawned process is killed when this process ends, however it ends.
void blerig_forget(pid_t group);

/// Gives this thread, but not its children, real-time priority. Returns 0 or -1.
int blerig_raise_priority(void);

/// A descriptor that becomes readable when the process ends, or -1.
int blerig_pidfd(pid_t pid);

/// A pipe whose ends close on exec. Returns 0 or -1.
int blerig_pipe(int ends[2]);

/// An anonymous file in memory, or -1.
int blerig_memory_file(void);

/// From now on, each job that Swift would give to its pool of threads is first offered to `take`, on the thread that
/// made it. `take` returns 0 to leave it to the pool. Call it once.
void blerig_offer_jobs(int (*take)(void *job));

/// This thread's event loop, or null. Every `await` asks for it.
extern _Thread_local void *blerig_thread_loop;
static inline void *blerig_loop(void) { return blerig_thread_loop; }
static inline void blerig_set_loop(void *loop) { blerig_thread_loop = loop; }

/// The terminal's width, or 0 if `descriptor` is no terminal.
int blerig_columns(int descriptor);

/// The width of a character in terminal cells, whatever the user's locale is.
int blerig_character_width(unsigned character);

char **blerig_environment(void);
