// Takes the place of pthreadpool's src/pthreads.c, whose caller spins until every worker has turned
// up. Here it takes over the work of any that is late, and waits only for those that have begun.
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "pthreadpool.h"
#include "threadpool-atomics.h"
#include "threadpool-common.h"
#include "threadpool-object.h"
#include "threadpool-utils.h"

// How long each side spins before it sleeps. A worker should outlast the operators that Lite runs
// between two of XNNPACK's.
enum { kWorkerNanoseconds = 300000, kCallerNanoseconds = 50000 };

// A number that threads can wait on.
struct PTHREADPOOL_CACHELINE_ALIGNED Signal {
  atomic_uint value, sleepers;
};

// Lies just before the library's own part.
struct State {
  struct Signal job;  // Counts up, and is odd while workers may join in.
  struct Signal inside;
  atomic_bool ending;
  size_t workers;
  unsigned forks;
};

static unsigned forks_so_far;
static void CountFork(void) { forks_so_far++; }
__attribute__((constructor)) static void WatchForks(void) { pthread_atfork(NULL, NULL, CountFork); }

static struct State* StateOf(struct pthreadpool* pool) { return (struct State*)pool - 1; }

static int64_t Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void AwaitChange(struct Signal* signal, unsigned from, bool is_worker) {
  const int64_t end = Now() + (is_worker ? kWorkerNanoseconds : kCallerNanoseconds);
  do {
    for (int i = 0; i < 64; i++) {
      if (signal->value != from) return;
      pthreadpool_yield();
    }
    if (is_worker) sched_yield();  // It may share a CPU with the caller.
  } while (Now() < end);
  signal->sleepers++;
  syscall(SYS_futex, &signal->value, FUTEX_WAIT_PRIVATE, from, NULL);
  signal->sleepers--;
}

static void Wake(struct Signal* signal) {
  if (signal->sleepers) syscall(SYS_futex, &signal->value, FUTEX_WAKE_PRIVATE, INT_MAX);
}

// Does the thread's share of the job, and then whatever is left of the others'.
static void Work(struct pthreadpool* pool, struct thread_info* thread) {
  const struct fpu_state before = get_fpu_state();
  const bool flush =
      pthreadpool_load_relaxed_uint32_t(&pool->flags) & PTHREADPOOL_FLAG_DISABLE_DENORMALS;
  if (flush) disable_fpu_denormals();
  ((thread_function_t)pthreadpool_load_relaxed_void_p(&pool->thread_function))(pool, thread);
  if (flush) set_fpu_state(before);
}

static void* Serve(void* argument) {
  struct thread_info* thread = argument;
  struct State* state = StateOf(thread->threadpool);
  for (;;) {
    const unsigned job = state->job.value;
    if (state->ending) return NULL;
    if (job % 2) {
      state->inside.value++;
      if (state->job.value == job) Work(thread->threadpool, thread);
      if (!--state->inside.value) Wake(&state->inside);
    }
    while (state->job.value == job) AwaitChange(&state->job, job, true);
  }
}

// If a thread cannot start, the others do its share.
static void StartWorkers(struct pthreadpool* pool) {
  struct State* state = memset(StateOf(pool), 0, sizeof(struct State));
  state->forks = forks_so_far;
  pthread_mutex_init(&pool->execution_mutex, NULL);
  while (state->workers + 1 < pool->threads_count.value) {
    struct thread_info* thread = &pool->threads[state->workers + 1];
    if (pthread_create(&thread->thread_object, NULL, Serve, thread)) break;
    state->workers++;
  }
}

struct pthreadpool* pthreadpool_create(size_t count) {
  if (!count) count = sysconf(_SC_NPROCESSORS_ONLN);
  const size_t size =
      sizeof(struct State) + sizeof(struct pthreadpool) + count * sizeof(struct thread_info);
  struct State* state = aligned_alloc(PTHREADPOOL_CACHELINE_SIZE, size);
  if (!state) return NULL;
  memset(state, 0, size);
  struct pthreadpool* pool = (struct pthreadpool*)(state + 1);
  pool->threads_count = fxdiv_init_size_t(count);
  for (size_t i = 0; i < count; i++) {
    pool->threads[i].thread_number = i;
    pool->threads[i].threadpool = pool;
  }
  StartWorkers(pool);
  return pool;
}

PTHREADPOOL_INTERNAL void pthreadpool_parallelize(struct pthreadpool* pool,
                                                  thread_function_t function, const void* params,
                                                  size_t params_size, void* task, void* context,
                                                  size_t tasks, uint32_t flags) {
  struct State* state = StateOf(pool);
  if (state->forks != forks_so_far) StartWorkers(pool);
  pthread_mutex_lock(&pool->execution_mutex);
  pthreadpool_store_relaxed_void_p(&pool->thread_function, (void*)function);
  pthreadpool_store_relaxed_void_p(&pool->task, task);
  pthreadpool_store_relaxed_void_p(&pool->argument, context);
  pthreadpool_store_relaxed_uint32_t(&pool->flags, flags);
  if (params_size) memcpy(&pool->params, params, params_size);
  const struct fxdiv_result_size_t share = fxdiv_divide_size_t(tasks, pool->threads_count);
  for (size_t i = 0, start = 0; i < pool->threads_count.value; i++) {
    const size_t length = share.quotient + (i < share.remainder);
    pthreadpool_store_relaxed_size_t(&pool->threads[i].range_start, start);
    pthreadpool_store_relaxed_size_t(&pool->threads[i].range_length, length);
    pthreadpool_store_relaxed_size_t(&pool->threads[i].range_end, start += length);
  }
  state->job.value++;
  Wake(&state->job);
  Work(pool, &pool->threads[0]);
  state->job.value++;
  for (unsigned inside; (inside = state->inside.value);) AwaitChange(&state->inside, inside, false);
  pthread_mutex_unlock(&pool->execution_mutex);
}

void pthreadpool_destroy(struct pthreadpool* pool) {
  if (!pool) return;
  struct State* state = StateOf(pool);
  if (state->forks == forks_so_far) {
    state->ending = true;
    state->job.value += 2;
    Wake(&state->job);
    for (size_t i = 1; i <= state->workers; i++) pthread_join(pool->threads[i].thread_object, NULL);
    pthread_mutex_destroy(&pool->execution_mutex);
  }
  free(state);
}
