// CUDA's vector types, with their alignments, and the built-in variables.

#define VECTORS(name, V)                                                               \
  struct name##1 { V x; };                                                             \
  struct alignas(2 * sizeof(V)) name##2 { V x, y; };                                   \
  struct name##3 { V x, y, z; };                                                       \
  struct alignas(sizeof(V) < 4 ? 4 * sizeof(V) : 16) name##4 { V x, y, z, w; };        \
  inline name##1 make_##name##1(V x) { return {x}; }                                   \
  inline name##2 make_##name##2(V x, V y) { return {x, y}; }                           \
  inline name##3 make_##name##3(V x, V y, V z) { return {x, y, z}; }                   \
  inline name##4 make_##name##4(V x, V y, V z, V w) { return {x, y, z, w}; }

VECTORS(char, signed char) VECTORS(uchar, unsigned char)
VECTORS(short, short) VECTORS(ushort, unsigned short)
VECTORS(int, int) VECTORS(uint, unsigned)
VECTORS(long, long) VECTORS(ulong, unsigned long)
VECTORS(longlong, long long) VECTORS(ulonglong, unsigned long long)
VECTORS(float, float) VECTORS(double, double)
#undef VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

// Variables, where the library's kernels have macros, so that a user's own may take these names.
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim
static const uint3& threadIdx = (const uint3&)emulator::machine.thread;
static const uint3& blockIdx = (const uint3&)emulator::machine.block;
static const dim3& blockDim = (const dim3&)emulator::machine.block_size;
static const dim3& gridDim = (const dim3&)emulator::machine.grid_size;
constexpr int warpSize = 32;
