// Matrix products whose factors are any strided views, such as the windows of a convolution.
// Given: Stored and read_element; MAX_ROWS and MAX_COLUMNS, of a tile.
// The data are the output, of T, and the two factors. The plan is a tile's height and width, whether
// each factor's inner dimension is contiguous, and the loops of the batch, the rows, the columns
// and the inner dimensions, each over all three. A task is one tile of one matrix.
//
// As in BLIS, blocks of both factors are packed into panels in the order that `micro_kernel` reads.

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

// The sums of HEIGHT by WIDTH elements fill three quarters of the vector registers.
#if defined(__AVX512F__) || defined(__aarch64__)
#define HEIGHT 12
#else
#define HEIGHT 6
#endif
#define LANES (int)(VECTOR_BYTES / sizeof(T))
#define WIDTH (2 * LANES)
#define DEPTH (int)(1024 / sizeof(T))

typedef T Vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T)), may_alias));

// The offsets of a range of a loop's elements, in two operands.
typedef struct {
  int64_ count, first[MAX_COLUMNS], second[MAX_COLUMNS];
} Offsets;

static __thread struct {
  _Alignas(64) T left[MAX_ROWS * DEPTH], right[WIDTH * DEPTH];
} panels;

static void list_offsets(Offsets *offsets, const Loop *loop, int first, int second, int64_ begin,
                         int64_ most) {
  const int64_ first_step = row_step(loop, first), second_step = row_step(loop, second);
  int64_ count = 0;
  Row row;
  EACH_ROW(row, loop, 3, begin, minimum(begin + most, loop->count))
    for (int64_ i = 0; i < row.length; i++, count++) {
      offsets->first[count] = row.offset[first] + i * first_step;
      offsets->second[count] = row.offset[second] + i * second_step;
    }
  offsets->count = count;
}

INLINE int are_consecutive(const int64_ *offsets, int count) {
  int all = 1;
  for (int i = 1; i < count; i++) all &= offsets[i] == offsets[0] + i;
  return all;
}

INLINE int64_ run_length(const int64_ *offsets, int64_ most) {
  int64_ length = 1;
  while (length < most && offsets[length] == offsets[0] + length) length++;
  return length;
}

// Interleaves `width` lines. If there are fewer, the last repeats, and its products are dropped.
INLINE void interleave(T *restrict to, const Stored *factor, const int64_ *lines, int64_ count,
                       const int64_ *inner, int64_ depth, const int width, const int in_runs) {
  const Stored *from[width];
  for (int j = 0; j < width; j++) from[j] = factor + lines[minimum(j, count - 1)];
  if (!in_runs && count >= width && are_consecutive(lines, width)) {
    for (int64_ k = 0; k < depth; k++)
#pragma omp simd
      for (int j = 0; j < width; j++) to[k * width + j] = read_element(from[0][inner[k] + j]);
    return;
  }
  for (int64_ k = 0, length; k < depth; k += length, to += length * width) {
    length = in_runs ? run_length(inner + k, depth - k) : 1;
    const int64_ start = inner[k];
#pragma GCC ivdep
    for (int64_ i = 0; i < length; i++)
#pragma GCC unroll 16
      for (int j = 0; j < width; j++) to[i * width + j] = read_element(from[j][start + i]);
  }
}

// Where the left factor's rows are contiguous they stay rows, DEPTH apart; else they interleave.
#define LEFT(panel, i, k) (panel)[in_runs ? (i) * DEPTH + (k) : (k) * HEIGHT + (i)]

INLINE void pack_left(T *restrict panels, const Stored *factor, const Offsets *rows,
                      const int64_ *inner, int64_ depth, int in_runs) {
  if (!in_runs) {
    for (int64_ i = 0; i < rows->count; i += HEIGHT)
      interleave(panels + i * DEPTH, factor, rows->second + i, rows->count - i, inner, depth, HEIGHT, 0);
    return;
  }
  const int64_ padded = (rows->count + HEIGHT - 1) / HEIGHT * HEIGHT;
  for (int64_ k = 0, length; k < depth; k += length) {
    length = run_length(inner + k, depth - k);
    for (int64_ i = 0; i < padded; i++) {
      const Stored *from = factor + rows->second[minimum(i, rows->count - 1)] + inner[k];
#pragma omp simd
      for (int64_ j = 0; j < length; j++) panels[i * DEPTH + k + j] = read_element(from[j]);
    }
  }
}

// Prefetches some of the cache lines of the right factor's next panel: there are about `depth`.
INLINE void fetch(const Stored *factor, const int64_ *lines, const int64_ *inner, int64_ begin,
                  int64_ end, int in_runs) {
  for (int64_ k = begin; k < end; k++) {
    const int64_ at = in_runs ? lines[k % WIDTH] + inner[k] : lines[WIDTH - 1] + inner[k];
    __builtin_prefetch(factor + at, 0, 2);
  }
}

INLINE void add_products(Vector sums[HEIGHT][2], const T *left, const T *right, int64_ depth,
                         const int in_runs) {
#pragma GCC unroll 1  // Unrolled, it runs out of registers.
  for (int64_ k = 0; k < depth; k++) {
    const Vector low = ((const Vector *)right)[k], high = ((const Vector *)right)[DEPTH + k];
#pragma GCC unroll 12
    for (int i = 0; i < HEIGHT; i++) {
      sums[i][0] += LEFT(left, i, k) * low;
      sums[i][1] += LEFT(left, i, k) * high;
    }
  }
}

// The product of two panels is added to the output, or, the first time, replaces it.
INLINE void micro_kernel(T *out, const int64_ *rows, int height, const int64_ *columns, int width,
                         int is_dense, const T *left, int in_runs, const T *right, int64_ depth,
                         int adds) {
  Vector sums[HEIGHT][2];
#pragma GCC unroll 12
  for (int i = 0; i < HEIGHT; i++) {
    sums[i][0] = sums[i][1] = (Vector){0};
    const T *row = out + rows[i < height ? i : 0];
    __builtin_prefetch(row + columns[0], 1);
    __builtin_prefetch(row + columns[width - 1], 1);
  }
  if (in_runs) add_products(sums, left, right, depth, 1);
  else add_products(sums, left, right, depth, 0);
  Vector spilled[HEIGHT][2];
#pragma GCC unroll 12
  for (int i = 0; i < HEIGHT; i++)
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
      if (!is_dense) spilled[i][half] = sums[i][half];
      if (!is_dense || i >= height) continue;
      Vector *to = (Vector *)(out + rows[i] + columns[half * LANES]);
      if (adds) sums[i][half] += *to;
      *to = sums[i][half];
    }
  for (int i = 0; i < height && !is_dense; i++)
    for (int j = 0; j < width; j++) {
      T *to = out + rows[i] + columns[j], sum = spilled[i][j / LANES][j % LANES];
      *to = adds ? *to + sum : sum;
    }
}

TASK(contract) {
  const int left_in_runs = plan[2], right_in_runs = plan[3];
  const Loop *batch = (const Loop *)(plan + 4), *down = loop_after(batch);
  const Loop *across = loop_after(down), *through = loop_after(across);
  const int64_ tiles_down = (down->count + plan[0] - 1) / plan[0];
  const int64_ tiles_across = (across->count + plan[1] - 1) / plan[1];
  Row matrix;
  first_row(&matrix, batch, 3, number / (tiles_down * tiles_across), batch->count);
  T *out = (T *)data[0] + matrix.offset[0], *left = panels.left, *right = panels.right;
  const Stored *factor = (const Stored *)data[2] + matrix.offset[2];
  Offsets rows, columns, inner;
  list_offsets(&rows, down, 0, 1, number / tiles_across % tiles_down * plan[0], plan[0]);
  list_offsets(&columns, across, 0, 2, number % tiles_across * plan[1], plan[1]);
  for (int64_ done = 0; done < through->count; done += DEPTH) {
    list_offsets(&inner, through, 1, 2, done, DEPTH);
    const int64_ depth = inner.count;
    pack_left(left, (const Stored *)data[1] + matrix.offset[1], &rows, inner.first, depth,
              left_in_runs);
    for (int64_ j = 0; j < columns.count; j += WIDTH) {
      const int64_ width = minimum(WIDTH, columns.count - j), *positions = columns.first + j;
      const int is_dense = width == WIDTH && are_consecutive(positions, LANES) &&
                           are_consecutive(positions + LANES, LANES);
      for (int half = 0; half < 2; half++) {
        const int64_ first = minimum(half * LANES, width - 1);
        T *to = right + half * LANES * DEPTH;
        const int64_ *lines = columns.second + j + first;
        if (right_in_runs) interleave(to, factor, lines, width - first, inner.second, depth, LANES, 1);
        else interleave(to, factor, lines, width - first, inner.second, depth, LANES, 0);
      }
      const int64_ share = depth * HEIGHT / rows.count + 1;
      for (int64_ i = 0, fetched = 0; i < rows.count; i += HEIGHT, fetched += share) {
        if (j + 2 * WIDTH <= columns.count)
          fetch(factor, columns.second + j + WIDTH, inner.second, fetched,
                minimum(fetched + share, depth), right_in_runs);
        micro_kernel(out, rows.first + i, minimum(HEIGHT, rows.count - i), positions, width,
                     is_dense, left + i * DEPTH, left_in_runs, right, depth, done > 0);
      }
    }
  }
}
