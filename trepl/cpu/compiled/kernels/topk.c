// Each row's top k, by insertion. Given: Stored, read_element, DESCENDING, MAX_K.
// The data are the source and the indices. The plan is the rows in a task, their length, k,
// the two steps along a row, and a loop over the rows' starts.

#define LANES 16

INLINE int is_greater(T a, T b) { return !(a <= b) & (b == b); }  // NaN is the greatest.
INLINE int comes_before(T a, T b) { return DESCENDING ? is_greater(a, b) : is_greater(b, a); }

INLINE void select_top(const Stored *line, int64_ step, int64_ length, int k, int64_ *positions) {
  T best[MAX_K];
  int held = 0;
  for (int64_ start = 0; start < length; start += LANES) {
    if (held == k && start + LANES <= length) {
      const T last = best[k - 1];
      int any = 0;
#pragma omp simd reduction(| : any)
      for (int lane = 0; lane < LANES; lane++)
        any |= comes_before(read_element(line[(start + lane) * step]), last);
      if (!any) continue;
    }
    for (int64_ i = start; i < minimum(start + LANES, length); i++) {
      const T value = read_element(line[i * step]);
      if (held == k && !comes_before(value, best[k - 1])) continue;
      int at = held < k ? held++ : k - 1;
      for (; at && comes_before(value, best[at - 1]); at--)
        best[at] = best[at - 1], positions[at] = positions[at - 1];
      best[at] = value, positions[at] = i;
    }
  }
}

TASK(topk) {
  const int64_ length = plan[1], k = plan[2], from = plan[3], to = plan[4];
  const Loop *kept = (const Loop *)(plan + 5);
  int64_ positions[MAX_K];
  Row row;
  EACH_ROW(row, kept, 2, number * plan[0], minimum((number + 1) * plan[0], kept->count)) {
    for (int64_ j = 0; j < row.length; j++) {
      const Stored *line = (const Stored *)data[0] + row.offset[0] + j * row_step(kept, 0);
      int64_ *out = (int64_ *)data[1] + row.offset[1] + j * row_step(kept, 1);
      if (from == 1) select_top(line, 1, length, k, positions);
      else select_top(line, from, length, k, positions);
      for (int nth = 0; nth < k; nth++) out[nth * to] = positions[nth];
    }
  }
}
