// Reading indexed elements. The data are the output, the index and the source. The plan is the
// elements in a task, the source's stride along the indexed dimension, and a loop in which it is 0.

TASK(gather) {
  const Loop *loop = (const Loop *)(plan + 2);
  const int64_ to = row_step(loop, 0), along = row_step(loop, 1), from = row_step(loop, 2);
  const int64_ source_stride = plan[1];
  Row row;
  EACH_ROW(row, loop, 3, number * plan[0], minimum((number + 1) * plan[0], loop->count)) {
    T *restrict out = (T *)data[0] + row.offset[0];
    const int64_ *positions = (const int64_ *)data[1] + row.offset[1];
    const T *source = (const T *)data[2] + row.offset[2];
    if (along == 0 && from == 1 && to == 1) {  // A whole row comes from one place.
      source += *positions * source_stride;
      for (int64_ i = 0; i < row.length; i++) out[i] = source[i];
      continue;
    }
    if (along == 1 && from == 0 && to == 1 && source_stride == 1) {  // Or all from one row.
      for (int64_ i = 0; i < row.length; i += 16) {
        // The reads jump about, so the processor would not fetch the next row by itself.
        __builtin_prefetch(source + row.length + i);
        for (int64_ j = i; j < minimum(i + 16, row.length); j++) out[j] = source[positions[j]];
      }
      continue;
    }
    for (int64_ i = 0; i < row.length; i++)
      out[i * to] = source[i * from + positions[i * along] * source_stride];
  }
}
