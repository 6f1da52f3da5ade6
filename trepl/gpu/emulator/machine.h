// What a compiled kernel and the emulator's runtime know of each other.

namespace emulator {

typedef __SIZE_TYPE__ Size;
typedef __UINTPTR_TYPE__ Address;
typedef unsigned long long Word;

struct Triple {
  unsigned x, y, z;
};

// What a warp's threads may do together.
enum class Exchange { shuffle, ballot };

// The kernel's view of the GPU. The runtime keeps it up to date.
struct Machine {
  Triple thread, block, block_size, grid_size;
  unsigned lane;
  Address stacks, stacks_size;
  void (*barrier)(int line);
  Word (*exchange)(Exchange kind, unsigned mask, Word value, unsigned source_lane);
  void (*access)(Address address, Size size, bool is_store);
  void (*fault)(const char* what);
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
