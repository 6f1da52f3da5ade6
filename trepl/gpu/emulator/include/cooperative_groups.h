// Grids, blocks, and tiles of a warp. A grid cannot wait, since blocks run one after another.
#pragma once

namespace cooperative_groups {

struct thread_block {
  static void sync(int line = __builtin_LINE()) { emulator::machine.barrier(line, 0, false); }
  static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned num_threads() { return size(); }
  static unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

struct grid_group {
  static emulator::Word num_blocks() { return (emulator::Word)gridDim.x * gridDim.y * gridDim.z; }
  static emulator::Word block_rank() {
    return ((emulator::Word)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static emulator::Word size() { return num_blocks() * thread_block::size(); }
  static emulator::Word num_threads() { return size(); }
  static emulator::Word thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
};

template <unsigned N, class Parent = void> struct thread_block_tile {
  static_assert(N <= 32 && !(N & (N - 1)), "an emulated tile is a power of two up to 32");
  static constexpr unsigned size() { return N; }
  static constexpr unsigned num_threads() { return N; }
  static unsigned thread_rank() { return thread_block::thread_rank() % N; }
  static unsigned meta_group_rank() { return thread_block::thread_rank() / N; }
  static unsigned meta_group_size() { return (thread_block::size() + N - 1) / N; }
  static unsigned first_lane() { return emulator::machine.lane / N * N; }
  static unsigned mask() { return ~0u >> (32 - N) << first_lane(); }
  static void sync(int = 0) { __syncwarp(mask()); }
  static unsigned ballot(int vote) { return __ballot_sync(mask(), vote) >> first_lane(); }
  static int any(int vote) { return __any_sync(mask(), vote); }
  static int all(int vote) { return __all_sync(mask(), vote); }
  template <class V> static V shfl(V x, int rank) { return __shfl_sync(mask(), x, rank, N); }
  template <class V> static V shfl_up(V x, int by) { return __shfl_up_sync(mask(), x, by, N); }
  template <class V> static V shfl_down(V x, int by) { return __shfl_down_sync(mask(), x, by, N); }
  template <class V> static V shfl_xor(V x, int by) { return __shfl_xor_sync(mask(), x, by, N); }
};

inline grid_group this_grid() { return {}; }
inline thread_block this_thread_block() { return {}; }
template <unsigned N> thread_block_tile<N> tiled_partition(thread_block) { return {}; }
template <class Group> void sync(Group group, int line = __builtin_LINE()) { group.sync(line); }

}  // namespace cooperative_groups
