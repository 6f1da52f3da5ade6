// A stack for each thread of a block, so that a thread can stop at a barrier and go on later.

#include <sys/mman.h>

#if defined(__x86_64__) && !defined(EMULATOR_PORTABLE_FIBERS)
#define REGISTER_FIBERS
#else
#include <ucontext.h>
#endif

namespace emulator {

constexpr unsigned max_block_threads = 1024;
constexpr Size guard_size = 16 << 10;  // A whole number of pages everywhere.
constexpr Size stack_size = 128 << 10;

// Null if there is no room. Pages cost nothing until they are touched.
static char* map_stacks() {
  void* stacks = mmap(nullptr, max_block_threads * stack_size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
  if (stacks == MAP_FAILED) return nullptr;
  for (unsigned i = 0; i < max_block_threads; i++)
    mprotect((char*)stacks + i * stack_size, guard_size, PROT_NONE);
  return (char*)stacks;
}

#ifdef REGISTER_FIBERS

// swapcontext also saves the signal mask, a system call that costs far more than the switch.
struct Fiber {
  void *stack_pointer, *frame_pointer, *resume_at;

  void start_at(void (*body)(), char* stack, Size size) {
    stack_pointer = stack + size - 8;  // As if a call had pushed its return address.
    frame_pointer = nullptr;
    resume_at = (void*)body;
  }

  __attribute__((always_inline)) void switch_to(Fiber& other) {
    Fiber *from = this, *to = &other;
    asm volatile(
        "lea 1f(%%rip), %%rax\n"
        "mov %%rsp, (%0)\n  mov %%rbp, 8(%0)\n  mov %%rax, 16(%0)\n"
        "mov (%1), %%rsp\n  mov 8(%1), %%rbp\n  jmp *16(%1)\n"
        "1:"
        : "+D"(from), "+S"(to)
        :
        : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0",
          "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
          "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
  }
};

#else

struct Fiber {
  ucontext_t context;

  void start_at(void (*body)(), char* stack, Size size) {
    getcontext(&context);
    context.uc_stack.ss_sp = stack;
    context.uc_stack.ss_size = size;
    context.uc_link = nullptr;
    makecontext(&context, body, 0);
  }

  void switch_to(Fiber& other) { swapcontext(&context, &other.context); }
};

#endif

}  // namespace emulator
