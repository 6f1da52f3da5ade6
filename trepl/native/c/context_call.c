// Calling a function with a CUDA context current: see `Context.bind` in gpu/card/context.py.

#include "native.h"

#define MAX_ARGUMENTS 32

typedef struct {
  PyObject_HEAD
  vectorcallfunc vectorcall;
  PyObject *context, *acquire, *release, *function, *last_arguments;
  void *handle;
  int (*push)(void *handle), (*pop)(void **handle), (*describe)(int status, const char **text);
} ContextCall;

static PyObject *fatal_error_name;

// Raises what the context makes of a failure, which is an exception or a text, and is consumed.
static PyObject *fail(ContextCall *self, PyObject *failure) {
  PyObject *error = failure ? PyObject_CallMethod(self->context, "explain", "(N)", failure) : NULL;
  if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
  Py_XDECREF(error);
  return NULL;
}

static PyObject *fail_with_status(ContextCall *self, const char *name, int status) {
  const char *text = NULL;
  self->describe(status, &text);
  return fail(self, PyUnicode_FromFormat("%s failed: %s", name, text ? text : "unknown error"));
}

static PyObject *take_exception(void) {
  PyObject *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  PyErr_NormalizeException(&type, &error, &traceback);
  if (traceback) PyException_SetTraceback(error, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return error;
}

static PyObject *call_locked(ContextCall *self, PyObject *const *arguments, Py_ssize_t count) {
  PyObject *fatal_error = PyObject_GetAttr(self->context, fatal_error_name);
  if (!fatal_error || PyObject_IsTrue(fatal_error)) return fail(self, fatal_error);
  Py_DECREF(fatal_error);
  int status = self->push(self->handle);
  if (status) return fail_with_status(self, "cuCtxPushCurrent", status);
  PyObject *result = PyObject_Vectorcall(self->function, arguments, count, NULL);
  void *popped;
  status = self->pop(&popped);
  if (!result) return fail(self, take_exception());
  if (!status) return result;
  Py_DECREF(result);
  return fail_with_status(self, "cuCtxPopCurrent", status);
}

static PyObject *call(PyObject *callable, PyObject *const *args, size_t flags, PyObject *keywords) {
  ContextCall *self = (ContextCall *)callable;
  const Py_ssize_t given = PyVectorcall_NARGS(flags);
  const Py_ssize_t count = given + PyTuple_GET_SIZE(self->last_arguments);
  if (keywords || count > MAX_ARGUMENTS)
    return PyErr_Format(PyExc_TypeError, "expected up to %d positional arguments", MAX_ARGUMENTS);
  PyObject *arguments[MAX_ARGUMENTS];
  arguments[0] = NULL;
  for (Py_ssize_t k = 0; k < count; k++)
    arguments[k] = k < given ? args[k] : PyTuple_GET_ITEM(self->last_arguments, k - given);

  PyObject *acquired = PyObject_CallNoArgs(self->acquire);
  if (!acquired) return NULL;
  Py_DECREF(acquired);
  PyObject *result = call_locked(self, arguments, count), *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  Py_XDECREF(PyObject_CallNoArgs(self->release));
  PyErr_Restore(type, error, traceback);
  return result;
}

static PyObject *context_call_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  PyObject *context, *lock, *function, *last_arguments;
  unsigned long long handle, push, pop, describe;
  if (!PyArg_ParseTuple(args, "OO(KKKK)OO!", &context, &lock, &handle, &push, &pop, &describe,
                        &function, &PyTuple_Type, &last_arguments))
    return NULL;
  ContextCall *self = (ContextCall *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->vectorcall = call;
  self->context = Py_NewRef(context), self->function = Py_NewRef(function);
  self->last_arguments = Py_NewRef(last_arguments);
  self->handle = (void *)(uintptr_t)handle, self->describe = (void *)(uintptr_t)describe;
  self->push = (void *)(uintptr_t)push, self->pop = (void *)(uintptr_t)pop;
  self->acquire = PyObject_GetAttrString(lock, "acquire");
  self->release = self->acquire ? PyObject_GetAttrString(lock, "release") : NULL;
  if (!self->release) Py_CLEAR(self);
  return (PyObject *)self;
}

static void context_call_dealloc(ContextCall *self) {
  Py_DECREF(self->context);
  Py_DECREF(self->function);
  Py_DECREF(self->last_arguments);
  Py_XDECREF(self->acquire);
  Py_XDECREF(self->release);
  PyObject_Free(self);
}

static PyTypeObject ContextCallType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.ContextCall",
    .tp_doc =
        "ContextCall(context, lock, addresses, function, last_arguments)\n\n"
        "The addresses are those of the CUcontext, cuCtxPushCurrent, cuCtxPopCurrent and\n"
        "cuGetErrorString. A call is refused while `context.fatal_error` is set, and every\n"
        "failure raises `context.explain(failure)`.",
    .tp_basicsize = sizeof(ContextCall),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(ContextCall, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_new = context_call_new,
    .tp_dealloc = (destructor)context_call_dealloc,
};

int add_context_call(PyObject *module) {
  if (!(fatal_error_name = PyUnicode_InternFromString("fatal_error"))) return -1;
  return PyModule_AddType(module, &ContextCallType);
}
