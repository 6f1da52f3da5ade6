// Reducing a formula's values along a row. Given, beside what operands.h takes:
//   Term, Acc     the accumulator types of a short run and of a whole row
//   TERM          the value to reduce, as a Term
//   COMBINE       combines `a` and `b`
//   IDENTITY      an accumulator's initial value
//   ONE_ROW       whether what is reduced has one dimension
// TERM, COMBINE and IDENTITY may depend on `stage`, which is a constant at every call.

#define LANES 32
#define RUN 16  // Terms that a lane combines in sequence. Their result is a term one level up.

// Where reduce_map.c's result needs the last stage's term again, it is cached in the output.
#if CACHE_TERM
#define CACHED(term) \
  (stage + 1 < STAGES ? term : (((Out *)data[0])[offset[0] + i * OUT_STEP] = term))
#else
#define CACHED(term) term
#endif

INLINE Term combine_terms(int stage, Term a, Term b) { return COMBINE; }
INLINE Acc combine_accs(int stage, Acc a, Acc b) { return COMBINE; }

INLINE Acc reduce_row(int stage, void *const *data, const Loop *loop, const int64_ *offset,
                       int64_ length) {
  INPUTS(POINT_AT)
  Acc acc = IDENTITY;
  // Told that it is 0, GCC would clear the lanes with `rep stos`, which costs more than a short row.
  Term initial = IDENTITY;
  __asm__("" : "+m"(initial));
  const int64_ whole = length - length % LANES;
  for (int64_ done = 0; done < whole;) {
    Term runs[LANES];
    for (int lane = 0; lane < LANES; lane++) runs[lane] = initial;
    for (const int64_ end = minimum(done + RUN * RUN * LANES, whole); done < end;) {
      Term lanes[LANES];
      for (int lane = 0; lane < LANES; lane++) lanes[lane] = initial;
      for (const int64_ stop = minimum(done + RUN * LANES, end); done < stop; done += LANES) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
          const int64_ i = done + lane;
          INPUTS(LOAD)
          lanes[lane] = combine_terms(stage, lanes[lane], CACHED(TERM));
        }
      }
#pragma omp simd
      for (int lane = 0; lane < LANES; lane++)
        runs[lane] = combine_terms(stage, runs[lane], lanes[lane]);
    }
#pragma GCC unroll 5
    for (int half = LANES / 2; half; half /= 2)
#pragma omp simd
      for (int lane = 0; lane < half; lane++)
        runs[lane] = combine_terms(stage, runs[lane], runs[lane + half]);
    acc = combine_accs(stage, acc, runs[0]);
  }
  if (whole == length) return acc;
  // The rest is computed as vectors too, and only combined one by one.
  Term rest[LANES];
#pragma omp simd
  for (int64_ i = whole; i < length; i++) {
    INPUTS(LOAD)
    rest[i - whole] = CACHED(TERM);
  }
  for (int64_ i = 0; i < length - whole; i++) acc = combine_accs(stage, acc, rest[i]);
  return acc;
}

// Reduces `reduced`'s elements from `begin` to `end`, for the output at `start`.
INLINE Acc reduce_range(int stage, void *const *data, const Loop *reduced, const int64_ *start,
                           int64_ begin, int64_ end) {
  Acc acc = IDENTITY;
  int64_ offset[OPERANDS];
#if ONE_ROW
  for (int k = 0; k < OPERANDS; k++) offset[k] = start[k] + begin * row_step(reduced, k);
  acc = reduce_row(stage, data, reduced, offset, end - begin);
#else
  Row row;
  EACH_ROW(row, reduced, OPERANDS, begin, end) {
    for (int k = 0; k < OPERANDS; k++) offset[k] = start[k] + row.offset[k];
    acc = combine_accs(stage, acc, reduce_row(stage, data, reduced, offset, row.length));
  }
#endif
  return acc;
}
