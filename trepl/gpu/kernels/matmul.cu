// Batched matrix product. A block makes SIDE x SIDE of the output, and a thread ITEMS x ITEMS.
//
// Given: In, from_In, Out, to_Out and SIDE.

#define THREADS_ACROSS (SIDE / ITEMS)
#define DEPTH 16

static_assert(THREADS_ACROSS * THREADS_ACROSS == BLOCK, "the threads must cover the tile");

// Either factor, as lines along the inner dimension: rows of the left, columns of the right.
struct Factor {
  int64_ lines, batch_stride, line_stride, inner_stride;
};

typedef T Slab[DEPTH][SIDE + 1];  // Padded against bank conflicts.

INLINE void load_slab(Slab& slab, const In* data, const Factor& factor, int lines, int depth) {
  // Neighbouring threads follow whichever direction is dense in memory.
  bool inner_is_dense = factor.inner_stride == 1;
#pragma unroll
  for (int n = 0; n < SIDE * DEPTH / BLOCK; n++) {
    uint32_ i = n * BLOCK + threadIdx.x;
    int line = inner_is_dense ? i / DEPTH : i % SIDE, inner = inner_is_dense ? i % DEPTH : i / SIDE;
    if (inner >= depth) continue;
    int64_ offset = line * factor.line_stride + inner * factor.inner_stride;
    slab[inner][line] = line < lines ? from_In(data[offset]) : (T)0;
  }
}

INLINE T multiply_add(T a, T b, T sum) {
#if T_IS_FLOAT
  return fma(a, b, sum);
#else
  return (T)((uint64_)a * (uint64_)b + (uint64_)sum);  // Unsigned, to wrap.
#endif
}

KERNEL matmul(Out* out, const In* left_data, const In* right_data, const Factor left,
              const Factor right, int64_ inner) {
  __shared__ Slab left_slab, right_slab;
  uint32_ tiles_down = (left.lines + SIDE - 1) / SIDE;
  uint32_ tiles_across = (right.lines + SIDE - 1) / SIDE;
  int64_ batch = blockIdx.x / tiles_across / tiles_down;
  int64_ top = (int64_)(blockIdx.x / tiles_across % tiles_down) * SIDE;
  int64_ edge = (int64_)(blockIdx.x % tiles_across) * SIDE;
  int rows = minimum<int64_>(SIDE, left.lines - top);
  int columns = minimum<int64_>(SIDE, right.lines - edge);
  left_data += batch * left.batch_stride + top * left.line_stride;
  right_data += batch * right.batch_stride + edge * right.line_stride;
  out += (batch * left.lines + top) * right.lines + edge;

  int row = threadIdx.x / THREADS_ACROSS * ITEMS, column = threadIdx.x % THREADS_ACROSS * ITEMS;
  bool has_output = row < rows && column < columns;

  // Products go to a slab's sum, those to `recent`, and that to `total`: one running sum of floats
  // would stop growing on a long inner dimension.
  T total[ITEMS][ITEMS] = {}, recent[ITEMS][ITEMS] = {};
  for (int64_ start = 0; start < inner; start += DEPTH) {
    int depth = minimum<int64_>(DEPTH, inner - start);
    load_slab(left_slab, left_data + start * left.inner_stride, left, rows, depth);
    load_slab(right_slab, right_data + start * right.inner_stride, right, columns, depth);
    __syncthreads();
    if (has_output) {
      T sums[ITEMS][ITEMS] = {};
      for (int k = 0; k < depth; k++)
#pragma unroll
        for (int i = 0; i < ITEMS; i++)
#pragma unroll
          for (int j = 0; j < ITEMS; j++)
            sums[i][j] = multiply_add(left_slab[k][row + i], right_slab[k][column + j], sums[i][j]);
      bool flush = start / DEPTH % 256 == 255 || start + DEPTH >= inner;
#pragma unroll
      for (int i = 0; i < ITEMS; i++)
#pragma unroll
        for (int j = 0; j < ITEMS; j++) {
          recent[i][j] += sums[i][j];
          if (!flush) continue;
          total[i][j] += recent[i][j];
          recent[i][j] = 0;
        }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < ITEMS; i++)
#pragma unroll
    for (int j = 0; j < ITEMS; j++)
      if (row + i < rows && column + j < columns)
        out[(row + i) * right.lines + column + j] = to_Out(total[i][j]);
}
