// CUDA C for a host's C++ compiler. This much serves both the library's kernels and users'.

#define __CUDACC__ 1
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
// Blocks run one at a time, so one copy serves. As thread-local storage it has a segment of its
// own, which the runtime can measure, poison and guard.
#define __shared__ thread_local

namespace emulator {
static Machine machine;
}

#define threadIdx (emulator::machine.thread)
#define blockIdx (emulator::machine.block)
#define blockDim (emulator::machine.block_size)
#define gridDim (emulator::machine.grid_size)
#define __syncthreads() emulator::machine.barrier(__LINE__, __COUNTER__, false)

#define BUILT_IN static __forceinline__

// A warp is cut into parts of `width` lanes, and a lane reads within its own part.
template <class V> BUILT_IN V __shfl_sync(unsigned mask, V value, int lane, int width = 32) {
  union { V value; emulator::Word word; } both = {value};
  static_assert(sizeof value <= sizeof both.word, "a shuffle moves at most 8 bytes");
  unsigned source = (emulator::machine.lane & -width) | (lane & (width - 1));
  both.word = emulator::machine.exchange(emulator::Exchange::shuffle, mask, both.word, source);
  return both.value;
}

// It may also read an earlier part.
template <class V> BUILT_IN V __shfl_xor_sync(unsigned mask, V value, int flip, int width = 32) {
  int lane = emulator::machine.lane;
  return __shfl_sync(mask, value, (lane ^ flip) <= (lane | (width - 1)) ? lane ^ flip : lane);
}

template <class V>
BUILT_IN V __shfl_down_sync(unsigned mask, V value, unsigned by, int width = 32) {
  unsigned lane = emulator::machine.lane;
  return __shfl_sync(mask, value, lane % width + by < width ? lane + by : lane);
}

template <class V> BUILT_IN V __shfl_up_sync(unsigned mask, V value, unsigned by, int width = 32) {
  unsigned lane = emulator::machine.lane;
  return __shfl_sync(mask, value, lane % width >= by ? lane - by : lane);
}

BUILT_IN unsigned __ballot_sync(unsigned mask, int vote) {
  return emulator::machine.exchange(emulator::Exchange::ballot, mask, vote != 0, 0);
}

BUILT_IN void __syncwarp(unsigned mask = ~0u) { __ballot_sync(mask, 0); }

BUILT_IN emulator::Word __umul64hi(emulator::Word a, emulator::Word b) {
  return (unsigned __int128)a * b >> 64;
}

#undef BUILT_IN
