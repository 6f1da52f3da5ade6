// A formula over every element. compiled.py defines:
//   OPERANDS    how many there are, the output included
//   INPUTS(X)   X(name, number, stored type, step, the element `x` as T) for each input
//   RESULT      the formula's value
//   Out, OUT_STEP   the output's type and step; without them the kernel only says if RESULT held
// A step is 0, 1 or `row_step(...)`, so the loops that matter vectorise.

// Threads take whole blocks, so which elements fall to a vector lane never depends on their number.
#define BLOCK 16384

#define POINT_AT(name, k, Stored, step, as_T)                                \
  const Stored *name##_row = (const Stored *)data[k] + row->offset[k];       \
  const Stored name##_first = *name##_row;                                   \
  const int64_ name##_step = step;

#define LOAD(name, k, Stored, step, as_T)                                                          \
  T name;                                                                                          \
  {                                                                                                \
    Stored x = __builtin_constant_p(step) && !step ? name##_first : name##_row[i * name##_step];   \
    name = as_T;                                                                                   \
  }

INLINE int map_row(const Loop *loop, void *const *data, const Row *row) {
  const int64_ length = row->length;
  int held = 0;
  INPUTS(POINT_AT)
#ifdef OUT_STEP
  Out *out = (Out *)data[0] + row->offset[0];
  const int64_ out_step = OUT_STEP;
  // The output is an input's very elements or apart from it: no iteration depends on another.
#pragma GCC ivdep
#endif
  for (int64_ i = 0; i < length; i++) {
    INPUTS(LOAD)
#ifdef OUT_STEP
    out[i * out_step] = RESULT;
#else
    held |= RESULT;
#endif
  }
  return held;
}

int map(const Loop *loop, void *const *data, int threads) {
  int held = 0;
#pragma omp parallel for num_threads(threads) schedule(static) reduction(| : held)
  for (int64_ begin = 0; begin < loop->count; begin += BLOCK) {
    Row row;
    EACH_ROW(row, loop, OPERANDS, begin, least(begin + BLOCK, loop->count))
      held |= map_row(loop, data, &row);
  }
  return held;
}
