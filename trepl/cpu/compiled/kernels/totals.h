// Joining a formula's values along a row. Given, beside what operands.h takes:
//   Term, Total   the types of a short run's total and of a long one's
//   TERM          the value to join, as a Term
//   COMBINE       how `a` and `b` join
//   IDENTITY      where a total starts
// The last three may depend on `stage`, which is a constant at every call.

#define LANES 32
#define RUN 16  // Terms that a lane joins before they go to the wider total.

INLINE Term join_terms(int stage, Term a, Term b) { return COMBINE; }
INLINE Total join_totals(int stage, Total a, Total b) { return COMBINE; }

INLINE Total row_total(int stage, void *const *data, const Loop *loop, const int64_ *offset,
                       int64_ length) {
  INPUTS(POINT_AT)
  Total total = IDENTITY;
  int64_ done = 0;
  while (length - done >= LANES) {
    Term lanes[LANES];
    for (int lane = 0; lane < LANES; lane++) lanes[lane] = IDENTITY;
    for (int nth = 0; nth < RUN && length - done >= LANES; nth++, done += LANES)
#pragma omp simd
      for (int lane = 0; lane < LANES; lane++) {
        const int64_ i = done + lane;
        INPUTS(LOAD)
        lanes[lane] = join_terms(stage, lanes[lane], TERM);
      }
#pragma GCC unroll 5
    for (int half = LANES / 2; half; half /= 2)
#pragma omp simd
      for (int lane = 0; lane < half; lane++)
        lanes[lane] = join_terms(stage, lanes[lane], lanes[lane + half]);
    total = join_totals(stage, total, lanes[0]);
  }
  // The rest is computed as vectors too, and only joined one by one.
  Term rest[LANES];
#pragma omp simd
  for (int64_ i = done; i < length; i++) {
    INPUTS(LOAD)
    rest[i - done] = TERM;
  }
  for (int64_ i = 0; i < length - done; i++) total = join_totals(stage, total, rest[i]);
  return total;
}

// The total of `reduced`'s elements from `begin` to `end`, for the output at `start`.
INLINE Total stretch_total(int stage, void *const *data, const Loop *reduced, const int64_ *start,
                           int64_ begin, int64_ end) {
  Total total = IDENTITY;
  Row row;
  EACH_ROW(row, reduced, OPERANDS, begin, end) {
    int64_ offset[OPERANDS];
    for (int k = 0; k < OPERANDS; k++) offset[k] = start[k] + row.offset[k];
    total = join_totals(stage, total, row_total(stage, data, reduced, offset, row.length));
  }
  return total;
}
