// How a user's kernel calls the runtime: the compiler's checks, printf, assert and atomics.
//
// ThreadSanitizer's instrumentation is used, without its library, since AddressSanitizer's leaves
// out repeated accesses and those with constant indices, which races and counts both need.

#undef __shared__
// Alignment sets the arrays far apart, so that an overrun of one does not land in the next.
#define __shared__ __attribute__((aligned(1 << 17))) thread_local

#define UNWATCHED __attribute__((no_sanitize("thread", "undefined"), noinline))
#define HOOK extern "C" UNWATCHED __attribute__((used))
#define CALLER ((emulator::Address)__builtin_return_address(0))
#define WITHIN(pointer, start, size) ((emulator::Address)pointer - (emulator::Address)start < size)
// There is no runtime yet while the library loads and sets its variables.
#define CHECK_AS(mode, pointer, size, kind)                                                      \
  if (!WITHIN(pointer, emulator::machine.stacks, emulator::machine.stacks_size) &&               \
      !WITHIN(pointer, &emulator::machine, sizeof emulator::machine) &&                          \
      emulator::machine.check_access)                                                            \
    emulator::machine.check_access((emulator::Address)pointer, size, emulator::AccessKind::kind, \
                                   mode, CALLER);
#define CHECK(...) CHECK_AS(emulator::AccessMode::plain, __VA_ARGS__)
#define HOOKS_AS(mode, name, size)                                                           \
  HOOK void __tsan_##name##read##size(void* pointer) { CHECK_AS(mode, pointer, size, load) } \
  HOOK void __tsan_##name##write##size(void* pointer) { CHECK_AS(mode, pointer, size, store) }
#define HOOKS(name, size)                           \
  HOOKS_AS(emulator::AccessMode::plain, name, size) \
  HOOKS_AS(emulator::AccessMode::as_volatile, name##volatile_, size)

HOOKS(, 1) HOOKS(, 2) HOOKS(, 4) HOOKS(, 8) HOOKS(, 16)
HOOKS(unaligned_, 2) HOOKS(unaligned_, 4) HOOKS(unaligned_, 8) HOOKS(unaligned_, 16)
HOOK void __tsan_read_range(void* pointer, long size) { if (size) CHECK(pointer, size, load) }
HOOK void __tsan_write_range(void* pointer, long size) { if (size) CHECK(pointer, size, store) }
HOOK void __tsan_vptr_read(void**) {}
HOOK void __tsan_vptr_update(void*, void*) {}
HOOK void __tsan_init() {}

namespace emulator {

struct SourceLocation {
  const char* file;
  int line, column;
};

UNWATCHED inline void stop(const char* what) { machine.stop(what, CALLER, 0, 0); }

UNWATCHED inline int print(const char* format, ...) {
  __builtin_va_list values;
  __builtin_va_start(values, format);
  int length = machine.print(format, values);
  __builtin_va_end(values);
  return length;
}

UNWATCHED inline void* copy(void* to, const void* from, Size size) {
  if (size) { CHECK(from, size, load) CHECK(to, size, store) }
  return __builtin_memmove(to, from, size);
}

UNWATCHED inline void* fill(void* to, int byte, Size size) {
  if (size) CHECK(to, size, store)
  return __builtin_memset(to, byte, size);
}

// A thread yields only at a barrier or an exchange, so plain code is atomic.
template <class V, class Update> UNWATCHED V atomic(V* target, Update update) {
  if (WITHIN(target, machine.stacks, machine.stacks_size))
    machine.stop("an atomic needs global or shared memory, not a local variable", CALLER, 0, 0);
  CHECK(target, sizeof(V), atomic)
  V old = *target;
  *target = update(old);
  return old;
}

template <class V> UNWATCHED V swap(V* target, const V* expected, V value) {
  CHECK(target, sizeof(V), swap)
  V old = *target;
  if (!expected || old == *expected) *target = value;
  return old;
}

// What each `extern __shared__` array is bound to.
__attribute__((used, aligned(1 << 17))) static char dynamic_shared_bytes[max_block_shared_bytes];
static __shared__ char static_shared_start;

struct DynamicShared {
  template <class Array> operator Array&() const { return *(Array*)dynamic_shared_bytes; }
};

}  // namespace emulator

#ifdef __clang__
// Clang copies a struct, such as a half or a float4, by this call. Before version 15 it is memcpy.
#if __clang_major__ < 15
extern "C" void* __tsan_memcpy(void*, const void*, emulator::Size) __asm__("memcpy");
#endif
HOOK void* __tsan_memcpy(void* to, const void* from, emulator::Size size) {
  // Some versions do not check a copy's alignment. Its size tells the type, if all are CUDA's.
  const bool is_vector = !EMULATOR_OWN_STRUCTS && !(size & (size - 1));
  const auto mode = is_vector ? emulator::AccessMode::vector : emulator::AccessMode::plain;
  if (size) { CHECK_AS(mode, from, size, load) CHECK_AS(mode, to, size, store) }
  return __builtin_memmove(to, from, size);
}
HOOK void* __tsan_memmove(void* to, const void* from, emulator::Size size) {
  return emulator::copy(to, from, size);
}
HOOK void* __tsan_memset(void* to, int byte, emulator::Size size) {
  return emulator::fill(to, byte, size);
}
#endif

HOOK void __ubsan_handle_type_mismatch_v1(void*, void* pointer) {
  emulator::machine.stop("misaligned", CALLER, (emulator::Address)pointer, 0);
}
HOOK void __ubsan_handle_out_of_bounds(void* check, void* index) {
  struct Type { unsigned short kind, info; };
  struct Check { emulator::SourceLocation place; Type *array, *index; }& at = *(Check*)check;
  int unused_bits = 64 - (1 << (at.index->info >> 1));
  long long value = (long long)index;
  if (at.index->info & 1) value = value << unused_bits >> unused_bits;  // It is signed.
  emulator::machine.stop("index", CALLER, value, at.place.column);
}
HOOK void __ubsan_handle_divrem_overflow(void*, void*, void*) {
  emulator::machine.stop("integer division by zero", CALLER, 0, 0);
}
HOOK void __ubsan_handle_missing_return(void*) {
  emulator::machine.stop("a function ends without returning its value", CALLER, 0, 0);
}

HOOK void __wrap_malloc() { emulator::machine.stop("the emulator has no malloc", CALLER, 0, 0); }

extern "C" UNWATCHED __attribute__((visibility("default"))) char* emulated_shared_memory() {
  return &emulator::static_shared_start;
}

#undef CALLER
#undef HOOK
#undef HOOKS
#undef HOOKS_AS
#undef CHECK
#undef CHECK_AS
#undef UNWATCHED
#undef WITHIN

#define printf(...) emulator_print(__VA_ARGS__)
#define memcpy(...) emulator_copy(__VA_ARGS__)
#define memset(...) emulator_fill(__VA_ARGS__)
static constexpr auto& emulator_print = emulator::print;
static constexpr auto& emulator_copy = emulator::copy;
static constexpr auto& emulator_fill = emulator::fill;
namespace std {
using ::emulator_copy, ::emulator_fill, ::emulator_print;
}

#undef assert
#define assert(...) ((__VA_ARGS__) ? (void)0 : emulator::stop("assert(" #__VA_ARGS__ ") failed"))
#define __trap() emulator::stop("__trap() was called")
