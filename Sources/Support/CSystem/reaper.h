#pragma once
#include <sys/types.h>

void reaper_start(void);

/// Safe between vfork and exec.
void reaper_watch(pid_t group);
