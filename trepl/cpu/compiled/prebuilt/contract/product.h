// A task's share of a matrix product, and the order in which every method adds the terms.
//
// A chain is CHAIN consecutive terms, added one by one to zero. The chains of a span are added one
// by one to zero, and `add_spans` adds the spans pairwise. So an element's bits depend on its own
// terms alone, and a method may be chosen for its speed.
//
// The data are the output and the two factors. Given: T, the type of the sums.

#include "../../kernels/loop.h"

#define CHAIN 128

// Packed by gemm.py. Loops follow: the batch, over all three operands; the rows, over the output
// and the left factor; the columns, over the output and the right one; the terms, over the factors.
typedef struct {
  int64_ stored;                         // The factors' type.
  int64_ matrices, rows, columns, span;  // The most that one task takes.
} Plan;

typedef struct {
  int64_ begin, end;
} Range;

typedef struct {
  const void *data;
  int stored;
} Factor;

typedef struct {
  void *out;
  Factor left, right;
  const Loop *batch, *down, *across, *through;
  Range matrices, rows, columns, terms;
} Product;

INLINE int64_ length(Range range) { return range.end - range.begin; }

INLINE Range part(Range range, int64_ begin, int64_ most) {
  return (Range){begin, minimum(begin + most, range.end)};
}

#define EACH_PART(name, range, most) \
  for (Range name = part(range, (range).begin, most); name.begin < (range).end; \
       name = part(range, name.end, most))

// Takes the lowest digit off a task's number.
INLINE Range take_range(int64_ *number, const Loop *loop, int64_ most) {
  const Range all = {0, loop->count};
  if (most >= loop->count) return all;
  const int64_ parts = (loop->count + most - 1) / most, digit = *number % parts;
  *number /= parts;
  return part(all, digit * most, most);
}

// Each span has an output of its own, after that of the span before.
INLINE Product share_of(void *const *data, const Plan *plan, int64_ number) {
  Product p;
  p.left = (Factor){data[1], plan->stored}, p.right = (Factor){data[2], plan->stored};
  p.batch = (const Loop *)(plan + 1), p.down = loop_after(p.batch);
  p.across = loop_after(p.down), p.through = loop_after(p.across);
  p.columns = take_range(&number, p.across, plan->columns);
  p.rows = take_range(&number, p.down, plan->rows);
  p.matrices = take_range(&number, p.batch, plan->matrices);
  p.out = (T *)data[0] + number * p.batch->count * p.down->count * p.across->count;
  p.terms = take_range(&number, p.through, plan->span);
  return p;
}

// Where a matrix starts in each operand.
typedef struct {
  int64_ out, left, right;
} Start;

INLINE Start start_of(const Product *p, int64_ matrix) {
  Start start = {0, 0, 0};
  for (int64_ dim = p->batch->dims - 1; matrix; dim--) {
    const int64_ position = dim ? matrix % p->batch->numbers[dim] : matrix;
    matrix = dim ? matrix / p->batch->numbers[dim] : 0;
    start.out += position * stride(p->batch, 0, dim);
    start.left += position * stride(p->batch, 1, dim);
    start.right += position * stride(p->batch, 2, dim);
  }
  return start;
}

// Whether rows, columns and terms are one dimension each, as all methods but `by_tiles` need.
INLINE int is_plain(const Product *p) {
  return p->down->dims == 1 && p->across->dims == 1 && p->through->dims == 1;
}

// The strides of a plain product.
typedef struct {
  int64_ out_row, left_row, out_column, right_column, left_term, right_term;
} Steps;

INLINE Steps steps_of(const Product *p) {
  return (Steps){row_step(p->down, 0),   row_step(p->down, 1),    row_step(p->across, 0),
                 row_step(p->across, 1), row_step(p->through, 0), row_step(p->through, 1)};
}

INLINE Start moved(Start start, Steps step, int64_ rows, int64_ columns, int64_ terms) {
  return (Start){start.out + rows * step.out_row + columns * step.out_column,
                 start.left + rows * step.left_row + terms * step.left_term,
                 start.right + columns * step.right_column + terms * step.right_term};
}
