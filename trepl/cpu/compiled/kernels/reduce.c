// Reductions of a formula. Given, beside what reduce.h takes:
//   WRITE    the accumulator `a` as Out
//   ACROSS   whether the steps are those of `kept`, so that a vector holds several outputs
//   COLUMNS  the largest group
// The plan is `group`, `parts`, the loop `kept` over the outputs, and `reduced` from each of them.
// A task is `group` outputs, and one of `parts` ranges of what they reduce. With several parts,
// each leaves its results in a plane of `partials`, for NumPy to finish.

#if ACROSS
INLINE void reduce_outputs(Acc *accs, int64_ width, void *const *data, const Loop *loop,
                   const int64_ *start, const Loop *reduced, int64_ begin, int64_ end) {
  const int stage = 0;
  Term runs[COLUMNS];
  Row row;
  int in_run = 0;
  for (int64_ i = 0; i < width; i++) accs[i] = runs[i] = IDENTITY;
  EACH_ROW(row, reduced, OPERANDS, begin, end) {
    for (int64_ nth = 0; nth < row.length; nth++) {
      int64_ offset[OPERANDS];
      for (int k = 0; k < OPERANDS; k++)
        offset[k] = start[k] + row.offset[k] + nth * row_step(reduced, k);
      INPUTS(POINT_AT)
#pragma omp simd
      for (int64_ i = 0; i < width; i++) {
        INPUTS(LOAD)
        runs[i] = combine_terms(stage, runs[i], TERM);
      }
      if (++in_run % RUN && nth + 1 < row.left) continue;
      for (int64_ i = 0; i < width; i++) {
        accs[i] = combine_accs(stage, accs[i], runs[i]);
        runs[i] = IDENTITY;
      }
    }
  }
}
#else
INLINE void reduce_outputs(Acc *accs, int64_ width, void *const *data, const Loop *kept,
                   const int64_ *start, const Loop *reduced, int64_ begin, int64_ end) {
  for (int64_ j = 0; j < width; j++) {
    int64_ offset[OPERANDS];
    for (int k = 0; k < OPERANDS; k++) offset[k] = start[k] + j * row_step(kept, k);
    accs[j] = reduce_range(0, data, reduced, offset, begin, end);
  }
}
#endif

TASK(reduce) {
  const int64_ group = plan[0], parts = plan[1];
  const Loop *kept = (const Loop *)(plan + 2), *reduced = loop_after(kept);
  const int64_ groups = (kept->count + group - 1) / group;
  const int64_ part = number / groups, first = number % groups * group;
  const int64_ range = (reduced->count + parts - 1) / parts;
  const int64_ begin = minimum(part * range, reduced->count);
  Acc accs[COLUMNS], *partials = data[OPERANDS];
  Row row;
  EACH_ROW(row, kept, OPERANDS, first, minimum(first + group, kept->count)) {
    reduce_outputs(accs, row.length, data, kept, row.offset, reduced, begin,
           minimum(begin + range, reduced->count));
    for (int64_ j = 0; j < row.length; j++) {
      const int64_ at = row.offset[0] + j * row_step(kept, 0);
      const Acc a = accs[j];
      if (parts > 1) partials[part * kept->count + at] = a; else ((Out *)data[0])[at] = WRITE;
    }
  }
}
