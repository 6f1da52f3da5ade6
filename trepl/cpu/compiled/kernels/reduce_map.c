// A sweep, row by row, so that a row comes from memory once. Given, beside what totals.h takes:
//   STAGES   how many totals there are: they are the last inputs
//   FINISH   what a stage's total becomes
// The plan is the rows in a task, the loop `kept` over the rows, and `reduced` along each.

#define BAND 2048  // Elements. Short rows take each stage together, so that none waits for its total.

INLINE void finish_total(int stage, void *const *data, const Loop *loop, const int64_ *offset) {
  const int own = OPERANDS - STAGES + stage, i = 0;
  T *total = (T *)data[own] + offset[own];
  *total = stretch_total(stage, data, loop, offset, 0, loop->count);
  INPUTS(POINT_AT)
  INPUTS(LOAD)
  *total = FINISH;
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
  EACH_ROW(rows, kept, OPERANDS, number * plan[0], least((number + 1) * plan[0], kept->count))
    for (int64_ first = 0; first < rows.length; first += band)
#pragma GCC unroll 8
      for (int stage = 0; stage <= STAGES; stage++)
        for (int64_ j = first; j < least(first + band, rows.length); j++) {
          int64_ offset[OPERANDS];
          for (int k = 0; k < OPERANDS; k++) offset[k] = rows.offset[k] + j * row_step(kept, k);
          if (stage < STAGES) finish_total(stage, data, loop, offset);
          else write_result(data, loop, offset);
        }
}
