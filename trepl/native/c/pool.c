// A work-stealing thread pool, which runs every kernel's tasks.
//
// Each thread starts on a share of its own, which it will likely find in its cache from the kernel
// before, and then steals from the others'. So the caller never waits for a thread to wake: on a
// busy machine it does everything itself.

#include "pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#define MAX_THREADS 256
#define STACK_BYTES (4 << 20)
#define SPIN_SECONDS 1e-3  // Longer than Python takes between two kernels.

static struct {
  Task *task;
  void *const *data;
  const int64_t *plan;
  int threads;
} job;

static struct {
  _Alignas(128) atomic_llong next;
  int64_t end;
} shares[MAX_THREADS];

// A worker counts itself as `active` before it looks at `is_open`, and the caller closes before it
// waits for the active ones. So `job` never changes under a worker.
static atomic_int jobs, is_open, active, asleep, is_busy;
static int started;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;

static void work(int own) {
  for (int nth = 0; nth < job.threads; nth++) {
    const int share = (own + nth) % job.threads;
    for (int64_t number; (number = shares[share].next++) < shares[share].end;)
      job.task(job.data, job.plan, number);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void wait_for_job_after(int seen) {
  for (double until = now() + SPIN_SECONDS; now() < until; sched_yield())
    if (jobs != seen) return;
  pthread_mutex_lock(&lock);
  asleep++;
  while (jobs == seen) pthread_cond_wait(&wake, &lock);
  asleep--;
  pthread_mutex_unlock(&lock);
}

static void *worker_main(void *number) {
  for (const int own = (int)(long)number;;) {
    const int seen = jobs;
    active++;
    if (is_open && own < job.threads) work(own);
    active--;
    wait_for_job_after(seen);
  }
  return 0;
}

// If a thread cannot start, the others steal its share.
static void start_workers(int wanted) {
  sigset_t all, before;
  pthread_attr_t settings;
  pthread_t thread;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // Signals are for Python's threads.
  pthread_attr_init(&settings);
  pthread_attr_setstacksize(&settings, STACK_BYTES);
  while (started < wanted) pthread_create(&thread, &settings, worker_main, (void *)(long)++started);
  pthread_attr_destroy(&settings);
  pthread_sigmask(SIG_SETMASK, &before, 0);
}

static void reset_after_fork(void) {
  started = 0;
  is_open = 0;
  active = 0;
  asleep = 0;
  is_busy = 0;
  pthread_mutex_init(&lock, 0);
  pthread_cond_init(&wake, 0);
}

__attribute__((constructor)) static void register_fork_handler(void) {
  pthread_atfork(0, 0, reset_after_fork);
}

void run_tasks(Task *task, void *const *data, const int64_t *plan, int64_t tasks, int threads) {
  if (threads > tasks) threads = tasks;
  if (threads > MAX_THREADS) threads = MAX_THREADS;
  if (threads < 2 || atomic_exchange(&is_busy, 1)) {
    for (int64_t number = 0; number < tasks; number++) task(data, plan, number);
    return;
  }
  if (started < threads - 1) start_workers(threads - 1);
  job.task = task, job.data = data, job.plan = plan, job.threads = threads;
  for (int share = 0; share < threads; share++) {
    shares[share].next = tasks * share / threads;
    shares[share].end = tasks * (share + 1) / threads;
  }
  is_open = 1;
  jobs++;
  if (asleep) {
    pthread_mutex_lock(&lock);
    pthread_cond_broadcast(&wake);
    pthread_mutex_unlock(&lock);
  }
  work(0);
  is_open = 0;
  while (active) sched_yield();
  is_busy = 0;
}
