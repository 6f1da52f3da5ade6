// A formula over every element. The plan is the elements in a task, and the loop.
// TILE_ROWS is 0 unless an input lies along the last dimension but one, as in a transposed copy.

#define TILE_COLUMNS 16

TASK(map) {
  const Loop *loop = (const Loop *)(plan + 1);
  const int64_ begin = number * plan[0], end = least(begin + plan[0], loop->count);
  Row row;
#if TILE_ROWS
  // A task is whole rows. Each line of the cache is used up while it is still there.
  const int64_ width = row_size(loop);
  for (int64_ top = begin; top < end; top += TILE_ROWS * width) {
    int64_ starts[TILE_ROWS][OPERANDS], rows = 0;
    EACH_ROW(row, loop, OPERANDS, top, least(top + TILE_ROWS * width, end))
      __builtin_memcpy(starts[rows++], row.offset, sizeof row.offset);
    for (int64_ column = 0; column < width; column += TILE_COLUMNS)
      for (int64_ nth = 0; nth < rows; nth++) {
        map_row(data, loop, starts[nth], least(TILE_COLUMNS, width - column));
        for (int k = 0; k < OPERANDS; k++) starts[nth][k] += TILE_COLUMNS * row_step(loop, k);
      }
  }
#else
  EACH_ROW(row, loop, OPERANDS, begin, end) map_row(data, loop, row.offset, row.length);
#endif
}
