// Launching work on a GPU, through a Python callable: see gpu/launches.py.

#include "native.h"

typedef struct {
  Launch base;
  PyObject *launcher, *grid, *block;
  PyObject *parameters;  // Bytes, with zeros where the operands go.
  Py_ssize_t count;
  struct {
    uint16_t offset;
    char code;
  } fields[MAX_OPERANDS];
} DeviceLaunch;

static int discard(PyObject *result) {
  Py_XDECREF(result);
  return result ? 0 : -1;
}

static int refuse_operands(void) {
  PyErr_SetString(PyExc_TypeError, "the operands do not match the kernel's parameters");
  return -1;
}

static int store_operand(void *address, PyObject *number, char code, char *target) {
  if (number == Py_None) return 0;
  if ((code == 'P') != !number) return refuse_operands();
  if (number) return store_number(number, code, target);
  memcpy(target, &address, sizeof address);
  return 0;
}

static int run_kernel(Launch *base, Py_ssize_t count, void **addresses, PyObject *const *numbers) {
  DeviceLaunch *self = (DeviceLaunch *)base;
  if (count != self->count) return refuse_operands();
  const Py_ssize_t size = PyBytes_GET_SIZE(self->parameters);
  PyObject *packed = PyBytes_FromStringAndSize(NULL, size);
  if (!packed) return -1;
  char *bytes = memcpy(PyBytes_AS_STRING(packed), PyBytes_AS_STRING(self->parameters), size);
  int status = 0;
  for (Py_ssize_t k = 0; k < count && !status; k++)
    status = store_operand(numbers[k] ? NULL : addresses[k], numbers[k], self->fields[k].code,
                           bytes + self->fields[k].offset);
  PyObject *arguments[] = {self->grid, self->block, packed};
  if (!status) status = discard(PyObject_Vectorcall(self->launcher, arguments, 3, NULL));
  Py_DECREF(packed);
  return status;
}

static int read_fields(DeviceLaunch *self, PyObject *fields) {
  self->count = PyTuple_GET_SIZE(fields);
  if (self->count > MAX_OPERANDS) return refuse_operands();
  for (Py_ssize_t k = 0; k < self->count; k++) {
    int code;
    short offset;
    if (!PyArg_Parse(PyTuple_GET_ITEM(fields, k), "(Ch)", &code, &offset)) return -1;
    const int size = strchr("?bB", code) ? 1 : strchr("hH", code) ? 2 : strchr("iIf", code) ? 4 : 8;
    if (offset < 0 || offset % size || offset + size > PyBytes_GET_SIZE(self->parameters))
      return PyErr_Format(PyExc_ValueError, "no parameter fits at byte %d", offset), -1;
    self->fields[k].code = code, self->fields[k].offset = offset;
  }
  return 0;
}

static PyObject *device_launch_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  PyObject *launcher, *grid, *block, *parameters, *fields;
  if (!PyArg_ParseTuple(args, "OOOSO!", &launcher, &grid, &block, &parameters, &PyTuple_Type,
                        &fields))
    return NULL;
  DeviceLaunch *self = (DeviceLaunch *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->base.vectorcall = call_launch, self->base.run = run_kernel;
  self->launcher = Py_NewRef(launcher), self->parameters = Py_NewRef(parameters);
  self->grid = Py_NewRef(grid), self->block = Py_NewRef(block);
  if (read_fields(self, fields) < 0) Py_CLEAR(self);
  return (PyObject *)self;
}

static void device_launch_dealloc(DeviceLaunch *self) {
  Py_DECREF(self->launcher);
  Py_DECREF(self->grid);
  Py_DECREF(self->block);
  Py_DECREF(self->parameters);
  PyObject_Free(self);
}

static PyTypeObject DeviceLaunchType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.DeviceLaunch",
    .tp_doc =
        "DeviceLaunch(launcher, grid, block, parameters, fields)\n\n"
        "Calls launcher(grid, block, bytes), where the bytes are `parameters` with the operands\n"
        "filled in. `fields` has a `struct` code and an offset for each. None leaves its field.",
    .tp_base = &LaunchType,
    .tp_basicsize = sizeof(DeviceLaunch),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = device_launch_new,
    .tp_dealloc = (destructor)device_launch_dealloc,
};

typedef struct {
  Launch base;
  PyObject *function;
} FunctionLaunch;

static int run_function(Launch *base, Py_ssize_t count, void **addresses,
                        PyObject *const *numbers) {
  PyObject *arguments[MAX_OPERANDS] = {NULL}, *result = NULL;
  Py_ssize_t made = 0;
  for (; made < count; made++) {
    PyObject *number = numbers[made];
    arguments[made] = number ? Py_NewRef(number) : PyLong_FromVoidPtr(addresses[made]);
    if (!arguments[made]) break;
  }
  if (made == count)
    result = PyObject_Vectorcall(((FunctionLaunch *)base)->function, arguments, count, NULL);
  while (made--) Py_DECREF(arguments[made]);
  return discard(result);
}

static PyObject *function_launch_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  PyObject *function;
  if (!PyArg_ParseTuple(args, "O", &function)) return NULL;
  FunctionLaunch *self = (FunctionLaunch *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->base.vectorcall = call_launch, self->base.run = run_function;
  self->function = Py_NewRef(function);
  return (PyObject *)self;
}

static void function_launch_dealloc(FunctionLaunch *self) {
  Py_DECREF(self->function);
  PyObject_Free(self);
}

static PyTypeObject FunctionLaunchType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.FunctionLaunch",
    .tp_doc = "FunctionLaunch(function): calls it with the operands, each view as its address.",
    .tp_base = &LaunchType,
    .tp_basicsize = sizeof(FunctionLaunch),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = function_launch_new,
    .tp_dealloc = (destructor)function_launch_dealloc,
};

int add_device_launch(PyObject *module) {
  if (PyModule_AddType(module, &DeviceLaunchType) < 0) return -1;
  return PyModule_AddType(module, &FunctionLaunchType);
}
