// One formula over a tile, in place of the interpreter's instructions: see `Compiled` there. Given:
//   NAME          the function's
//   Out, RESULT   the result's type and value, and OUT, its register
//   OPERANDS(X)   X(level, name, number, stored type, the element `x` as T) for each that is read
//   HAS_ROWS      whether any is PER_ROW

#define UNIFORM_ADDRESS(k) data[k]
#define PER_ROW_ADDRESS(k) registers[k]
#define PER_ELEMENT_ADDRESS(k) registers[k]
#define POINT_AT(level, name, k, Stored, as_T) \
  const Stored *const name##_elements = (const Stored *)level##_ADDRESS(k);

#define READ(name, Stored, index, as_T)      \
  T name;                                    \
  {                                          \
    const Stored x = name##_elements[index]; \
    name = as_T;                             \
  }
#define UNIFORM_BY_ROW(name, Stored, as_T) READ(name, Stored, 0, as_T)
#define PER_ROW_BY_ROW(name, Stored, as_T) READ(name, Stored, row, as_T)
#define PER_ELEMENT_BY_ROW(name, Stored, as_T)
#define UNIFORM_BY_ELEMENT(name, Stored, as_T)
#define PER_ROW_BY_ELEMENT(name, Stored, as_T)
#define PER_ELEMENT_BY_ELEMENT(name, Stored, as_T) READ(name, Stored, i, as_T)
#define READ_BY_ROW(level, name, k, Stored, as_T) level##_BY_ROW(name, Stored, as_T)
#define READ_BY_ELEMENT(level, name, k, Stored, as_T) level##_BY_ELEMENT(name, Stored, as_T)

void NAME(void *const *data, char *const *registers, int64_ rows, int64_ width) {
  OPERANDS(POINT_AT)
  Out *const out = (Out *)registers[OUT];
  if (!HAS_ROWS) width *= rows, rows = 1;
  for (int64_ row = 0; row < rows; row++) {
    OPERANDS(READ_BY_ROW)
    // The output is an input, or overlaps none: no iteration depends on another.
#pragma omp simd
    for (int64_ i = row * width; i < (row + 1) * width; i++) {
      OPERANDS(READ_BY_ELEMENT)
      out[i] = RESULT;
    }
  }
}

#undef NAME
#undef Out
#undef RESULT
#undef OUT
#undef OPERANDS
#undef HAS_ROWS
