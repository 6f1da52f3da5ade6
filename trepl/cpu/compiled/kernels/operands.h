// Reading a formula's inputs along a row, and writing its result. Operand 0 is the output. Given:
//   OPERANDS        how many there are
//   INPUTS(X)       X(name, number, stored type, step, the element `x` as T) for each input
//   Out, OUT_STEP   the output's type and step
//   RESULT          what `map_row` writes
// A step is a small constant or `row_step(loop, number)`, so the loops that matter vectorise.

// Needs `data`, `loop` and each operand's `offset`.
#define POINT_AT(name, k, Stored, step, as_T)                     \
  const Stored *name##_row = (const Stored *)data[k] + offset[k]; \
  const Stored name##_first = *name##_row;                        \
  const int64_ name##_step = step;

// Declares each input's element `i`.
#define LOAD(name, k, Stored, step, as_T)                                                        \
  T name;                                                                                        \
  {                                                                                              \
    Stored x = __builtin_constant_p(step) && !step ? name##_first : name##_row[i * name##_step]; \
    name = as_T;                                                                                 \
  }

#ifdef RESULT
INLINE void map_row(void *const *data, const Loop *loop, const int64_ *offset, int64_ length) {
  INPUTS(POINT_AT)
  Out *out = (Out *)data[0] + offset[0];
  const int64_ out_step = OUT_STEP;
  // The output aliases an input exactly or not at all: no iteration depends on another.
#pragma omp simd
  for (int64_ i = 0; i < length; i++) {
    INPUTS(LOAD)
    out[i * out_step] = RESULT;
  }
}
#endif
