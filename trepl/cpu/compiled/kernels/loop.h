// Iterating over a strided shape, one innermost row at a time.

#define MAX_DIMS 64
#ifndef OPERANDS
#define OPERANDS 3
#endif

// What pool.c calls for each task. `data` holds addresses, and `plan` numbers and then loops.
#define TASK(name) void name(void *const *data, const int64_ *plan, int64_ number)

// Packed by `pack_loop`: the sizes, then each operand's strides in elements.
typedef struct {
  int64_ dims, count, operands;
  int64_ numbers[];
} Loop;

typedef struct {
  int64_ left;  // Elements still to come, this row's included.
  int64_ length;
  int64_ offset[OPERANDS];
  int64_ position[MAX_DIMS];
} Row;

INLINE int64_ minimum(int64_ a, int64_ b) { return a < b ? a : b; }
INLINE int64_ row_size(const Loop *loop) { return loop->numbers[loop->dims - 1]; }

INLINE const Loop *loop_after(const Loop *loop) {
  return (const Loop *)(loop->numbers + (loop->operands + 1) * loop->dims);
}

INLINE int64_ stride(const Loop *loop, int operand, int64_ dim) {
  return loop->numbers[(operand + 1) * loop->dims + dim];
}

INLINE int64_ row_step(const Loop *loop, int operand) {
  return stride(loop, operand, loop->dims - 1);
}

INLINE void first_row(Row *row, const Loop *loop, int operands, int64_ begin, int64_ end) {
  row->left = end - begin;
  for (int k = 0; k < operands; k++) row->offset[k] = 0;
  for (int64_ dim = loop->dims - 1; dim >= 0; dim--) {
    row->position[dim] = dim ? begin % loop->numbers[dim] : begin;
    if (dim) begin /= loop->numbers[dim];
    for (int k = 0; k < operands; k++) row->offset[k] += row->position[dim] * stride(loop, k, dim);
  }
  row->length = minimum(row->left, row_size(loop) - row->position[loop->dims - 1]);
}

INLINE void next_row(Row *row, const Loop *loop, int operands) {
  row->left -= row->length;
  if (!row->left) return;
  int64_ dim = loop->dims - 1;
  do {
    for (int k = 0; k < operands; k++) row->offset[k] -= row->position[dim] * stride(loop, k, dim);
    row->position[dim--] = 0;
  } while (row->position[dim] == loop->numbers[dim] - 1);
  row->position[dim]++;
  for (int k = 0; k < operands; k++) row->offset[k] += stride(loop, k, dim);
  row->length = minimum(row->left, row_size(loop));
}

// Visits the elements from `begin` up to `end`, in row-major order.
#define EACH_ROW(row, loop, operands, begin, end) \
  for (first_row(&row, loop, operands, begin, end); row.left; next_row(&row, loop, operands))
