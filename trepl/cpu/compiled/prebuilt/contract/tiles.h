// A product of any strided views, such as the windows of a convolution, by tiles.
//
// As in BLIS, blocks of both factors are packed into panels in the order that `multiply_panels` reads.

// The sums of HEIGHT by WIDTH elements fill three quarters of the vector registers.
#if defined(__AVX512F__) || defined(__aarch64__)
#define HEIGHT 12
#else
#define HEIGHT 6
#endif
#define WIDTH (2 * LANES)
#define DEPTH (8192 / BITS)  // Whole chains.
#define MAX_ROWS 288
#define MAX_COLUMNS 512
#define NARROW 128  // For so few columns, interleaving the left factor costs more than it saves.

// Whole vectors are written, so there is room after the panels.
static __thread struct Panels {
  _Alignas(64) T left[MAX_ROWS * DEPTH + LANES * WIDTH], right[(DEPTH + LANES + 1) * WIDTH];
} thread_panels;

// Where some rows, columns or terms are in one operand. From each on, `run` of them are consecutive.
// The last offset is repeated, so that a whole vector of lines can always be read.
typedef struct {
  int64_ at[MAX_COLUMNS + LANES];
  int run[MAX_COLUMNS + LANES];
} Offsets;

static __attribute__((noinline)) void list_offsets(Offsets *offsets, const Loop *loop, int operand, Range range) {
  const int64_ step = row_step(loop, operand);
  const int count = length(range);
  if (loop->dims <= 1) {
    for (int first = 0; first < count + LANES; first += LANES)
#pragma omp simd
      for (int j = 0; j < LANES; j++) {
        const int i = first + j < count ? first + j : count - 1;
        offsets->at[first + j] = (range.begin + i) * step;
        offsets->run[first + j] = step == 1 ? count - i : 1;
      }
    return;
  }
  int64_ *at = offsets->at;
  Row row;
  EACH_ROW(row, loop, 2, range.begin, range.end)
    for (int64_ i = 0; i < row.length; i++) *at++ = row.offset[operand] + i * step;
  for (int i = 0; i < LANES; i++) at[i] = at[-1];
  for (int i = count - 1, run = 0; i >= 0; i--)
    offsets->run[i] = run = offsets->at[i + 1] == offsets->at[i] + 1 ? run + 1 : 1;
}

// A stretch of `Offsets`.
typedef struct {
  const int64_ *at;
  const int *run;
  int count;
} Lines;

INLINE Lines lines_of(const Offsets *offsets, int first, int count) {
  return (Lines){offsets->at + first, offsets->run + first, count};
}

// How many of them, from `first` on, one vector can take.
INLINE int vector_run(Lines lines, int first) {
  return minimum(minimum(lines.run[first], lines.count - first), LANES);
}

// The longest run at the start, where the first may have been cut short.
INLINE int usual_run(Lines lines) {
  const int first = vector_run(lines, 0), second = first < lines.count ? vector_run(lines, first) : 0;
  return first > second ? first : second;
}

// The three ways to make to[k * width + j] term k of line j. They write whole vectors, in an order in
// which what is written too far is then overwritten.

INLINE void interleave_runs(T *to, int width, Factor factor, Lines lines, Lines terms) {
  if (lines.run[0] >= lines.count && is_wide(factor)) {
    const T *from = (const T *)factor.data + lines.at[0];
    const int whole = lines.count / LANES * LANES, rest = lines.count - whole;
    for (int k = 0; k < terms.count; k++, to += width) {
      const T *line = from + terms.at[k];
      UNROLLED for (int j = 0; j < (HEIGHT > WIDTH ? HEIGHT : WIDTH); j += LANES)
        if (j < whole) store(to + j, load(line + j));
      if (rest) store(to + whole, load_part(line + whole, rest));
    }
    return;
  }
  struct { int64_ at; int first, count; } runs[HEIGHT + WIDTH], *end = runs;
  for (int j = 0; j < lines.count; j += end++->count)
    end->at = lines.at[j], end->first = j, end->count = vector_run(lines, j);
  for (int k = 0; k < terms.count; k++, to += width)
    for (__typeof__(end) run = runs; run < end; run++)
      store(to + run->first, read_part(factor, run->at + terms.at[k], 1, run->count));
}

INLINE void interleave_squares(T *to, int width, Factor factor, Lines lines, Lines terms) {
  for (int k = 0, count; k < terms.count; k += count) {
    count = vector_run(terms, k);
    for (int j = (lines.count - 1) / LANES * LANES; j >= 0; j -= LANES) {
      T *corner = to + k * width + j;
      if (count == LANES) {
        Vector square[LANES];
        read_square(square, factor, lines.at + j, terms.at[k]);
        UNROLLED for (int i = 0; i < LANES; i++) store(corner + i * width, square[i]);
      } else {
        Vector square[LANES];
        read_short_square(square, factor, lines.at + j, terms.at[k], 1, count);
        UNROLLED for (int i = 0; i < LANES; i++)
          if (i < count) store(corner + i * width, square[i]);
      }
    }
  }
}

INLINE void interleave_elements(T *to, int width, Factor factor, Lines lines, Lines terms) {
  for (int k = 0; k < terms.count; k++, to += width) {
    const Factor term = {address_of(factor, terms.at[k]), factor.stored};
#pragma GCC unroll 4
    for (int j = 0; j < lines.count; j++) to[j] = read_element(term, lines.at[j]);
  }
}

static void interleave(T *to, int width, Factor factor, Lines lines, Lines terms) {
  const int along_lines = usual_run(lines), along_terms = usual_run(terms);
  if (along_lines > 1 && (along_lines >= along_terms || 2 * along_lines >= LANES))
    interleave_runs(to, width, factor, lines, terms);
  else if (along_terms > 1 && along_terms * lines.count > 2 * LANES)
    interleave_squares(to, width, factor, lines, terms);
  else if (is_wide(factor))
    interleave_elements(to, width, (Factor){factor.data, AS_SUMMED}, lines, terms);
  else
    interleave_elements(to, width, factor, lines, terms);
}

// The left factor's rows either stay rows, DEPTH apart, or are interleaved.
#define LEFT(panel, i, k) (panel)[in_rows ? (i) * DEPTH + (k) : (k) * HEIGHT + (i)]

INLINE void pack_left(T *to, Factor factor, const Offsets *rows, int height, Lines terms, int in_rows) {
  if (!in_rows) {
    for (int i = 0; i < height; i += HEIGHT)
      interleave(to + i * DEPTH, HEIGHT, factor, lines_of(rows, i, minimum(HEIGHT, height - i)), terms);
    return;
  }
  for (int i = 0; i < height; i++)
    for (int k = 0; k < terms.count; k += terms.run[k])
      read_line(to + i * DEPTH + k, factor, rows->at[i] + terms.at[k], 1, terms.run[k]);
}

// HEIGHT by WIDTH elements of the output, or fewer.
typedef struct {
  T *out;
  Lines rows, columns;
} Tile;

static __attribute__((noinline)) void add_to_ragged_tile(const Tile *tile, const T *sums, int is_first) {
  const Lines rows = tile->rows, columns = tile->columns;
  for (int j = 0, count; j < columns.count; j += count) {
    count = vector_run(columns, j);
    for (int i = 0; i < rows.count; i++) {
      T *to = tile->out + rows.at[i] + columns.at[j];
      const T *sum = sums + i * WIDTH + j;
      if (count == 1) *to = (is_first ? 0 : *to) + *sum;
      else store_part(to, (is_first ? broadcast(0) : load_part(to, count)) + load(sum), count);
    }
  }
}

// Adds the product of two panels to the tile. Sums of rows and columns beyond the tile are dropped.
INLINE void multiply_panels(const Tile *tile, const T *left, const T *right, int depth, int is_first,
                            const int height, const int vectors, const int in_rows) {
  const Lines rows = tile->rows, columns = tile->columns;
  const int is_dense = rows.count == height && columns.count == vectors * LANES &&
                       columns.run[0] >= LANES && columns.run[(vectors - 1) * LANES] >= LANES;
  for (int begin = 0; begin < depth; begin += CHAIN, is_first = 0) {
    Vector sums[HEIGHT][2];
    UNROLLED for (int i = 0; i < height; i++) sums[i][0] = sums[i][1] = broadcast(0);
#pragma GCC unroll 1  // Unrolled, it runs out of registers.
    for (int64_ k = begin, end = minimum(begin + CHAIN, depth); k < end; k++) {
      const Vector low = load(right + k * WIDTH), high = load(right + k * WIDTH + LANES);
      UNROLLED for (int i = 0; i < height; i++) {
        const Vector a = broadcast(LEFT(left, i, k));
        sums[i][0] = multiply_add_lanes(a, low, sums[i][0]);
        if (vectors == 2) sums[i][1] = multiply_add_lanes(a, high, sums[i][1]);
      }
    }
#define EACH_SUM UNROLLED for (int i = 0; i < height; i++) UNROLLED for (int j = 0; j < vectors; j++)
    if (is_dense) {
      T *const starts[2] = {tile->out + columns.at[0], tile->out + columns.at[(vectors - 1) * LANES]};
      if (is_first) { EACH_SUM store(starts[j] + rows.at[i], broadcast(0) + sums[i][j]); }
      else { EACH_SUM store(starts[j] + rows.at[i], load(starts[j] + rows.at[i]) + sums[i][j]); }
    } else {
      _Alignas(64) T spilled[HEIGHT * WIDTH + LANES];
      EACH_SUM store(spilled + i * WIDTH + j * LANES, sums[i][j]);
      add_to_ragged_tile(tile, spilled, is_first);
    }
  }
}

// The least of the prebuilt sizes that covers the tile.
static __attribute__((noinline)) void multiply_tile(const Tile *tile, const T *left, const T *right,
                                                    int depth, int is_first, int in_rows) {
#define OF_SIZE(height, vectors)                                                          \
  if (tile->rows.count <= height && tile->columns.count <= vectors * LANES)               \
    return in_rows ? multiply_panels(tile, left, right, depth, is_first, height, vectors, 1) \
                   : multiply_panels(tile, left, right, depth, is_first, height, vectors, 0);
  OF_SIZE(HEIGHT / 3, 1) OF_SIZE(2 * HEIGHT / 3, 1) OF_SIZE(HEIGHT, 1)
  OF_SIZE(HEIGHT / 3, 2) OF_SIZE(2 * HEIGHT / 3, 2) OF_SIZE(HEIGHT, 2)
}

// Prefetches some of the cache lines of the right factor's next panel: there is about one for each term.
INLINE void fetch(Factor factor, const int64_ *columns, Lines terms, int begin, int end) {
  const int by_columns = terms.run[0] > 1;
  for (int k = begin; k < end; k++)
    __builtin_prefetch(address_of(factor, columns[by_columns ? k % WIDTH : WIDTH - 1] + terms.at[k]), 0, 2);
}

// At most MAX_ROWS by MAX_COLUMNS by DEPTH.
typedef struct {
  int height, width, depth, is_first;
  Offsets out_rows, left_rows, out_columns, right_columns, left_terms, right_terms;
} Block;

INLINE void multiply_block(const Product *p, const Block *block, Start start, struct Panels *panels) {
  const Factor left = {address_of(p->left, start.left), p->left.stored};
  const Factor right = {address_of(p->right, start.right), p->right.stored};
  const int height = block->height, width = block->width, depth = block->depth;
  const Lines left_terms = lines_of(&block->left_terms, 0, depth);
  const Lines right_terms = lines_of(&block->right_terms, 0, depth);
  const int in_rows = (width <= NARROW || height < HEIGHT) && usual_run(left_terms) >= minimum(depth, LANES / 2);
  const int is_large = p->across->count * p->through->count > MAX_COLUMNS * LANES;
  pack_left(panels->left, left, &block->left_rows, height, left_terms, in_rows);
  for (int j = 0; j < width; j += WIDTH) {
    const int count = minimum(WIDTH, width - j);
    interleave(panels->right, WIDTH, right, lines_of(&block->right_columns, j, count), right_terms);
    const int share = is_large && j + 2 * WIDTH <= width ? depth * HEIGHT / height + 1 : 0;
    for (int i = 0, fetched = 0; i < height; i += HEIGHT, fetched += share) {
      const Tile tile = {(T *)p->out + start.out, lines_of(&block->out_rows, i, minimum(HEIGHT, height - i)),
                         lines_of(&block->out_columns, j, count)};
      fetch(right, block->right_columns.at + j + WIDTH, right_terms, fetched, minimum(fetched + share, depth));
      for (int row = 0; is_large && row < tile.rows.count; row++) {
        __builtin_prefetch(tile.out + tile.rows.at[row] + tile.columns.at[0], 1);
        __builtin_prefetch(tile.out + tile.rows.at[row] + tile.columns.at[count - 1], 1);
      }
      multiply_tile(&tile, panels->left + i * DEPTH, panels->right, depth, block->is_first, in_rows);
    }
  }
}

static __attribute__((noinline)) void by_tiles(const Product *p) {
  struct Panels *panels = &thread_panels;
  Block block;
  EACH_PART(rows, p->rows, MAX_ROWS) {
    list_offsets(&block.out_rows, p->down, 0, rows);
    list_offsets(&block.left_rows, p->down, 1, rows);
    EACH_PART(columns, p->columns, MAX_COLUMNS) {
      list_offsets(&block.out_columns, p->across, 0, columns);
      list_offsets(&block.right_columns, p->across, 1, columns);
      EACH_PART(terms, p->terms, DEPTH) {
        list_offsets(&block.left_terms, p->through, 0, terms);
        list_offsets(&block.right_terms, p->through, 1, terms);
        block.height = length(rows), block.width = length(columns), block.depth = length(terms);
        block.is_first = terms.begin == p->terms.begin;
        for (int64_ matrix = p->matrices.begin; matrix < p->matrices.end; matrix++)
          multiply_block(p, &block, start_of(p, matrix), panels);
      }
    }
  }
}
