// How every kernel is launched: a one-dimensional grid of blocks of BLOCK threads.

#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK)
#define METHOD __device__ __forceinline__

template <class V> INLINE V minimum(V a, V b) { return b < a ? b : a; }
template <class V> INLINE V maximum(V a, V b) { return a < b ? b : a; }

// A block takes one tile of BLOCK * ITEMS items, and neighbouring threads take neighbouring items,
// so that their accesses coalesce. This is the number of the thread's nth item.
INLINE int64_ item(int nth) { return ((int64_)blockIdx.x * ITEMS + nth) * BLOCK + threadIdx.x; }
