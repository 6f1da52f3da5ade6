// Reading a shape and its operands' strides, and merging dimensions. Follows native.h.

typedef struct {
  int dims, operands;
  int64_t sizes[MAX_DIMS], strides[MAX_OPERANDS][MAX_DIMS];
} StridedLoop;

// Several dimensions merged into one. `dim` is the innermost of them, which gives the strides.
typedef struct {
  int64_t size;
  int dim;
} Axis;

int read_loop(StridedLoop *loop, PyObject *shape, PyObject *const *operands, Py_ssize_t count);

// Merges the dimensions that have a bit in `chosen`, in the memory order of the operand `leading`,
// or as they come if that is negative. Those of size 1 are dropped. Returns how many are left.
int coalesce(const StridedLoop *loop, uint64_t chosen, int leading, Axis *axes);
