// The first index of each maximum or minimum, once reduce.c has left them in `values`.
// Given: Stored and read_element; ACROSS and COLUMNS, as in reduce.c; STEP, the source's.
// The data are the values, the source and the indices. The plan is reduce.c's.

#define LANES 32

INLINE int is_match(Stored x, T wanted) {
  T value = read_element(x);
  return (value == wanted) | (value != value);
}

INLINE int64_ first_match(const Stored *line, int64_ step, int64_ length, T wanted) {
  int64_ i = 0;
  for (; i + LANES < length; i += LANES) {
    int found = 0;
#pragma omp simd reduction(| : found)
    for (int lane = 0; lane < LANES; lane++) found |= is_match(line[(i + lane) * step], wanted);
    if (found) break;
  }
  while (i < length - 1 && !is_match(line[i * step], wanted)) i++;
  return i;
}

TASK(arg_reduce) {
  const Loop *kept = (const Loop *)(plan + 2), *reduced = loop_after(kept);
  const Loop *loop = ACROSS ? kept : reduced;
  const int64_ along = row_step(reduced, 1), across = row_step(kept, 1), next = row_step(kept, 0);
  T wanted[COLUMNS];
  int64_ found[COLUMNS];
  Row row;
  EACH_ROW(row, kept, 2, number * plan[0], minimum((number + 1) * plan[0], kept->count)) {
    Stored *values = (Stored *)data[0] + row.offset[0];
    const Stored *start = (const Stored *)data[1] + row.offset[1];
    int64_ *indices = (int64_ *)data[2] + row.offset[0];
    const int64_ width = row.length, step = STEP;
    for (int64_ j = 0; j < width; j++) {
      wanted[j] = read_element(values[j * next]);
      found[j] = ACROSS ? 0 : first_match(start + j * across, step, reduced->count, wanted[j]);
    }
    if (ACROSS)
      for (int64_ i = reduced->count - 1; i >= 0; i--)
        for (int64_ j = 0; j < width; j++)
          found[j] = is_match(start[i * along + j * step], wanted[j]) ? i : found[j];
    for (int64_ j = 0; j < width; j++) {
      indices[j * next] = found[j];
      values[j * next] = start[found[j] * along + j * across];  // 0.0 or -0.0.
    }
  }
}
