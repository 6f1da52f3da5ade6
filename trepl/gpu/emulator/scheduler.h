// Runs the threads of one block.
//
// Each warp runs as far as it can before the next starts, and each thread likewise. That is a
// schedule which the hardware may choose too, and the one that shows a missing barrier best.

#include <stdarg.h>
#include <stdio.h>

namespace emulator {

constexpr unsigned warp_size = 32;

enum class State : char { unstarted, ready, in_exchange, at_barrier, done };

struct Thread {
  Fiber fiber;
  Dim3 index;
  int barrier_line, barrier_site;
  bool vote;
  Word exchange_time;
  Exchange exchange;
  unsigned mask, source_lane;
  Word offered, received;
};

// One launch runs at a time, so its state can be global, where the hooks find it.
static struct {
  const Kernel* kernel;
  const char* arguments;
  bool reverse;
  Dim3 grid;
  Word block;  // Its number: see block_at.
  unsigned thread_count, current;
  bool none_waited, failed;
  char what[256], message[512];
  int failed_line, votes;
  Word time, block_time, barrier_time;  // A logical clock, which ticks at each synchronisation.
  void (*before_yield)();
  char* stacks;
  Fiber scheduler;
  State states[max_block_threads];
  Thread threads[max_block_threads];
} run;

template <class Count> static Count in_order(Count nth, Count count) {
  return run.reverse ? count - 1 - nth : nth;
}

static Dim3 block_at(Word number) {
  auto [across, down, deep] = run.grid;
  return {unsigned(number % across), unsigned(number / across % down),
          unsigned(number / across / down)};
}

static void enter(unsigned number) {
  run.current = number;
  run.kernel->machine->thread = run.threads[number].index;
  run.kernel->machine->lane = number % warp_size;
}

__attribute__((always_inline)) static inline void suspend(State state) {
  run.states[run.current] = state;
  run.none_waited = false;
  run.threads[run.current].fiber.switch_to(run.scheduler);
}

// Ends the launch, and reports the current thread.
__attribute__((format(printf, 1, 2))) static void fail(const char* format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(run.what, sizeof run.what, format, values);
  va_end(values);
  const Machine& at = *run.kernel->machine;
  snprintf(run.message, sizeof run.message, "%s, in block (%u, %u, %u), thread (%u, %u, %u)",
           run.what, at.block.x, at.block.y, at.block.z, at.thread.x, at.thread.y, at.thread.z);
  run.failed = true;
}

// A thread that has failed is never resumed.
static void fault(const char* what) {
  fail("%s", what);
  suspend(State::done);
}

static int barrier(int line, int site, bool vote) {
  if (run.before_yield) run.before_yield();
  Thread& thread = run.threads[run.current];
  thread.barrier_line = line, thread.barrier_site = site, thread.vote = vote;
  suspend(State::at_barrier);
  return run.votes;
}

static Word exchange(Exchange kind, unsigned mask, Word value, unsigned source_lane) {
  if (run.before_yield) run.before_yield();
  if (!(mask >> run.current % warp_size & 1))
    fault("a warp operation's mask leaves out its caller");
  Thread& thread = run.threads[run.current];
  thread.exchange = kind;
  thread.mask = mask;
  thread.offered = value;
  thread.source_lane = source_lane;
  suspend(State::in_exchange);
  return thread.received;
}

// Until some thread has to wait, the next takes over the same fiber: a plain loop.
static void thread_body() {
  const unsigned last = in_order(run.thread_count - 1, run.thread_count);
  for (;;) {
    run.kernel->run_thread(run.arguments);
    if (run.before_yield) run.before_yield();
    if (!run.none_waited || run.current == last) break;
    run.states[run.current] = State::done;
    enter(run.reverse ? run.current - 1 : run.current + 1);
  }
  run.states[run.current] = State::done;
  run.threads[run.current].fiber.switch_to(run.scheduler);
}

__attribute__((always_inline)) static inline void resume(unsigned number) {
  Fiber& fiber = run.threads[number].fiber;
  if (run.states[number] == State::unstarted) {
    Size stagger = number % 64 * 320;  // Or the tops of all stacks would share one cache set.
    fiber.start_at(thread_body, run.stacks + number * stack_size, stack_size - stagger);
  }
  enter(number);
  run.scheduler.switch_to(fiber);
}

// Completes each exchange that all its threads have reached. Returns whether there was one.
static bool complete_exchanges(unsigned first, unsigned count) {
  Thread* lanes = run.threads + first;
  State* states = run.states + first;
  unsigned alive = 0, waiting = 0;
  for (unsigned lane = 0; lane < count; lane++) {
    alive |= unsigned(states[lane] != State::done) << lane;
    waiting |= unsigned(states[lane] == State::in_exchange) << lane;
  }
  bool completed = false;
  while (waiting) {
    const Thread& leader = lanes[__builtin_ctz(waiting)];
    const bool is_active_query = leader.exchange == Exchange::active_lanes;
    unsigned group = 0, votes = 0;
    for (unsigned rest = waiting; rest; rest &= rest - 1) {
      unsigned lane = __builtin_ctz(rest);
      if (lanes[lane].mask != leader.mask || lanes[lane].exchange != leader.exchange) continue;
      if (is_active_query && lanes[lane].source_lane != leader.source_lane) continue;
      group |= 1u << lane;
      votes |= unsigned(lanes[lane].offered & 1) << lane;
    }
    waiting &= ~group;
    if (!is_active_query && group != (leader.mask & alive)) continue;
    run.time++;
    for (unsigned rest = group; rest; rest &= rest - 1) {
      unsigned lane = __builtin_ctz(rest), source = lanes[lane].source_lane % warp_size;
      Word shuffled = group >> source & 1 ? lanes[source].offered : ~Word(0);  // Else undefined.
      lanes[lane].received = leader.exchange == Exchange::shuffle ? shuffled : votes;
      lanes[lane].exchange_time = run.time;
      states[lane] = State::ready;
    }
    // A thread that has ended can no longer be waited for.
    for (unsigned rest = leader.mask & ~alive; rest; rest &= rest - 1)
      lanes[__builtin_ctz(rest)].exchange_time = run.time;
    completed = true;
  }
  return completed;
}

static void run_warp(unsigned first) {
  unsigned count = run.thread_count - first < warp_size ? run.thread_count - first : warp_size;
  do {
    for (unsigned nth = 0; nth < count && !run.failed; nth++) {
      unsigned number = first + in_order(nth, count);
      if (run.states[number] <= State::ready) resume(number);
    }
  } while (!run.failed && !run.none_waited && complete_exchanges(first, count));
}

// Called when no thread can move. Returns whether they were all at one barrier, now open.
static bool open_barrier() {
  unsigned first = 0;
  while (first < run.thread_count && run.states[first] == State::done) first++;
  if (first == run.thread_count) return false;
  const int line = run.threads[first].barrier_line, site = run.threads[first].barrier_site;
  run.barrier_time = ++run.time;
  run.votes = 0;
  for (unsigned number = 0; number < run.thread_count; number++) {
    const Thread& thread = run.threads[number];
    if (run.states[number] == State::at_barrier && thread.barrier_line == line &&
        thread.barrier_site == site) {
      run.votes += thread.vote;
      run.states[number] = State::ready;
      continue;
    }
    unsigned faulting = run.states[first] == State::in_exchange ? first : number;
    enter(faulting);
    if (run.states[faulting] == State::in_exchange)
      fail("a warp operation waits for threads that never reach it");
    else
      fail("the __syncthreads() on line %d is not reached by every thread", run.failed_line = line);
    return false;
  }
  return true;
}

static void run_block() {
  memset(run.states, (int)State::unstarted, run.thread_count);
  run.none_waited = true;
  run.block_time = run.barrier_time = ++run.time;
  unsigned warps = (run.thread_count + warp_size - 1) / warp_size;
  do {
    for (unsigned nth = 0; nth < warps && !run.failed; nth++) {
      run_warp(in_order(nth, warps) * warp_size);
      if (run.none_waited) return;
    }
  } while (!run.failed && open_barrier());
}

}  // namespace emulator
