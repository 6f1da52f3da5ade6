// Joining a formula's values along a row. Given, beside what operands.h takes:
//   Term, Total   the types of a short run's total and of a long one's
//   TERM          the value to join, as a Term
//   COMBINE       how `a` and `b` join
//   IDENTITY      where a total starts
//   ONE_ROW       whether what is reduced has one dimension
// TERM, COMBINE and IDENTITY may depend on `stage`, which is a constant at every call.

#define LANES 32
#define RUN 16  // Terms that a lane joins in a row. Then their total is a term one level up.

// Where a sweep's result needs the last stage's term again, the term waits in the output.
#if KEEPS
#define KEEP(term) (stage + 1 < STAGES ? term : (((Out *)data[0])[offset[0] + i * OUT_STEP] = term))
#else
#define KEEP(term) term
#endif

INLINE Term join_terms(int stage, Term a, Term b) { return COMBINE; }
INLINE Total join_totals(int stage, Total a, Total b) { return COMBINE; }

INLINE Total row_total(int stage, void *const *data, const Loop *loop, const int64_ *offset,
                       int64_ length) {
  INPUTS(POINT_AT)
  Total total = IDENTITY;
  // Told that it is 0, GCC would clear the lanes with `rep stos`, which costs more than a short row.
  Term nothing = IDENTITY;
  __asm__("" : "+m"(nothing));
  const int64_ whole = length - length % LANES;
  for (int64_ done = 0; done < whole;) {
    Term runs[LANES];
    for (int lane = 0; lane < LANES; lane++) runs[lane] = nothing;
    for (const int64_ end = least(done + RUN * RUN * LANES, whole); done < end;) {
      Term lanes[LANES];
      for (int lane = 0; lane < LANES; lane++) lanes[lane] = nothing;
      for (const int64_ stop = least(done + RUN * LANES, end); done < stop; done += LANES) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
          const int64_ i = done + lane;
          INPUTS(LOAD)
          lanes[lane] = join_terms(stage, lanes[lane], KEEP(TERM));
        }
      }
#pragma omp simd
      for (int lane = 0; lane < LANES; lane++) runs[lane] = join_terms(stage, runs[lane], lanes[lane]);
    }
#pragma GCC unroll 5
    for (int half = LANES / 2; half; half /= 2)
#pragma omp simd
      for (int lane = 0; lane < half; lane++)
        runs[lane] = join_terms(stage, runs[lane], runs[lane + half]);
    total = join_totals(stage, total, runs[0]);
  }
  if (whole == length) return total;
  // The rest is computed as vectors too, and only joined one by one.
  Term rest[LANES];
#pragma omp simd
  for (int64_ i = whole; i < length; i++) {
    INPUTS(LOAD)
    rest[i - whole] = KEEP(TERM);
  }
  for (int64_ i = 0; i < length - whole; i++) total = join_totals(stage, total, rest[i]);
  return total;
}

// The total of `reduced`'s elements from `begin` to `end`, for the output at `start`.
INLINE Total stretch_total(int stage, void *const *data, const Loop *reduced, const int64_ *start,
                           int64_ begin, int64_ end) {
  Total total = IDENTITY;
  int64_ offset[OPERANDS];
#if ONE_ROW
  for (int k = 0; k < OPERANDS; k++) offset[k] = start[k] + begin * row_step(reduced, k);
  total = row_total(stage, data, reduced, offset, end - begin);
#else
  Row row;
  EACH_ROW(row, reduced, OPERANDS, begin, end) {
    for (int k = 0; k < OPERANDS; k++) offset[k] = start[k] + row.offset[k];
    total = join_totals(stage, total, row_total(stage, data, reduced, offset, row.length));
  }
#endif
  return total;
}
