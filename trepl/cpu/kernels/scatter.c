// Joining values to indexed elements. compiled.py defines COMBINE, how `a` and `b` join.
// The loop walks the source, the index, and the output with a stride of 0 along the indexed
// dimension. One thread does it all, so repeated indices meet in their order.

INLINE T combine(T a, T b) { return COMBINE; }

void scatter(const Loop *loop, const T *source, const int64_ *index, T *out, int64_ out_stride) {
  const int64_ from = row_step(loop, 0), along = row_step(loop, 1), to = row_step(loop, 2);
  Row row;
  EACH_ROW(row, loop, 3, 0, loop->count) {
    const T *restrict values = source + row.offset[0];
    const int64_ *places = index + row.offset[1];
    if (along == 0 && from == 1 && to == 1) {  // A whole row goes to one place.
      T *restrict line = out + row.offset[2] + *places * out_stride;
      for (int64_ i = 0; i < row.length; i++) line[i] = combine(line[i], values[i]);
      continue;
    }
    for (int64_ i = 0; i < row.length; i++) {
      T *element = out + row.offset[2] + i * to + places[i * along] * out_stride;
      *element = combine(*element, values[i * from]);
    }
  }
}
