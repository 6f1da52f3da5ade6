// Dot products: one row by columns of consecutive terms, a batch of vectors, or a few long sums.
//
// Each term is used once, so nothing is packed. A chain is a sequence, so a vector's lanes hold
// different chains, and the terms are transposed in registers.

// A factor's terms for each lane: lanes are `gap` apart, and terms `step`.
typedef struct {
  Factor factor;
  int64_ gap, step;
  int64_ ahead;  // From the terms that are read to those that are prefetched.
  int lanes;
  int64_ lines[LANES];
} Strands;

INLINE void set_lanes(Strands *strands, int lanes) {
  if (lanes == strands->lanes) return;
  strands->lanes = lanes;
  for (int j = 0; j < LANES; j++) strands->lines[j] = minimum(j, lanes - 1) * strands->gap;
}

// Short strands end before a prefetch along them would pay, so the next lanes' terms are fetched.
INLINE void start_strands(Strands *strands, Factor factor, int64_ gap, int64_ step, int64_ depth) {
  strands->factor = factor, strands->gap = gap, strands->step = step, strands->lanes = 0;
  strands->ahead = depth < 8 * CHAIN ? LANES * gap : (is_wide(factor) ? 1 : 2) * CHAIN;
}

INLINE void fetch_ahead(const Strands *strands, Factor from) {
  Factor later = shifted(from, strands->ahead);
  OPAQUE(later.data);
  UNROLLED for (int j = 0; j < LANES; j++)
    __builtin_prefetch(shifted(later, strands->lines[j]).data);
}

INLINE void read_whole_terms(Vector square[LANES], const Strands *strands, Factor from) {
  read_square(square, from, strands->lines, 0);
  fetch_ahead(strands, from);
}

OUTLINED void read_terms(Vector square[LANES], const Strands *strands, int64_ at, int count) {
  if (strands->step == 1)
    return copy_short_square((T *)square, LANES, strands->factor, strands->lines, at, count);
  for (int k = 0; k < count; k++)
    square[k] = read_part(strands->factor, at + k * strands->step, strands->gap, strands->lanes);
}

// Adds LANES terms to the chain in each lane. All lanes have the same left terms, in `row`.
INLINE Vector add_square(Vector sums, const T *row, const Strands *right, Factor from) {
  Vector square[LANES];
  OPAQUE(row);
  read_whole_terms(square, right, from);
  UNROLLED for (int i = 0; i < LANES; i++)
    sums = multiply_add_lanes(broadcast(row[i]), square[i], sums);
  return sums;
}

// Twice as many bfloat16s. A pair of them is transposed as one float, whose halves they are.
INLINE Vector add_square_of_pairs(Vector sums, const T *row, const Strands *right, Factor from) {
  Vector pairs[LANES];
  const int64_ *lines = right->lines;
  OPAQUE(row);
  OPAQUE(lines);
  UNROLLED for (int j = 0; j < LANES; j++)
    __builtin_memcpy(pairs + j, shifted(from, lines[j]).data, sizeof(Vector));
  fetch_ahead(right, from);
  transpose(pairs);
  UNROLLED for (int i = 0; i < LANES; i++) {
    const Indices bits = (Indices)pairs[i];
    sums = multiply_add_lanes(broadcast(row[2 * i]), (Vector)(bits << 16), sums);
    sums = multiply_add_lanes(broadcast(row[2 * i + 1]), (Vector)(bits & ~0xffff), sums);
  }
  return sums;
}

// A whole sum in each lane.
INLINE Vector sums_by_row(const T *row, const Strands *right, Factor from, int64_ depth) {
  const int in_pairs = BITS == 32 && from.stored == AS_BFLOAT16;
  Vector total = broadcast(0), sums = total;
  int64_ k = 0;
  while (k + LANES <= depth) {
    if (in_pairs && k + 2 * LANES <= depth)
      sums = add_square_of_pairs(sums, row + k, right, shifted(from, k)), k += 2 * LANES;
    else
      sums = add_square(sums, row + k, right, shifted(from, k)), k += LANES;
    if (k % CHAIN == 0) total += sums, sums = broadcast(0);
  }
  Vector rest[LANES];
  if (k < depth) copy_short_square((T *)rest, LANES, from, right->lines, k, depth - k);
  ROLLED for (int i = 0; k + i < depth; i++)
    sums = multiply_add_lanes(broadcast(row[k + i]), rest[i], sums);
  return total + sums;
}

// A chain in each lane, with terms of its own from both factors.
OUTLINED Vector chains_of(const Strands *left, const Strands *right, Start at, Range chain) {
  Vector sums = broadcast(0);
  int64_ k = chain.begin;
  for (; k + LANES <= chain.end && left->step == 1 && right->step == 1; k += LANES) {
    Vector a[LANES], b[LANES];
    read_whole_terms(a, left, shifted(left->factor, at.left + k));
    read_whole_terms(b, right, shifted(right->factor, at.right + k));
    UNROLLED for (int i = 0; i < LANES; i++) sums = multiply_add_lanes(a[i], b[i], sums);
  }
  for (; k < chain.end; k += LANES) {
    Vector a[LANES], b[LANES];
    const int count = minimum(chain.end - k, LANES);
    read_terms(a, left, at.left + k * left->step, count);
    read_terms(b, right, at.right + k * right->step, count);
    ROLLED for (int i = 0; i < count; i++) sums = multiply_add_lanes(a[i], b[i], sums);
  }
  return sums;
}

// One row, by columns whose terms are consecutive. Each lane has a column.
OUTLINED void by_columns(const Product *p) {
  const Steps step = steps_of(p);
  const int depth = length(p->terms);
  T *row = thread_panels()->left;  // It has room for a span.
  Strands right;
  start_strands(&right, p->right, step.right_column, 1, depth);
  for (int64_ matrix = p->matrices.begin; matrix < p->matrices.end; matrix++) {
    const Start start = moved(start_of(p, matrix), step, p->rows.begin, 0, p->terms.begin);
    read_line(row, p->left, start.left, step.left_term, depth);
    EACH_PART(columns, p->columns, LANES) {
      const Start at = moved(start, step, 0, columns.begin, 0);
      set_lanes(&right, length(columns));
      const Vector total = sums_by_row(row, &right, shifted(p->right, at.right), depth);
      write_part((T *)p->out + at.out, step.out_column, total, right.lanes);
    }
  }
}

// A batch of dot products, in one dimension. Each lane has one.
OUTLINED void by_matrices(const Product *p) {
  const Steps step = steps_of(p);
  Strands left, right;
  start_strands(&left, p->left, row_step(p->batch, 1), step.left_term, length(p->terms));
  start_strands(&right, p->right, row_step(p->batch, 2), step.right_term, length(p->terms));
  EACH_PART(matrices, p->matrices, LANES) {
    const Start first = start_of(p, matrices.begin);
    const Start start = moved(first, step, p->rows.begin, p->columns.begin, 0);
    set_lanes(&left, length(matrices)), set_lanes(&right, length(matrices));
    Vector total = broadcast(0);
    EACH_PART(chain, p->terms, CHAIN) total += chains_of(&left, &right, start, chain);
    write_part((T *)p->out + start.out, row_step(p->batch, 0), total, left.lanes);
  }
}

// A few long sums, one after another. The lanes have consecutive chains.
OUTLINED void by_chains(const Product *p) {
  const Steps step = steps_of(p);
  const Range whole = {p->terms.begin, p->terms.end - length(p->terms) % CHAIN};
  Strands left, right;
  start_strands(&left, p->left, CHAIN * step.left_term, step.left_term, CHAIN);
  start_strands(&right, p->right, CHAIN * step.right_term, step.right_term, CHAIN);
  for (int64_ matrix = p->matrices.begin; matrix < p->matrices.end; matrix++)
    for (int64_ i = p->rows.begin; i < p->rows.end; i++)
      for (int64_ j = p->columns.begin; j < p->columns.end; j++) {
        const Start start = moved(start_of(p, matrix), step, i, j, 0);
        T total = 0, last = 0;
        EACH_PART(terms, whole, LANES * CHAIN) {
          set_lanes(&left, length(terms) / CHAIN), set_lanes(&right, length(terms) / CHAIN);
          const Start at = moved(start, step, 0, 0, terms.begin);
          const Vector sums = chains_of(&left, &right, at, (Range){0, CHAIN});
          ROLLED for (int lane = 0; lane < left.lanes; lane++) total += sums[lane];
        }
        for (int64_ k = whole.end; k < p->terms.end; k++) {
          const Start at = moved(start, step, 0, 0, k);
          const T a = read_element(p->left, at.left), b = read_element(p->right, at.right);
          last = multiply_add(a, b, last);
        }
        ((T *)p->out)[start.out] = total + last;
      }
}
