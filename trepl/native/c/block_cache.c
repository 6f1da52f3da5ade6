// Lending and taking back a GPU's cached blocks: see gpu/block_cache.py.
//
// The lists and the figures change only under the GIL and with no Python code in between. So there
// is no lock, and no thread, fork or Ctrl-C can find them half changed.

#include "native.h"

// It lives as long as its device, so the collector need not know it.
typedef struct {
  PyObject_HEAD
  vectorcallfunc vectorcall;
  PyObject *block_size, *reserve;
  PyObject *free_blocks;  // For each size, a list of addresses.
  Py_ssize_t allocated, peak;
} BlockCache;

typedef struct {
  Buffer base;  // Its ob_size is the block's size.
  BlockCache *cache;
  PyObject *free_list, *address;
} DeviceBuffer;

static void device_buffer_dealloc(DeviceBuffer *self) {
  PyObject *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  PyList_Append(self->free_list, self->address);  // If the host has no memory, the block is lost.
  PyErr_Restore(type, error, traceback);
  self->cache->allocated -= Py_SIZE(self);
  Py_DECREF(self->address);
  Py_DECREF(self->free_list);
  Py_DECREF(self->cache);
  PyObject_Free(self);
}

static PyTypeObject DeviceBufferType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.DeviceBuffer",
    .tp_doc = "A block of device memory, which returns to its cache when this object is dropped.",
    .tp_base = &BufferType,
    .tp_basicsize = sizeof(DeviceBuffer),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)device_buffer_dealloc,
};

// A new reference, to a list that is made if need be.
static PyObject *free_list_of(BlockCache *self, PyObject *size) {
  PyObject *list = PyDict_GetItemWithError(self->free_blocks, size);
  if (list || PyErr_Occurred()) return Py_XNewRef(list);
  PyObject *fresh = PyList_New(0);
  if (fresh) list = Py_XNewRef(PyDict_SetDefault(self->free_blocks, size, fresh));
  Py_XDECREF(fresh);
  return list;
}

// Unlike `list.pop`, this keeps the room, so that giving the block back allocates nothing.
static PyObject *pop(PyObject *list) {
  const Py_ssize_t last = PyList_GET_SIZE(list) - 1;
  PyObject *item = PyList_GET_ITEM(list, last);
  Py_SET_SIZE(list, last);
  return item;
}

static PyObject *lend(BlockCache *self, PyObject *size, PyObject *free_list, PyObject *address) {
  const Py_ssize_t nbytes = PyLong_AsSsize_t(size);
  char *start = PyLong_AsVoidPtr(address);
  DeviceBuffer *buffer = PyErr_Occurred() ? NULL : PyObject_New(DeviceBuffer, &DeviceBufferType);
  if (!buffer) return NULL;
  Py_SET_SIZE(buffer, nbytes);
  buffer->base.address = start, buffer->address = Py_NewRef(address);
  buffer->cache = (BlockCache *)Py_NewRef(self), buffer->free_list = Py_NewRef(free_list);
  self->allocated += nbytes;
  if (self->allocated > self->peak) self->peak = self->allocated;
  return (PyObject *)buffer;
}

static PyObject *call(PyObject *cache, PyObject *const *args, size_t flags, PyObject *keywords) {
  BlockCache *self = (BlockCache *)cache;
  if (keywords || PyVectorcall_NARGS(flags) != 1)
    return PyErr_Format(PyExc_TypeError, "expected a number of bytes");
  PyObject *size = PyObject_CallOneArg(self->block_size, args[0]), *address = NULL;
  PyObject *free_list = size ? free_list_of(self, size) : NULL;
  if (free_list)
    address = PyList_GET_SIZE(free_list)
                  ? pop(free_list)
                  : PyObject_CallFunctionObjArgs(self->reserve, size, args[0], NULL);
  PyObject *buffer = address ? lend(self, size, free_list, address) : NULL;
  Py_XDECREF(address);
  Py_XDECREF(free_list);
  Py_XDECREF(size);
  return buffer;
}

static PyObject *block_cache_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  PyObject *block_size, *reserve;
  if (!PyArg_ParseTuple(args, "OO", &block_size, &reserve)) return NULL;
  BlockCache *self = (BlockCache *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->vectorcall = call;
  self->block_size = Py_NewRef(block_size), self->reserve = Py_NewRef(reserve);
  if (!(self->free_blocks = PyDict_New())) Py_CLEAR(self);
  return (PyObject *)self;
}

static void block_cache_dealloc(BlockCache *self) {
  Py_DECREF(self->block_size);
  Py_DECREF(self->reserve);
  Py_XDECREF(self->free_blocks);
  PyObject_Free(self);
}

static PyObject *reset_peak(BlockCache *self, PyObject *unused) {
  self->peak = self->allocated;
  Py_RETURN_NONE;
}

static PyTypeObject BlockCacheType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.BlockCache",
    .tp_doc = "BlockCache(block_size, reserve): call it with a number of bytes, for a buffer.",
    .tp_basicsize = sizeof(BlockCache),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(BlockCache, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_new = block_cache_new,
    .tp_dealloc = (destructor)block_cache_dealloc,
    .tp_members = (PyMemberDef[]){
        {"free_blocks", T_OBJECT, offsetof(BlockCache, free_blocks), READONLY},
        {"allocated", T_PYSSIZET, offsetof(BlockCache, allocated), READONLY},
        {"peak", T_PYSSIZET, offsetof(BlockCache, peak), READONLY},
        {NULL}},
    .tp_methods = (PyMethodDef[]){{"reset_peak", (PyCFunction)reset_peak, METH_NOARGS}, {NULL}},
};

int add_block_cache(PyObject *module) {
  if (PyModule_AddType(module, &DeviceBufferType) < 0) return -1;
  return PyModule_AddType(module, &BlockCacheType);
}
