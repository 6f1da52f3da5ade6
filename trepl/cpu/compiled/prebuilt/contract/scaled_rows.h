// One row by a matrix of contiguous rows, as a sum of those: it is read in the order of memory.

#define SLAB 4096  // Columns at a time.
#define ROWS 8

INLINE void add_scaled_rows(T *sums, int64_ width, const T *scales, Factor rows, int64_ step,
                            const int count) {
  Vector scale[ROWS];
  UNROLLED for (int i = 0; i < count; i++) scale[i] = broadcast(scales[i]);
  int64_ j = 0;
  for (; j + LANES <= width; j += LANES) {
    Vector sum = load(sums + j);
    UNROLLED for (int i = 0; i < count; i++)
      sum = multiply_add_lanes(scale[i], read_vector(rows, i * step + j), sum);
    store(sums + j, sum);
  }
  if (j == width) return;
  Vector sum = load(sums + j);
  ROLLED for (int i = 0; i < count; i++) {
    const Vector rest = read_part(rows, i * step + j, 1, width - j);
    sum = multiply_add_lanes(broadcast(scales[i]), rest, sum);
  }
  store(sums + j, sum);
}

INLINE void add_slab(const Product *p, Start start, Steps step, int64_ width, Panels *room) {
  T *sums = room->left, *totals = sums + SLAB + LANES, *scales = room->right;
  for (int64_ j = 0; j < width; j += LANES) store(totals + j, broadcast(0));
  EACH_PART(chain, p->terms, CHAIN) {
    const Start at = moved(start, step, 0, 0, chain.begin);
    read_line(scales, p->left, at.left, step.left_term, length(chain));
    for (int64_ j = 0; j < width; j += LANES) store(sums + j, broadcast(0));
    for (int64_ k = 0; k < length(chain);) {
      const Factor rows = shifted(p->right, at.right + k * step.right_term);
      if (k + ROWS > length(chain)) add_scaled_rows(sums, width, scales + k, rows, 0, 1), k++;
      else add_scaled_rows(sums, width, scales + k, rows, step.right_term, ROWS), k += ROWS;
    }
    for (int64_ j = 0; j < width; j += LANES) store(totals + j, load(totals + j) + load(sums + j));
  }
  for (int64_ j = 0; j < width; j += LANES) {
    T *out = (T *)p->out + start.out + j * step.out_column;
    write_part(out, step.out_column, load(totals + j), minimum(LANES, width - j));
  }
}

OUTLINED void by_scaled_rows(const Product *p) {
  const Steps step = steps_of(p);
  Panels *room = thread_panels();
  for (int64_ matrix = p->matrices.begin; matrix < p->matrices.end; matrix++)
    EACH_PART(columns, p->columns, SLAB) {
      const Start start = moved(start_of(p, matrix), step, p->rows.begin, columns.begin, 0);
      add_slab(p, start, step, length(columns), room);
    }
}
