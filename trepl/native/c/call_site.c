// `calling_site` of engine/autograd/call_sites.py, for the nodes that a replay makes.

#include "native.h"

#include <frameobject.h>

// `in_library` maps a module's name to whether its frames are passed over.
static int is_passed_over(PyFrameObject *frame, PyObject *in_library) {
  static PyObject *key;
  if (!key && !(key = PyUnicode_InternFromString("__name__"))) return -1;
  PyObject *globals = PyFrame_GetGlobals(frame);
  PyObject *name = Py_XNewRef(PyDict_GetItemWithError(globals, key));
  Py_DECREF(globals);
  if (!name) return PyErr_Occurred() ? -1 : 0;
  PyObject *answer = Py_XNewRef(PyDict_GetItemWithError(in_library, name));
  if (!answer && !PyErr_Occurred()) answer = PyObject_GetItem(in_library, name);
  const int passed = answer ? answer == Py_True : -1;
  Py_XDECREF(answer);
  Py_DECREF(name);
  return passed;
}

static PyObject *calling_site(PyObject *module, PyObject *in_library) {
  if (!PyDict_Check(in_library)) return PyErr_Format(PyExc_TypeError, "expected a dict");
  PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
  int passed = 0;
  while (frame && (passed = is_passed_over(frame, in_library)) > 0)
    Py_SETREF(frame, PyFrame_GetBack(frame));
  if (!frame) return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
  PyObject *site = NULL, *offset = passed ? NULL : PyLong_FromLong(PyFrame_GetLasti(frame));
  if (offset && (site = PyTuple_New(2))) {
    PyTuple_SET_ITEM(site, 0, (PyObject *)PyFrame_GetCode(frame));
    PyTuple_SET_ITEM(site, 1, Py_NewRef(offset));
  }
  Py_XDECREF(offset);
  Py_DECREF(frame);
  return site;
}

int add_call_sites(PyObject *module) {
  static PyMethodDef functions[] = {{"calling_site", calling_site, METH_O}, {NULL}};
  return PyModule_AddFunctions(module, functions);
}
