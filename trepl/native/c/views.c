// Reading `View` and `Storage`, which are Python's classes, at the speed of C structs.

#include "native.h"

ViewSlots views;

// Where instances of a class keep one of their __slots__, or -1 on an error.
Py_ssize_t slot_offset(PyObject *type, const char *name) {
  PyObject *member = PyObject_GetAttrString(type, name);
  if (!member) return -1;
  Py_ssize_t offset = -1;
  if (Py_IS_TYPE(member, &PyMemberDescr_Type))
    offset = ((PyMemberDescrObject *)member)->d_member->offset;
  else
    PyErr_Format(PyExc_TypeError, "%s is not a slot of %R", name, type);
  Py_DECREF(member);
  return offset;
}

int storage_address(PyObject *storage, char **address) {
  PyObject *buffer = SLOT(storage, views.buffer), *known = SLOT(storage, views.address);
  if (is_native_buffer(buffer)) {
    *address = ((Buffer *)buffer)->address;
    return 0;
  }
  known = known == Py_None ? PyObject_CallMethod(storage, "locate", NULL) : Py_NewRef(known);
  if (!known) return -1;
  *address = PyLong_AsVoidPtr(known);
  Py_DECREF(known);
  return !*address && PyErr_Occurred() ? -1 : 0;
}

int view_address(PyObject *view, char **address) {
  static PyObject *name;
  const Py_ssize_t offset = PyNumber_AsSsize_t(SLOT(view, views.offset), PyExc_OverflowError);
  if (offset == -1 && PyErr_Occurred()) return -1;
  Py_ssize_t shift = 0;
  if (offset) {
    if (!name && !(name = PyUnicode_InternFromString("itemsize"))) return -1;
    PyObject *itemsize = PyObject_GetAttr(SLOT(view, views.dtype), name);
    if (!itemsize) return -1;
    shift = offset * PyLong_AsSsize_t(itemsize);
    Py_DECREF(itemsize);
  }
  if (storage_address(SLOT(view, views.view_storage), address) < 0) return -1;
  *address += shift;
  return 0;
}

static PyObject *bind_views(PyObject *module, PyObject *args) {
  PyObject *view, *storage;
  if (!PyArg_ParseTuple(args, "O!O!", &PyType_Type, &view, &PyType_Type, &storage)) return NULL;
  const struct {
    Py_ssize_t *offset;
    PyObject *type;
    const char *name;
  } slots[] = {
      {&views.view_storage, view, "storage"}, {&views.dtype, view, "dtype"},
      {&views.shape, view, "shape"},          {&views.strides, view, "strides"},
      {&views.offset, view, "_offset"},       {&views.backend, storage, "backend"},
      {&views.buffer, storage, "_buffer"},    {&views.address, storage, "_address"},
  };
  for (size_t k = 0; k < Py_ARRAY_LENGTH(slots); k++)
    if ((*slots[k].offset = slot_offset(slots[k].type, slots[k].name)) < 0) return NULL;
  views.view = (PyTypeObject *)Py_NewRef(view);
  views.storage = (PyTypeObject *)Py_NewRef(storage);
  Py_RETURN_NONE;
}

int add_views(PyObject *module) {
  static PyMethodDef functions[] = {{"bind_views", bind_views, METH_VARARGS}, {NULL}};
  return PyModule_AddFunctions(module, functions);
}
