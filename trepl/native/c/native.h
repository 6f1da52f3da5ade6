// What the extension's files share.

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdint.h>
#include <structmember.h>

#define MAX_DIMS 64
#define MAX_OPERANDS 48

// A member of a Python class that has __slots__. It is NULL while unset.
#define SLOT(object, offset) (*(PyObject **)((char *)(object) + (offset)))

// True if an exact int is small enough to be read without a call.
static inline bool read_small_integer(PyObject *value, Py_ssize_t *number) {
#if PY_VERSION_HEX >= 0x030C0000
  if (!PyUnstable_Long_IsCompact((PyLongObject *)value)) return false;
  *number = PyUnstable_Long_CompactValue((PyLongObject *)value);
#else
  if ((size_t)(Py_SIZE(value) + 1) > 2) return false;
  *number = Py_SIZE(value) ? Py_SIZE(value) * (Py_ssize_t)((PyLongObject *)value)->ob_digit[0] : 0;
#endif
  return true;
}

// buffer.c

typedef struct {
  PyObject_VAR_HEAD
  char *address;
} Buffer;

extern PyTypeObject BufferType, HostBufferType;
PyObject *new_host_buffer(Py_ssize_t nbytes);

static inline bool is_native_buffer(PyObject *object) {
  return Py_TYPE(object)->tp_base == &BufferType;
}

// views.c

typedef struct {
  PyTypeObject *view, *storage;
  Py_ssize_t view_storage, dtype, shape, strides, offset;
  Py_ssize_t backend, buffer, address;
} ViewSlots;

extern ViewSlots views;
Py_ssize_t slot_offset(PyObject *type, const char *name);
int storage_address(PyObject *storage, char **address);
int view_address(PyObject *view, char **address);

// launch.c

// A kernel, with all that depends on dtypes, shapes and strides alone.
typedef struct Launch {
  PyObject_HEAD
  vectorcallfunc vectorcall;
  // An operand is a Python number or None in `numbers`. Where that is NULL, it is in `addresses`.
  // Both arrays have room for MAX_OPERANDS, and the first is scratch. Returns 0, or -1 on an error.
  int (*run)(struct Launch *self, Py_ssize_t count, void **addresses, PyObject *const *numbers);
} Launch;

extern PyTypeObject LaunchType;
PyObject *call_launch(PyObject *self, PyObject *const *operands, size_t count, PyObject *keywords);
int store_number(PyObject *number, char code, void *target);

// operation.c

// The recorder of this thread's call, if there is one. Borrowed.
PyObject *current_recorder(void);

// Each file adds its own types and functions to the module.
int add_buffers(PyObject *module);
int add_views(PyObject *module);
int add_launch(PyObject *module);
int add_host_launch(PyObject *module);
int add_device_launch(PyObject *module);
int add_block_cache(PyObject *module);
int add_context_call(PyObject *module);
int add_loops(PyObject *module);
int add_tiling(PyObject *module);
int add_keys(PyObject *module);
int add_records(PyObject *module);
int add_cache(PyObject *module);
int add_operations(PyObject *module);
int add_call_sites(PyObject *module);
