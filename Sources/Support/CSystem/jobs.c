// Swift's runtime sends a job that belongs to no actor to its pool of threads, by way of this hook.
#include "CSystem.h"

#define SWIFT_CALL __attribute__((swiftcall))

typedef SWIFT_CALL void (*Enqueue)(void *job);
extern SWIFT_CALL void (*swift_task_enqueueGlobal_hook)(void *job, Enqueue to_pool);

_Thread_local void *blerig_thread_loop;

static int (*taker)(void *job);

static SWIFT_CALL void offer(void *job, Enqueue to_pool) {
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  if (!taker(job)) to_pool(job);
}

void blerig_offer_jobs(int (*take)(void *job)) {
  taker = take;
  // Another thread must not see the hook before the taker.
  __atomic_thread_fence(__ATOMIC_RELEASE);
  swift_task_enqueueGlobal_hook = offer;
}
