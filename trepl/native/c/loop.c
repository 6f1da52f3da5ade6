// Packing a `Loop` for the CPU's kernels: see cpu/compiled/kernels/loop.h.
//
// This is `plan_loop` and `coalesce_dims` of core/strides.py, for calls whose shapes never repeat.

#include "native.h"
#include "loop.h"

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

int read_loop(StridedLoop *loop, PyObject *shape, PyObject *const *operands, Py_ssize_t count) {
  if (count < 1 || count > MAX_OPERANDS || !PyTuple_Check(shape) ||
      PyTuple_GET_SIZE(shape) > MAX_DIMS)
    return PyErr_Format(PyExc_TypeError, "expected a shape and 1 to %d operands", MAX_OPERANDS), -1;
  loop->dims = PyTuple_GET_SIZE(shape), loop->operands = count;
  for (int dim = 0; dim < loop->dims; dim++)
    loop->sizes[dim] = PyLong_AsLongLong(PyTuple_GET_ITEM(shape, dim));
  for (int k = 0; k < count; k++)
    if (read_strides(operands[k], loop->dims, loop->sizes, loop->strides[k]) < 0) return -1;
  return 0;
}

int coalesce(const StridedLoop *loop, uint64_t chosen, int leading, Axis *axes) {
  int order[MAX_DIMS], dims = 0;
  const int64_t *rank = leading < 0 ? NULL : loop->strides[leading];
  for (int dim = 0; dim < loop->dims; dim++) {
    if (!(chosen >> dim & 1) || loop->sizes[dim] == 1) continue;
    int place = dims++;
    for (; rank && place && rank[order[place - 1]] < rank[dim]; place--)
      order[place] = order[place - 1];
    order[place] = dim;
  }
  int count = 0;
  for (int place = 0; place < dims; place++) {
    const int dim = order[place];
    bool joins = count > 0;
    for (int k = 0; joins && k < loop->operands; k++)
      joins = loop->strides[k][axes[count - 1].dim] == loop->strides[k][dim] * loop->sizes[dim];
    if (!joins) axes[count++].size = 1;
    axes[count - 1].size *= loop->sizes[dim], axes[count - 1].dim = dim;
  }
  return count;
}

static PyObject *pack(PyObject *const *args, Py_ssize_t given, bool in_memory_order) {
  StridedLoop loop;
  Axis axes[MAX_DIMS];
  if (read_loop(&loop, given ? args[0] : NULL, args + 1, given - 1) < 0) return NULL;
  const int kept = coalesce(&loop, UINT64_MAX, in_memory_order ? 0 : -1, axes);
  const int rank = kept ? kept : 1, words = 3 + (loop.operands + 1) * rank;
  int64_t count = 1;
  for (int dim = 0; dim < kept; dim++) count *= axes[dim].size;

  PyObject *packed = PyBytes_FromStringAndSize(NULL, words * sizeof(int64_t));
  if (!packed) return NULL;
  int64_t *word = (int64_t *)PyBytes_AS_STRING(packed);
  *word++ = rank, *word++ = count, *word++ = loop.operands;
  for (int dim = 0; dim < rank; dim++) *word++ = kept ? axes[dim].size : 1;
  for (int k = 0; k < loop.operands; k++)
    for (int dim = 0; dim < rank; dim++) *word++ = kept ? loop.strides[k][axes[dim].dim] : 1;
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
