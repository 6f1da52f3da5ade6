// Ends a user's kernel, and not the process, at a Ctrl-C or at a fault that no check foresaw.

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

namespace emulator {

constexpr int caught_signals[] = {SIGINT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};

static struct {
  pthread_t runner;
  sigjmp_buf exit;
  struct sigaction outer[NSIG];
  volatile sig_atomic_t is_running, is_deferring, is_interrupted;
  Address address;
  alignas(16) char stack[256 << 10];  // The kernel's own may be the one that overflowed.
} guard;

static void leave_kernel(int number) {
  guard.is_running = false;
  siglongjmp(guard.exit, number);
}

// Defers a Ctrl-C to the end of its scope.
struct DeferInterrupts {
  DeferInterrupts() { guard.is_deferring = true; }
  ~DeferInterrupts() {
    guard.is_deferring = false;
    if (guard.is_interrupted) leave_kernel(SIGINT);
  }
};

static void on_signal(int number, siginfo_t* info, void*) {
  bool is_runner = pthread_equal(pthread_self(), guard.runner);
  if (number == SIGINT) {
    guard.is_interrupted = true;
    if (!guard.is_running) return;
    if (!is_runner) pthread_kill(guard.runner, SIGINT);
    else if (!guard.is_deferring) leave_kernel(SIGINT);
  } else if (is_runner && guard.is_running) {
    guard.address = (Address)info->si_addr;
    leave_kernel(number);
  } else {
    sigaction(number, &guard.outer[number], nullptr);  // Not ours: the instruction faults again.
  }
}

// The signal that ended the work, or 0. A Ctrl-C then goes on to whoever handled it before.
template <class Work> static int guarded(Work work) {
  guard.runner = pthread_self();
  guard.is_deferring = guard.is_interrupted = false;
  stack_t own_stack = {}, outer_stack;
  own_stack.ss_sp = guard.stack, own_stack.ss_size = sizeof guard.stack;
  sigaltstack(&own_stack, &outer_stack);
  struct sigaction action = {};
  action.sa_sigaction = on_signal, action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (int number : caught_signals) {
    sigaction(number, nullptr, &guard.outer[number]);
    if (guard.outer[number].sa_handler != SIG_IGN || number != SIGINT)
      sigaction(number, &action, nullptr);
  }

  const int ended_by = sigsetjmp(guard.exit, true);
  if (!ended_by) {
    guard.is_running = true;
    if (guard.is_interrupted) leave_kernel(SIGINT);
    work();
    guard.is_running = false;
  }

  for (int number : caught_signals) sigaction(number, &guard.outer[number], nullptr);
  sigaltstack(&outer_stack, nullptr);
  if (guard.is_interrupted) raise(SIGINT);
  return ended_by;
}

}  // namespace emulator
