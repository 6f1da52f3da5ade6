// Plain products with a vector. Each element of the matrix is used once, so it is never packed.
//
// A chain is a sequence, so the lanes hold different chains. Zeros that pad one change nothing.

#define SLAB 4096  // Terms or sums that are kept at once, in the room of the panels.

// One row, by columns whose terms are consecutive. Each lane has a column.
static __attribute__((noinline)) void by_dots(const Product *p) {
  const Steps step = steps_of(p);
  T *row = thread_panels.left;
  for (int64_ matrix = p->matrices.begin; matrix < p->matrices.end; matrix++) {
    Start start = start_of(p, matrix);
    start.out += p->rows.begin * step.out_row, start.left += p->rows.begin * step.left_row;
    EACH_PART(terms, p->terms, SLAB) {
      const int64_ depth = length(terms);
      read_line(row, p->left, start.left + terms.begin * step.left_term, step.left_term, depth);
      EACH_PART(columns, p->columns, LANES) {
        const int width = length(columns);
        T *out = (T *)p->out + start.out + columns.begin * step.out_column;
        int64_ lines[LANES];
        for (int j = 0; j < LANES; j++)
          lines[j] = start.right + terms.begin + (columns.begin + minimum(j, width - 1)) * step.right_column;
        Vector total = broadcast(0), sums = total;
        if (terms.begin > p->terms.begin) total = read_part((Factor){out, AS_SUMMED}, 0, step.out_column, width);
        for (int64_ k = 0; k < depth; k += LANES) {
          if (k + LANES <= depth) {
            Vector square[LANES];
            read_square(square, p->right, lines, k);
            UNROLLED for (int i = 0; i < LANES; i++) sums = multiply_add_lanes(broadcast(row[k + i]), square[i], sums);
          } else {
            Vector square[LANES];
            read_short_square(square, p->right, lines, k, 1, depth - k);
            for (int i = 0; i < depth - k; i++) sums = multiply_add_lanes(broadcast(row[k + i]), square[i], sums);
          }
          if ((k + LANES) % CHAIN == 0) total += sums, sums = broadcast(0);
        }
        total += sums;
        if (step.out_column == 1) store_part(out, total, width);
        else for (int j = 0; j < width; j++) out[j * step.out_column] = total[j];
      }
    }
  }
}

INLINE void add_scaled_rows(T *sums, int64_ width, const T *scales, Factor right, int64_ at,
                            int64_ step, const int count) {
  Vector scale[8];
  UNROLLED for (int i = 0; i < count; i++) scale[i] = broadcast(scales[i]);
  int64_ j = 0;
  for (; j + LANES <= width; j += LANES) {
    Vector sum = load(sums + j);
    UNROLLED for (int i = 0; i < count; i++)
      sum = multiply_add_lanes(scale[i], read_vector(right, at + i * step + j), sum);
    store(sums + j, sum);
  }
  if (j == width) return;
  Vector sum = load(sums + j);
#pragma GCC unroll 1
  for (int i = 0; i < count; i++)
    sum = multiply_add_lanes(broadcast(scales[i]), read_part(right, at + i * step + j, 1, width - j), sum);
  store(sums + j, sum);
}

// One row, by a matrix whose rows are consecutive, and which is read in the order of memory.
static __attribute__((noinline)) void by_scaled_rows(const Product *p) {
  const Steps step = steps_of(p);
  T *sums = thread_panels.left, *scales = thread_panels.right;
  for (int64_ matrix = p->matrices.begin; matrix < p->matrices.end; matrix++) {
    Start start = start_of(p, matrix);
    start.out += p->rows.begin * step.out_row, start.left += p->rows.begin * step.left_row;
    EACH_PART(columns, p->columns, SLAB)
      EACH_PART(chain, p->terms, CHAIN) {
        const int64_ width = length(columns), depth = length(chain);
        read_line(scales, p->left, start.left + chain.begin * step.left_term, step.left_term, depth);
        for (int64_ j = 0; j < width; j += LANES) store(sums + j, broadcast(0));
        for (int64_ k = 0; k < depth;) {
          const int64_ at = start.right + columns.begin + (chain.begin + k) * step.right_term;
          if (k + 8 <= depth) add_scaled_rows(sums, width, scales + k, p->right, at, step.right_term, 8), k += 8;
          else add_scaled_rows(sums, width, scales + k, p->right, at, step.right_term, 1), k++;
        }
        for (int64_ j = 0; j < width; j++)
          add_to_element(p, start.out + (columns.begin + j) * step.out_column, sums[j],
                         chain.begin == p->terms.begin, AS_SUMMED);
      }
  }
}

// Chains that wait for a lane each.
typedef struct {
  int count, lengths[LANES], is_first[LANES];
  int64_ out[LANES], left[LANES], right[LANES];
} Chains;

static void finish_chains(const Product *p, Chains *chains) {
  const Steps step = steps_of(p);
  int shortest = CHAIN, longest = 0;
  for (int j = 0; j < chains->count; j++) {
    shortest = minimum(shortest, chains->lengths[j]);
    if (chains->lengths[j] > longest) longest = chains->lengths[j];
  }
  for (int j = chains->count; j < LANES; j++)
    chains->left[j] = chains->left[0], chains->right[j] = chains->right[0], chains->lengths[j] = 0;
  Vector sums = broadcast(0);
  int k = 0;
  for (; k + LANES <= shortest && step.left_term == 1 && step.right_term == 1; k += LANES) {
    Vector left[LANES], right[LANES];
    read_square(left, p->left, chains->left, k);
    read_square(right, p->right, chains->right, k);
    UNROLLED for (int i = 0; i < LANES; i++) sums = multiply_add_lanes(left[i], right[i], sums);
  }
  for (; k < longest; k += LANES) {
    Vector left[LANES], right[LANES];
    int counts[LANES];
    for (int j = 0; j < LANES; j++) counts[j] = chains->lengths[j] < k ? 0 : minimum(chains->lengths[j] - k, LANES);
    read_ragged_square(left, p->left, chains->left, k * step.left_term, step.left_term, counts);
    read_ragged_square(right, p->right, chains->right, k * step.right_term, step.right_term, counts);
    UNROLLED for (int i = 0; i < LANES; i++) sums = multiply_add_lanes(left[i], right[i], sums);
  }
  for (int j = 0; j < chains->count; j++)
    add_to_element(p, chains->out[j], sums[j], chains->is_first[j], AS_SUMMED);
  chains->count = 0;
}

// Too few elements to fill the lanes, as in a dot product. Each lane has the next chain of any element.
static __attribute__((noinline)) void by_chains(const Product *p) {
  const Steps step = steps_of(p);
  Chains chains;
  chains.count = 0;
  for (int64_ matrix = p->matrices.begin; matrix < p->matrices.end; matrix++) {
    const Start start = start_of(p, matrix);
    for (int64_ i = p->rows.begin; i < p->rows.end; i++)
      for (int64_ j = p->columns.begin; j < p->columns.end; j++)
        EACH_PART(chain, p->terms, CHAIN) {
          const int lane = chains.count++;
          chains.lengths[lane] = length(chain), chains.is_first[lane] = chain.begin == p->terms.begin;
          chains.out[lane] = start.out + i * step.out_row + j * step.out_column;
          chains.left[lane] = start.left + i * step.left_row + chain.begin * step.left_term;
          chains.right[lane] = start.right + j * step.right_column + chain.begin * step.right_term;
          if (chains.count == LANES) finish_chains(p, &chains);
        }
  }
  if (chains.count) finish_chains(p, &chains);
}
