// What a compiled kernel and the emulator's runtime know of each other.

namespace emulator {

typedef __SIZE_TYPE__ Size;
typedef __UINTPTR_TYPE__ Address;
typedef unsigned long long Word;

struct Dim3 {
  unsigned x, y, z;
};

// What a warp's threads may do together. `active_lanes` is for __activemask().
enum class Exchange { shuffle, ballot, active_lanes };

// An atomic both loads and stores. A swap is an atomicCAS or an atomicExch.
enum class AccessKind : char { load, store, atomic, swap };

// A vector is a struct that must be aligned to its size, where the compiler does not check that.
enum class AccessMode : char { plain, as_volatile, vector };

constexpr Size max_shared_bytes = 48 << 10;  // Of static shared memory.
constexpr Size max_block_shared_bytes = 64 << 10;

// The kernel's view of the GPU. The runtime keeps it up to date.
struct Machine {
  Dim3 thread, block, block_size, grid_size;
  unsigned lane;
  Address stacks, stacks_size;
  int (*barrier)(int line, int site, bool vote);  // Gives the number of votes.
  Word (*exchange)(Exchange kind, unsigned mask, Word value, unsigned source_lane);
  void (*check_bounds)(Address address, Size size, bool is_store);
  void (*fault)(const char* what);
  // For users' kernels. `code` is the address of the instruction.
  void (*check_access)(Address address, Size size, AccessKind kind, AccessMode mode, Address code);
  void (*fence)();
  void (*stop)(const char* what, Address code, Address value, int column);
  int (*print)(const char* format, __builtin_va_list values);
};

struct Parameter {
  unsigned size, alignment;
  bool is_pointer;
};

struct Kernel {
  Machine* machine;
  void (*run_thread)(const char* arguments);
  char* (*shared_anchor)();  // A byte of the calling host thread's shared memory.
  const Parameter* parameters;
  unsigned parameter_count;
};

constexpr Size aligned(Size offset, Size alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

}  // namespace emulator
