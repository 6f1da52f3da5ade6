// A sweep, row by row, so that a row comes from memory once. Given, beside what totals.h takes:
//   STAGES   how many totals there are: they are the last inputs
//   FINISH   what a stage's total becomes
// The plan is the rows in a task, the loop `kept` over the rows, and `reduced` along each.

TASK(sweep) {
  const Loop *kept = (const Loop *)(plan + 1), *loop = loop_after(kept);
  Row rows, row;
  EACH_ROW(rows, kept, OPERANDS, number * plan[0], least((number + 1) * plan[0], kept->count)) {
    for (int64_ j = 0; j < rows.length; j++) {
      int64_ offset[OPERANDS];
      for (int k = 0; k < OPERANDS; k++) offset[k] = rows.offset[k] + j * row_step(kept, k);
#pragma GCC unroll 8
      for (int stage = 0; stage < STAGES; stage++) {
        const int own = OPERANDS - STAGES + stage, i = 0;
        T *total = (T *)data[own] + offset[own];
        *total = stretch_total(stage, data, loop, offset, 0, loop->count);
        INPUTS(POINT_AT)
        INPUTS(LOAD)
        *total = FINISH;
      }
      EACH_ROW(row, loop, OPERANDS, 0, loop->count) {
        int64_ at[OPERANDS];
        for (int k = 0; k < OPERANDS; k++) at[k] = offset[k] + row.offset[k];
        map_row(data, loop, at, row.length);
      }
    }
  }
}
