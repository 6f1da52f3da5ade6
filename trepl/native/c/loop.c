// Packing a `Loop` for the CPU's kernels: see cpu/compiled/kernels/loop.h.
//
// This is `plan_loop` and `coalesce_dims` of core/strides.py, for calls whose shapes never repeat.

#include "native.h"

// An operand is a tuple of strides, a view that broadcasts to the shape, or a number.
static int read_strides(PyObject *operand, int dims, const int64_t *sizes, int64_t *strides) {
  PyObject *own = operand, *shape = NULL;
  if (Py_IS_TYPE(operand, views.view))
    own = SLOT(operand, views.strides), shape = SLOT(operand, views.shape);
  const int added = dims - (PyTuple_Check(own) ? PyTuple_GET_SIZE(own) : 0);
  if (added < 0) return PyErr_SetString(PyExc_ValueError, "an operand has too many strides"), -1;
  for (int dim = 0; dim < dims; dim++) {
    const bool absent = dim < added ||
        (shape && PyLong_AsLongLong(PyTuple_GET_ITEM(shape, dim - added)) != sizes[dim]);
    strides[dim] = absent ? 0 : PyLong_AsLongLong(PyTuple_GET_ITEM(own, dim - added));
  }
  return PyErr_Occurred() ? -1 : 0;
}

static PyObject *pack(PyObject *const *args, Py_ssize_t given, bool in_memory_order) {
  const int operands = given - 1;
  if (operands < 1 || operands > MAX_OPERANDS || !PyTuple_Check(args[0]) ||
      PyTuple_GET_SIZE(args[0]) > MAX_DIMS)
    return PyErr_Format(PyExc_TypeError, "expected a shape and 1 to %d operands", MAX_OPERANDS);
  const int dims = PyTuple_GET_SIZE(args[0]);
  int64_t sizes[MAX_DIMS], strides[MAX_OPERANDS][MAX_DIMS];
  for (int dim = 0; dim < dims; dim++) sizes[dim] = PyLong_AsLongLong(PyTuple_GET_ITEM(args[0], dim));
  for (int k = 0; k < operands; k++)
    if (read_strides(args[k + 1], dims, sizes, strides[k]) < 0) return NULL;

  int order[MAX_DIMS];
  for (int dim = 0; dim < dims; dim++) {
    int place = dim;
    for (; in_memory_order && place && strides[0][order[place - 1]] < strides[0][dim]; place--)
      order[place] = order[place - 1];
    order[place] = dim;
  }

  int kept = 0, innermost[MAX_DIMS];  // Of each merged dimension, which gives its strides.
  int64_t merged[MAX_DIMS], count = 1;
  for (int place = 0; place < dims; place++) {
    const int dim = order[place];
    if (sizes[dim] == 1) continue;
    bool joins = kept > 0;
    for (int k = 0; joins && k < operands; k++)
      joins = strides[k][innermost[kept - 1]] == strides[k][dim] * sizes[dim];
    if (!joins) merged[kept++] = 1;
    merged[kept - 1] *= sizes[dim], innermost[kept - 1] = dim, count *= sizes[dim];
  }

  const int rank = kept ? kept : 1;
  PyObject *packed = PyBytes_FromStringAndSize(NULL, (3 + (operands + 1) * rank) * sizeof(int64_t));
  if (!packed) return NULL;
  int64_t *word = (int64_t *)PyBytes_AS_STRING(packed);
  *word++ = rank, *word++ = count, *word++ = operands;
  for (int dim = 0; dim < rank; dim++) *word++ = kept ? merged[dim] : 1;
  for (int k = 0; k < operands; k++)
    for (int dim = 0; dim < rank; dim++) *word++ = kept ? strides[k][innermost[dim]] : 1;
  return packed;
}

static PyObject *pack_loop(PyObject *module, PyObject *const *args, Py_ssize_t given) {
  return pack(args, given, true);
}

static PyObject *pack_loop_in_order(PyObject *module, PyObject *const *args, Py_ssize_t given) {
  return pack(args, given, false);
}

int add_loops(PyObject *module) {
  static PyMethodDef functions[] = {
      {"pack_loop", (PyCFunction)pack_loop, METH_FASTCALL,
       "pack_loop(shape, *operands): a Loop in the first operand's memory order."},
      {"pack_loop_in_order", (PyCFunction)pack_loop_in_order, METH_FASTCALL,
       "pack_loop_in_order(shape, *operands): a Loop in row-major order."},
      {NULL}};
  return PyModule_AddFunctions(module, functions);
}
