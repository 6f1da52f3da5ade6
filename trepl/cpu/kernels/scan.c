// Running totals. compiled.py defines Stored, Out, READ, WRITE, COMBINE and IDENTITY as for
// reduce.c. `kept` walks the source and the output over the starts of the lines.

#define GROUP 64

INLINE T read_element(Stored x) { return READ; }
INLINE T combine(T a, T b) { return COMBINE; }
INLINE Out as_output(T a) { return WRITE; }

// Neighbouring lines advance together: each total waits for its last, but not for the others.
void scan(const Loop *kept, const Stored *source, Out *out, int64_ length, int64_ from, int64_ to,
          int threads) {
  const int64_ next_from = row_step(kept, 0), next_to = row_step(kept, 1);
  const int64_ group = next_from < from ? GROUP : 4;  // Far apart, few lines share the cache.
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int64_ first = 0; first < kept->count; first += group) {
    T totals[GROUP];
    Row row;
    EACH_ROW(row, kept, 2, first, least(first + group, kept->count)) {
      for (int64_ j = 0; j < row.length; j++) totals[j] = IDENTITY;
      for (int64_ i = 0; i < length; i++)
        for (int64_ j = 0; j < row.length; j++) {
          Stored x = source[row.offset[0] + i * from + j * next_from];
          totals[j] = combine(totals[j], read_element(x));
          out[row.offset[1] + i * to + j * next_to] = as_output(totals[j]);
        }
    }
  }
}
