// A ReduceMap, row by row, so that a row is read from memory once. Given, beside reduce.h's:
//   STAGES   how many statistics there are: they are the last inputs
//   FINISH   a stage's finished statistic
// The plan is the rows in a task, the loop `kept` over the rows, and `reduced` along each.

#define BAND 2048  // Elements. Short rows take each stage together, to hide its latency.

INLINE void compute_stat(int stage, void *const *data, const Loop *loop, const int64_ *offset) {
  const int own = OPERANDS - STAGES + stage, i = 0;
  T *stat = (T *)data[own] + offset[own];
  *stat = reduce_range(stage, data, loop, offset, 0, loop->count);
  INPUTS(POINT_AT)
  INPUTS(LOAD)
  *stat = FINISH;
}

INLINE void write_result(void *const *data, const Loop *loop, const int64_ *start) {
#if ONE_ROW
  map_row(data, loop, start, loop->count);
#else
  Row row;
  EACH_ROW(row, loop, OPERANDS, 0, loop->count) {
    int64_ offset[OPERANDS];
    for (int k = 0; k < OPERANDS; k++) offset[k] = start[k] + row.offset[k];
    map_row(data, loop, offset, row.length);
  }
#endif
}

TASK(reduce_map) {
  const Loop *kept = (const Loop *)(plan + 1), *loop = loop_after(kept);
  const int64_ band = (BAND + loop->count - 1) / loop->count;
  Row rows;
  EACH_ROW(rows, kept, OPERANDS, number * plan[0], minimum((number + 1) * plan[0], kept->count))
    for (int64_ first = 0; first < rows.length; first += band)
#pragma GCC unroll 8
      for (int stage = 0; stage <= STAGES; stage++)
        for (int64_ j = first; j < minimum(first + band, rows.length); j++) {
          int64_ offset[OPERANDS];
          for (int k = 0; k < OPERANDS; k++) offset[k] = rows.offset[k] + j * row_step(kept, k);
          if (stage < STAGES) compute_stat(stage, data, loop, offset);
          else write_result(data, loop, offset);
        }
}
