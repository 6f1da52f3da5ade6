// Memory whose address is known without a call to Python.

#include "native.h"

#define CACHE_LINE 64
#define ALIGNED_FROM 512  // Bytes. Below it, padding to a cache line costs more than it saves.

static PyObject *get_address(Buffer *self, void *closure) {
  return PyLong_FromVoidPtr(self->address);
}

PyTypeObject BufferType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.Buffer",
    .tp_basicsize = sizeof(Buffer),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_getset = (PyGetSetDef[]){{"address", (getter)get_address}, {NULL}},
};

// The bytes follow the object, in one allocation.
PyObject *new_host_buffer(Py_ssize_t nbytes) {
  const size_t padding = nbytes < ALIGNED_FROM ? 0 : CACHE_LINE - 1;
  Buffer *self = PyObject_Malloc(sizeof(Buffer) + padding + nbytes);
  if (!self) return PyErr_NoMemory();
  PyObject_InitVar((PyVarObject *)self, &HostBufferType, nbytes);
  self->address = (char *)(((uintptr_t)(self + 1) + padding) & ~padding);
  return (PyObject *)self;
}

static PyObject *host_buffer_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  Py_ssize_t nbytes;
  if (!PyArg_ParseTuple(args, "n", &nbytes)) return NULL;
  return nbytes < 0 || nbytes > PY_SSIZE_T_MAX / 2 ? PyErr_NoMemory() : new_host_buffer(nbytes);
}

static int get_bytes(Buffer *self, Py_buffer *bytes, int flags) {
  return PyBuffer_FillInfo(bytes, (PyObject *)self, self->address, Py_SIZE(self), 0, flags);
}

PyTypeObject HostBufferType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.HostBuffer",
    .tp_doc = "HostBuffer(nbytes): unwritten bytes, at a fraction of the cost of a NumPy array.",
    .tp_base = &BufferType,
    .tp_basicsize = sizeof(Buffer),
    .tp_itemsize = 1,
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = host_buffer_new,
    .tp_dealloc = (destructor)PyObject_Free,
    .tp_as_buffer = &(PyBufferProcs){(getbufferproc)get_bytes},
};

int add_buffers(PyObject *module) {
  return PyModule_AddType(module, &BufferType) < 0 ? -1 : PyModule_AddType(module, &HostBufferType);
}
