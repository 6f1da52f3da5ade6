// A kernel's entry point for the runtime, and the hooks of the compiler's bounds checks.

#ifdef __clang__
#define UNCHECKED __attribute__((no_sanitize("coverage", "thread", "undefined")))
#define ACCESS_HOOK(kind, size) __sanitizer_cov_##kind##size
#else
#define UNCHECKED __attribute__((no_sanitize("kernel-address", "thread", "undefined")))
#define ACCESS_HOOK(kind, size) __asan_##kind##size##_noabort
#endif

namespace emulator {

template <class> constexpr bool is_pointer = false;
template <class Target> constexpr bool is_pointer<Target*> = true;

static char* shared_anchor() {
  static thread_local char anchor;
  return &anchor;
}

template <auto kernel> struct Entry;

template <class... P, void (*kernel)(P...)> struct Entry<kernel> {
  // Braces evaluate from left to right, which the arguments of a call need not.
  struct Call {
    UNCHECKED __forceinline__ Call(const P&... arguments) { kernel(arguments...); }
  };

  UNCHECKED static void run_thread(const char* packed) {
    Size end = 0;
    Call{*(const P*)(packed + (end = aligned(end, alignof(P)) + sizeof(P)) - sizeof(P))...};
  }

  static constexpr Parameter parameters[] = {{sizeof(P), alignof(P), is_pointer<P>}..., {}};
  static constexpr Kernel description = {&machine, run_thread, shared_anchor, parameters,
                                         sizeof...(P)};
};

}  // namespace emulator

#define EMULATOR_ENTRY(name)                                                                    \
  extern "C" __attribute__((visibility("default"))) const emulator::Kernel* emulated_kernel() { \
    return &emulator::Entry<name>::description;                                                 \
  }

#ifdef EMULATOR_CHECKS

// A sanitiser's instrumentation calls these, in place of its runtime library.
#define HOOK extern "C" UNCHECKED __attribute__((used)) void
#define ACCESS(size, is_store)                                               \
  {                                                                          \
    emulator::Address address = (emulator::Address)pointer;                  \
    if (address - emulator::machine.stacks >= emulator::machine.stacks_size) \
      emulator::machine.check_bounds(address, size, is_store);               \
  }
#define ACCESS_HOOKS(size)                                        \
  HOOK ACCESS_HOOK(load, size)(void* pointer) ACCESS(size, false) \
  HOOK ACCESS_HOOK(store, size)(void* pointer) ACCESS(size, true)

ACCESS_HOOKS(1) ACCESS_HOOKS(2) ACCESS_HOOKS(4) ACCESS_HOOKS(8) ACCESS_HOOKS(16)
HOOK __asan_loadN_noabort(void* pointer, long size) ACCESS(size, false)
HOOK __asan_storeN_noabort(void* pointer, long size) ACCESS(size, true)
HOOK __asan_handle_no_return() {}
HOOK __ubsan_handle_type_mismatch_v1(void*, void*) {
  emulator::machine.fault("misaligned address");
}
HOOK __ubsan_handle_out_of_bounds(void*, void*) {
  emulator::machine.fault("index outside a local or shared array");
}

#undef ACCESS
#undef ACCESS_HOOKS
#undef HOOK

#endif
#undef ACCESS_HOOK
#undef UNCHECKED
