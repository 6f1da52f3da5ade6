// Tells Python of a crash in the program's host code, which may let it go on.

#include <signal.h>
#include <stddef.h>

static int (*report)(int number, void *address);
static char spare_stack[1 << 20];  // The crash may be an overflow of the usual one.

static void on_crash(int number, siginfo_t *details, void *context) {
  if (report(number, details->si_addr)) return;
  signal(number, SIG_DFL);
  raise(number);
}

void trepl_watch_for_crashes(int (*callback)(int, void *)) {
  stack_t stack = {.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
  struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  report = callback;
  sigaltstack(&stack, NULL);
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) sigaction(numbers[i], &action, NULL);
}
