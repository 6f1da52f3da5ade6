// A formula over every element. The plan is the elements in a task, and the loop.
// TILE_ROWS is 0 unless an input is contiguous in the last dimension but one, as in a transpose.

#define TILE_COLUMNS 16

TASK(map) {
  const Loop *loop = (const Loop *)(plan + 1);
  const int64_ begin = number * plan[0], end = minimum(begin + plan[0], loop->count);
  Row row;
#if TILE_ROWS
  // A task is whole rows. Tiles use all of a cache line before it is evicted.
  const int64_ width = row_size(loop);
  for (int64_ top = begin; top < end; top += TILE_ROWS * width) {
    int64_ starts[TILE_ROWS][OPERANDS], rows = 0;
    EACH_ROW(row, loop, OPERANDS, top, minimum(top + TILE_ROWS * width, end))
      __builtin_memcpy(starts[rows++], row.offset, sizeof row.offset);
    for (int64_ column = 0; column < width; column += TILE_COLUMNS)
      for (int64_ nth = 0; nth < rows; nth++) {
        map_row(data, loop, starts[nth], minimum(TILE_COLUMNS, width - column));
        for (int k = 0; k < OPERANDS; k++) starts[nth][k] += TILE_COLUMNS * row_step(loop, k);
      }
  }
#else
  EACH_ROW(row, loop, OPERANDS, begin, end) map_row(data, loop, row.offset, row.length);
#endif
}
