// Calling a kernel with views and numbers: the one way in which primitives reach memory.

#include "native.h"

// Writes a Python number as the C type that has this code in Python's `struct` module.
int store_number(PyObject *number, char code, void *target) {
  if (code == 'f' || code == 'd') {
    const double value = PyFloat_AsDouble(number);
    if (code == 'f') *(float *)target = (float)value; else *(double *)target = value;
    return value == -1 && PyErr_Occurred() ? -1 : 0;
  }
  uint64_t bits;
  if (code == '?') {
    bits = PyObject_IsTrue(number);
  } else {
    PyObject *whole = PyNumber_Long(number);
    if (!whole) return -1;
    bits = PyLong_AsUnsignedLongLongMask(whole);
    Py_DECREF(whole);
  }
  switch (code) {
    case '?': case 'b': case 'B': *(uint8_t *)target = bits; break;
    case 'h': case 'H': *(uint16_t *)target = bits; break;
    case 'i': case 'I': *(uint32_t *)target = bits; break;
    default: *(uint64_t *)target = bits;
  }
  return bits == (uint64_t)-1 && PyErr_Occurred() ? -1 : 0;
}

static PyObject *launch_on(PyObject *self, PyObject *const *operands, Py_ssize_t count) {
  if (count > MAX_OPERANDS)
    return PyErr_Format(PyExc_TypeError, "a launch takes up to %d operands", MAX_OPERANDS);
  void *addresses[MAX_OPERANDS];
  // The buffers are held, since another thread may replace one while the kernel runs.
  PyObject *numbers[MAX_OPERANDS], *buffers[MAX_OPERANDS];
  numbers[0] = NULL;
  Py_ssize_t held = 0;
  int status = 0;
  for (Py_ssize_t k = 0; k < count && !status; k++) {
    numbers[k] = Py_IS_TYPE(operands[k], views.view) ? NULL : operands[k];
    if (numbers[k]) continue;
    status = view_address(operands[k], (char **)&addresses[k]);
    buffers[held++] = Py_NewRef(SLOT(SLOT(operands[k], views.view_storage), views.buffer));
  }
  if (!status) status = ((Launch *)self)->run((Launch *)self, count, addresses, numbers);
  while (held) Py_DECREF(buffers[--held]);
  return status ? NULL : Py_NewRef(Py_None);
}

// The recorder notes the launch, and gives the operands back with numbers in place of its symbols.
static PyObject *record_launch(PyObject *recorder, PyObject *self, PyObject *const *operands,
                               Py_ssize_t count) {
  PyObject *given = PyTuple_New(count);
  if (!given) return NULL;
  for (Py_ssize_t k = 0; k < count; k++) PyTuple_SET_ITEM(given, k, Py_NewRef(operands[k]));
  PyObject *concrete = PyObject_CallMethod(recorder, "launch", "ON", self, given);
  if (!concrete) return NULL;
  PyObject *result = launch_on(self, PySequence_Fast_ITEMS(concrete), Py_SIZE(concrete));
  Py_DECREF(concrete);
  return result;
}

PyObject *call_launch(PyObject *self, PyObject *const *operands, size_t flags, PyObject *keywords) {
  if (keywords) return PyErr_Format(PyExc_TypeError, "a launch takes no keywords");
  PyObject *recorder = Py_XNewRef(current_recorder());
  if (!recorder) return launch_on(self, operands, PyVectorcall_NARGS(flags));
  PyObject *result = record_launch(recorder, self, operands, PyVectorcall_NARGS(flags));
  Py_DECREF(recorder);
  return result;
}

PyTypeObject LaunchType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.Launch",
    .tp_doc = "A kernel with its plan. Call it with a view, a number or None for each operand.",
    .tp_basicsize = sizeof(Launch),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Launch, vectorcall),
    .tp_call = PyVectorcall_Call,
};

int add_launch(PyObject *module) { return PyModule_AddType(module, &LaunchType); }
