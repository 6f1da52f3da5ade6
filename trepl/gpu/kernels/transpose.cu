// A copy from a column-major source to a row-major output. A block transposes
// one tile in shared memory, so that both its loads and its stores coalesce.

#include "layout.cuh"

// The operands of `matrices` are the output and the source. It starts with the parameters of map.cu.
KERNEL transpose(Bits* __restrict__ out, const Bits* __restrict__ source, int64_ no_scalar,
                 const Layout<2> matrices, int64_ rows, int64_ columns, int64_ out_row_step,
                 int64_ source_column_step, uint32_ tiles_down, uint32_ tiles_across) {
  __shared__ Bits tile[SIDE][SIDE + 1];  // The spare column puts a column's elements in all banks.
  const Offsets<2> at = locate(matrices, blockIdx.x / (tiles_down * tiles_across));
  const int64_ top = (int64_)(blockIdx.x / tiles_across % tiles_down) * SIDE;
  const int64_ left = (int64_)(blockIdx.x % tiles_across) * SIDE;
  const int near = threadIdx.x % SIDE;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const int far = threadIdx.x / SIDE + i * (BLOCK / SIDE);
    if (top + near < rows && left + far < columns)
      tile[far][near] = source[at.of[1] + (left + far) * source_column_step + top + near];
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const int far = threadIdx.x / SIDE + i * (BLOCK / SIDE);
    if (top + far < rows && left + near < columns)
      out[at.of[0] + (top + far) * out_row_step + left + near] = tile[near][far];
  }
}
