// A product of any strided views, such as the windows of a convolution, by tiles.
//
// As in BLIS, blocks of both factors are packed into panels, in the order in which they are read.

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
#define CACHED 16384  // So few elements need no prefetching.

// Whole vectors are written, so there is room after the panels.
typedef struct {
  _Alignas(64) T left[MAX_ROWS * DEPTH + LANES * WIDTH], right[(DEPTH + LANES + 1) * WIDTH];
} Panels;

INLINE Panels *thread_panels(void) {
  static __thread Panels own;
  Panels *panels = &own;
  OPAQUE(panels);  // Or GCC would ask the C library for the address again inside the loops.
  return panels;
}

// Where some rows, columns or terms are in one operand. From each on, at least `run` of them are
// consecutive. Both are written a group at a time.
#define GROUP 8
typedef struct {
  _Alignas(64) int64_ at[MAX_COLUMNS];
  int run[MAX_COLUMNS];
} Offsets;

OUTLINED void list_strided_offsets(Offsets *offsets, const Loop *loop, int operand, Range range) {
  const int64_ step = row_step(loop, operand);
  int64_ *at = offsets->at;
  Row row;
  EACH_ROW(row, loop, 2, range.begin, range.end)
    for (int64_ i = 0; i < row.length; i++) *at++ = row.offset[operand] + i * step;
  offsets->run[length(range) - 1] = 1;
  for (int i = length(range) - 2, run = 1; i >= 0; i--)
    offsets->run[i] = run = offsets->at[i + 1] == offsets->at[i] + 1 ? run + 1 : 1;
}

INLINE void list_offsets(Offsets *offsets, const Loop *loop, int operand, Range range) {
  if (loop->dims > 1) return list_strided_offsets(offsets, loop, operand, range);
  typedef int64_ Group __attribute__((vector_size(GROUP * sizeof(int64_)), may_alias));
  typedef int Runs __attribute__((vector_size(GROUP * sizeof(int)), may_alias));
  const int64_ step = row_step(loop, operand);
  const int count = length(range), is_run = -(step == 1);
  Group at = ((Group){0, 1, 2, 3, 4, 5, 6, 7} + range.begin) * step;
  Runs after = count - (Runs){1, 2, 3, 4, 5, 6, 7, 8};
  for (int i = 0; i < count; i += GROUP, at += GROUP * step, after -= GROUP)
    *(Group *)(offsets->at + i) = at, *(Runs *)(offsets->run + i) = 1 + (after & is_run);
}

// A stretch of `Offsets`.
typedef struct {
  const int64_ *at;
  const int *run;
  int count;
} Lines;

INLINE Lines lines_of(const Offsets *offsets, int first, int most, int end) {
  return (Lines){offsets->at + first, offsets->run + first, minimum(most, end - first)};
}

// How many of them, from `first` on, one vector can take.
INLINE int vector_run(Lines lines, int first) {
  return minimum(minimum(lines.run[first], lines.count - first), LANES);
}

// The longest run at the start, where the first may have been cut short.
INLINE int usual_run(Lines lines) {
  const int first = vector_run(lines, 0);
  const int second = first < lines.count ? vector_run(lines, first) : 0;
  return first > second ? first : second;
}

// The three ways to make to[k * width + j] term k of line j. Two write whole vectors, in an order
// in which what is written too far is then overwritten.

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
  const int last = (lines.count - 1) / LANES * LANES;
  int64_ padded[LANES];
  for (int j = 0; j < LANES; j++) padded[j] = lines.at[last + j < lines.count ? last + j : last];
  for (int k = 0, count; k < terms.count; k += count) {
    count = vector_run(terms, k);
    for (int j = last; j >= 0; j -= LANES) {
      const int64_ *at = j == last ? padded : lines.at + j;
      T *corner = to + k * width + j;
      if (count < LANES) {
        copy_short_square(corner, width, factor, at, terms.at[k], count);
        continue;
      }
      Vector square[LANES];
      read_square(square, factor, at, terms.at[k]);
      UNROLLED for (int i = 0; i < LANES; i++) store(corner + i * width, square[i]);
    }
  }
}

INLINE void interleave_elements(T *to, int width, Factor factor, Lines lines, Lines terms) {
  for (int k = 0; k < terms.count; k++, to += width) {
    const Factor term = shifted(factor, terms.at[k]);
#pragma GCC unroll 4
    for (int j = 0; j < lines.count; j++) to[j] = read_element(term, lines.at[j]);
  }
}

OUTLINED void interleave(T *to, int width, Factor factor, Lines lines, Lines terms) {
  const int along_lines = usual_run(lines), along_terms = usual_run(terms);
  if (along_lines > 1 && (along_lines >= along_terms || 2 * along_lines >= LANES))
    interleave_runs(to, width, factor, lines, terms);
  else if (along_terms > 1 && 4 * along_terms * minimum(lines.count, LANES) >= LANES * LANES)
    interleave_squares(to, width, factor, lines, terms);
  else if (is_wide(factor))
    interleave_elements(to, width, (Factor){factor.data, AS_SUMMED}, lines, terms);
  else
    interleave_elements(to, width, factor, lines, terms);
}

// The left factor's rows either stay rows, DEPTH apart, or are interleaved.
#define LEFT(panel, i, k) (panel)[in_rows ? (i) * DEPTH + (k) : (k) * HEIGHT + (i)]

INLINE void pack_left(T *to, Factor factor, const Offsets *rows, int height, Lines terms,
                      int in_rows) {
  if (!in_rows) {
    for (int i = 0; i < height; i += HEIGHT)
      interleave(to + i * DEPTH, HEIGHT, factor, lines_of(rows, i, HEIGHT, height), terms);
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

OUTLINED void add_to_ragged_tile(const Tile *tile, const T *sums, int is_first) {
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

#define EACH_SUM \
  UNROLLED for (int i = 0; i < height; i++) UNROLLED for (int j = 0; j < vectors; j++)

// Adds the product of two panels to the tile. Sums of rows and columns beyond the tile are dropped.
INLINE void multiply_panels(const Tile *tile, const T *left, const T *right, int depth,
                            int is_first, const int height, const int vectors, const int in_rows) {
  const Lines rows = tile->rows, columns = tile->columns;
  const int is_dense = rows.count == height && columns.count == vectors * LANES &&
                       columns.run[0] >= LANES && columns.run[(vectors - 1) * LANES] >= LANES;
  for (int begin = 0; begin < depth; begin += CHAIN, is_first = 0) {
    Vector sums[HEIGHT][2];
    UNROLLED for (int i = 0; i < height; i++) sums[i][0] = sums[i][1] = broadcast(0);
    ROLLED for (int64_ k = begin, end = minimum(begin + CHAIN, depth); k < end; k++) {
      const Vector low = load(right + k * WIDTH), high = load(right + k * WIDTH + LANES);
      UNROLLED for (int i = 0; i < height; i++) {
        const Vector a = broadcast(LEFT(left, i, k));
        sums[i][0] = multiply_add_lanes(a, low, sums[i][0]);
        if (vectors == 2) sums[i][1] = multiply_add_lanes(a, high, sums[i][1]);
      }
    }
    if (is_dense) {
      T *starts[2];
      for (int j = 0; j < vectors; j++) starts[j] = tile->out + columns.at[j * LANES];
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
OUTLINED void multiply_tile(const Tile *tile, const T *left, const T *right, int depth,
                            int is_first, int in_rows) {
#define OF_SIZE(height, vectors)                                                             \
  if (tile->rows.count <= height && tile->columns.count <= vectors * LANES)                  \
    return in_rows ? multiply_panels(tile, left, right, depth, is_first, height, vectors, 1) \
                   : multiply_panels(tile, left, right, depth, is_first, height, vectors, 0);
  OF_SIZE(HEIGHT / 3, 1) OF_SIZE(2 * HEIGHT / 3, 1) OF_SIZE(HEIGHT, 1)
  OF_SIZE(HEIGHT / 3, 2) OF_SIZE(2 * HEIGHT / 3, 2) OF_SIZE(HEIGHT, 2)
}

// Prefetches some cache lines of the right factor's next panel, which has about one for each term.
INLINE void fetch_panel(Factor factor, const int64_ *columns, Lines terms, int first, int most) {
  const int by_columns = terms.run[0] > 1;
  for (int k = first; k < minimum(first + most, terms.count); k++) {
    const int64_ at = columns[by_columns ? k % WIDTH : WIDTH - 1] + terms.at[k];
    __builtin_prefetch(shifted(factor, at).data, 0, 2);
  }
}

INLINE void fetch_tile(const Tile *tile) {
  for (int i = 0; i < tile->rows.count; i++) {
    const T *row = tile->out + tile->rows.at[i];
    __builtin_prefetch(row + tile->columns.at[0], 1);
    __builtin_prefetch(row + tile->columns.at[tile->columns.count - 1], 1);
  }
}

// At most MAX_ROWS by MAX_COLUMNS by DEPTH.
typedef struct {
  int height, width, depth, is_first;
  Offsets out_rows, left_rows, out_columns, right_columns, left_terms, right_terms;
} Block;

INLINE void multiply_block(const Product *p, const Block *block, Start start, Panels *panels) {
  const Factor left = shifted(p->left, start.left), right = shifted(p->right, start.right);
  const int height = block->height, width = block->width, depth = block->depth;
  const Lines left_terms = lines_of(&block->left_terms, 0, DEPTH, depth);
  const Lines right_terms = lines_of(&block->right_terms, 0, DEPTH, depth);
  const int has_runs = usual_run(left_terms) >= minimum(depth, LANES / 2);
  const int in_rows = has_runs && (width <= NARROW || height < HEIGHT);
  const int fetches = p->across->count * (p->down->count + p->through->count) > CACHED;
  pack_left(panels->left, left, &block->left_rows, height, left_terms, in_rows);
  for (int j = 0; j < width; j += WIDTH) {
    const Lines columns = lines_of(&block->right_columns, j, WIDTH, width);
    interleave(panels->right, WIDTH, right, columns, right_terms);
    const int share = fetches && j + 2 * WIDTH <= width ? depth * HEIGHT / height + 1 : 0;
    for (int i = 0, fetched = 0; i < height; i += HEIGHT, fetched += share) {
      const Tile tile = {(T *)p->out + start.out, lines_of(&block->out_rows, i, HEIGHT, height),
                         lines_of(&block->out_columns, j, WIDTH, width)};
      if (fetches) fetch_panel(right, columns.at + WIDTH, right_terms, fetched, share);
      if (fetches) fetch_tile(&tile);
      const T *rows = panels->left + i * DEPTH;
      multiply_tile(&tile, rows, panels->right, depth, block->is_first, in_rows);
    }
  }
}

OUTLINED void by_tiles(const Product *p) {
  Panels *panels = thread_panels();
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
