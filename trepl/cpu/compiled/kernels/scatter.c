// Writing to indexed elements. Given: COMBINE, of the old value `a` and the new value `b`.
// The data are the source, the index and the output. The plan is the output's stride along the
// indexed dimension, how far each operand moves from task to task, and a task's loop, in which
// that stride is 0. No two tasks share an element, so repeated indices are applied in order.

INLINE T combine(T a, T b) { return COMBINE; }

TASK(scatter) {
  const Loop *loop = (const Loop *)(plan + 4);
  const int64_ from = row_step(loop, 0), along = row_step(loop, 1), to = row_step(loop, 2);
  const int64_ out_stride = plan[0];
  Row row;
  EACH_ROW(row, loop, 3, 0, loop->count) {
    const T *restrict values = (const T *)data[0] + number * plan[1] + row.offset[0];
    const int64_ *positions = (const int64_ *)data[1] + number * plan[2] + row.offset[1];
    T *out = (T *)data[2] + number * plan[3] + row.offset[2];
    if (along == 0 && from == 1 && to == 1) {  // A whole row goes to one place.
      T *restrict line = out + *positions * out_stride;
      for (int64_ i = 0; i < row.length; i++) line[i] = combine(line[i], values[i]);
      continue;
    }
    for (int64_ i = 0; i < row.length; i++) {
      T *element = out + i * to + positions[i * along] * out_stride;
      *element = combine(*element, values[i * from]);
    }
  }
}
