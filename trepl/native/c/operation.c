// The one door to an operation: it replays a record of the call, or runs the Python definition.

#include "replay.h"

// After each recording of a key, twice as many misses must come before the next.
#define MAX_PATIENCE (1 << 24)
#define REFUSAL_BACKOFF 8

// For the functions with a `Call`, which is too large to lie under every Python frame.
#define NO_INLINE __attribute__((noinline))

typedef struct {
  PyObject_HEAD
  vectorcallfunc vectorcall;
  PyObject *definition, *schema, *policy, *doc, *dict, *weak_references;
  uint64_t serial;
  int varying;
} Operation;

// From core/replay/doors.py.
static PyObject *new_recorder, *name_error;
static PyObject *recorders;    // A list of none or one.
static PyObject *suspensions;  // A list of lists. While any has an item, only Python runs.

static unsigned long recording_thread;
static bool is_disturbed;  // Whether another thread has used the engine during this recording.
static uint64_t process_modes;
static uint16_t statement;  // Counts outermost calls.

Thread *this_thread(void) {
  static _Thread_local Thread thread;
  const uint64_t owner = PyThreadState_Get()->id;
  if (thread.owner != owner) thread = (Thread){owner, PyThread_get_thread_ident()};
  return &thread;
}

PyObject *current_recorder(void) {
  if (!recorders || !PyList_GET_SIZE(recorders)) return NULL;
  if (recording_thread == this_thread()->identity) return PyList_GET_ITEM(recorders, 0);
  is_disturbed = true;
  return NULL;
}

// Another thread's recorder may have seen what this thread has changed, and taken it for its own.
static inline void note_activity(void) { current_recorder(); }

static inline bool is_suspended(void) {
  for (Py_ssize_t k = 0; k < PyList_GET_SIZE(suspensions); k++)
    if (PyList_GET_SIZE(PyList_GET_ITEM(suspensions, k))) return true;
  return false;
}

// The arguments of a call, as the vectorcall protocol gives them.
typedef struct {
  PyObject *const *values;
  Py_ssize_t positional;
  PyObject *keywords;
} Arguments;

static inline bool flatten(Call *call, Operation *self, const Thread *thread, Arguments given,
                           PyObject *kept) {
  const uint64_t head[] = {self->serial, thread->modes, process_modes};
  return flatten_call(call, self->schema, self->varying, head, given.values, given.positional,
                      given.keywords, kept);
}

static PyObject *run_definition(Operation *self, Arguments given) {
  Thread *thread = this_thread();
  if (!thread->depth++) statement++;
  PyObject *result =
      PyObject_Vectorcall(self->definition, given.values, given.positional, given.keywords);
  thread->depth--;
  note_activity();
  return result;
}

static PyObject *tuple_of(PyObject *const *items, Py_ssize_t count) {
  for (Py_ssize_t k = 0; k < count; k++) Py_INCREF(items[k]);  // Before a collection can start.
  PyObject *tuple = PyTuple_New(count);
  for (Py_ssize_t k = 0; k < count; k++)
    if (tuple) PyTuple_SET_ITEM(tuple, k, items[k]); else Py_DECREF(items[k]);
  return tuple;
}

// Calls `callable` with `argument` and the error that is set, which it leaves set.
static void show_error_to(PyObject *callable, PyObject *argument) {
  PyObject *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  PyErr_NormalizeException(&type, &error, &traceback);
  PyObject *result = PyObject_CallFunctionObjArgs(callable, argument, error, NULL);
  if (result) {
    PyErr_Restore(type, error, traceback);
  } else {  // Ctrl-C, most likely.
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
  }
  Py_XDECREF(result);
}

// Runs the definition under the recorder. It adds no frame, so a traceback is the usual one.
static PyObject *run_recorded(Operation *self, Entry *entry, PyObject *recorder, Arguments given) {
  PyObject *abandon = PyObject_GetAttrString((PyObject *)Py_TYPE(recorder), "abandon");
  PyObject *values = abandon ? PyObject_CallMethod(recorder, "start", NULL) : NULL, *outcome = NULL;
  if (values) {
    given.values = PySequence_Fast_ITEMS(values);
    PyObject *result = run_definition(self, given);
    if (result) outcome = PyObject_CallMethod(recorder, "finish", "(N)", result);
    if (!outcome) show_error_to(abandon, recorder);
  }
  Py_XDECREF(abandon);
  Py_XDECREF(values);
  if (!outcome) return NULL;
  PyObject *result = Py_NewRef(PyTuple_GET_ITEM(outcome, 0));
  PyObject *record = PyTuple_GET_ITEM(outcome, 1);
  if (record == Py_None) entry->misses_left = entry->patience *= REFUSAL_BACKOFF;
  else if (!is_disturbed && !is_suspended()) add_record(entry, (Record *)record);
  Py_DECREF(outcome);
  return result;
}

// A recorder for the call, and the entry that it is for. NULL without an error if there is no room.
static NO_INLINE PyObject *recorder_for(Operation *self, Arguments given, Entry **entry) {
  const Py_ssize_t count = given.positional + (given.keywords ? Py_SIZE(given.keywords) : 0);
  PyObject *kept = PyList_New(0), *notes = PyList_New(0), *values = tuple_of(given.values, count);
  PyObject *inputs = NULL, *recorder = NULL;
  if (kept && notes && values) {
    Call call;
    if (flatten(&call, self, this_thread(), given, kept) && (*entry = entry_for(&call, notes))) {
      Py_INCREF(*entry);
      inputs = tuple_of(call.registers, call.inputs);
    }
    release_call(&call);
  }
  if (inputs) {
    (*entry)->misses_left = (*entry)->patience = Py_MIN(2 * (*entry)->patience, MAX_PATIENCE);
    recorder = PyObject_CallFunctionObjArgs(new_recorder, self->policy, inputs, values,
                                            (*entry)->notes, NULL);
  }
  Py_XDECREF(inputs);
  Py_XDECREF(values);
  Py_XDECREF(notes);
  Py_XDECREF(kept);
  return recorder;
}

// NULL without an error if it cannot begin.
static PyObject *record_call(Operation *self, Arguments given) {
  make_room();
  // One recording at a time. None holds the place until the recorder exists.
  PyObject *claim = Py_None, *result = NULL;
  if (PyList_GET_SIZE(recorders) || PyList_Append(recorders, claim) < 0) return NULL;
  recording_thread = 0, is_disturbed = false;
  Entry *entry = NULL;
  PyObject *recorder = recorder_for(self, given, &entry);
  if (recorder && PyList_GET_SIZE(recorders)) {
    PyList_SetItem(recorders, 0, Py_NewRef(claim = recorder));
    recording_thread = this_thread()->identity;
    result = run_recorded(self, entry, recorder, given);
  }
  // As a rule the recorder has left by itself, and another may have taken its place.
  if (PyList_GET_SIZE(recorders) && PyList_GET_ITEM(recorders, 0) == claim)
    PyList_SetSlice(recorders, 0, 1, NULL);
  Py_XDECREF(recorder);
  Py_XDECREF(entry);
  return result;
}

// As `replay`. After a miss, it sets `should_record`.
static NO_INLINE PyObject *try_replay(Operation *self, Arguments given, bool *should_record) {
  const Thread *thread = this_thread();
  PyObject *result = NULL;
  Call call;
  if (flatten(&call, self, thread, given, NULL)) {
    const uint64_t hash = hash_of(&call);
    Entry *entry = find_entry(&call, hash);
    if (!entry) {
      *should_record = is_due(hash, statement + !thread->depth);
    } else {
      Py_INCREF(entry);
      for (Py_ssize_t k = 0; k < call.inputs; k++) Py_INCREF(call.registers[k]);
      for (int k = 0; k < entry->count; k++) {
        result = replay(entry->records[k], &call, thread->identity);
        if (result || PyErr_Occurred()) break;
      }
      if (!result) *should_record = entry->count < MAX_RECORDS && --entry->misses_left <= 1;
      for (Py_ssize_t k = 0; k < call.inputs; k++) Py_DECREF(call.registers[k]);
      Py_DECREF(entry);
    }
  }
  release_call(&call);
  return result;
}

static PyObject *call_operation(PyObject *callable, PyObject *const *values, size_t flags,
                                PyObject *keywords) {
  Operation *self = (Operation *)callable;
  const Arguments given = {values, PyVectorcall_NARGS(flags), keywords};
  PyObject *recorder = current_recorder();
  if (recorder) {
    PyObject *entered = PyObject_CallMethod(recorder, "enter_operation", NULL);
    if (!entered) return NULL;
    Py_DECREF(entered);
  }
  if (recorder || is_suspended()) return run_definition(self, given);
  bool should_record = false;
  PyObject *result = try_replay(self, given, &should_record);
  if (result) return note_activity(), result;
  if (PyErr_Occurred()) return show_error_to(name_error, callable), NULL;
  if (should_record && ((result = record_call(self, given)) || PyErr_Occurred())) return result;
  return run_definition(self, given);
}

static PyObject *operation_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  static uint64_t serials;
  PyObject *definition, *schema, *policy;
  int varying;
  if (!PyArg_ParseTuple(args, "OO!iO", &definition, &SchemaType, &schema, &varying, &policy))
    return NULL;
  if (!recorders) return PyErr_Format(PyExc_RuntimeError, "call bind_recorder first");
  Operation *self = (Operation *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->vectorcall = call_operation, self->serial = serials++, self->varying = varying;
  self->definition = Py_NewRef(definition), self->schema = Py_NewRef(schema);
  self->policy = Py_NewRef(policy);
  return (PyObject *)self;
}

static int traverse(Operation *self, visitproc visit, void *arg) {
  Py_VISIT(self->definition);
  Py_VISIT(self->policy);
  Py_VISIT(self->doc);
  Py_VISIT(self->dict);
  return 0;
}

static void operation_dealloc(Operation *self) {
  PyObject_GC_UnTrack(self);
  if (self->weak_references) PyObject_ClearWeakRefs((PyObject *)self);
  Py_DECREF(self->definition);
  Py_DECREF(self->schema);
  Py_DECREF(self->policy);
  Py_XDECREF(self->doc);
  Py_XDECREF(self->dict);
  PyObject_GC_Del(self);
}

// It passes for its definition, which is all there is in an install without the extension: it
// binds, pickles and prints as a function, and `inspect` takes it for one.

static PyObject *get_from_definition(Operation *self, void *name) {
  return PyObject_GetAttrString(self->definition, name);
}

#define FROM_DEFINITION(name) {name, (getter)get_from_definition, .closure = name}

// A docstring may be set as a function that writes it, so that a start does not pay for the text.
static PyObject *get_doc(Operation *self, void *unused) {
  PyObject *doc = Py_NewRef(self->doc ? self->doc : Py_None);
  if (PyCallable_Check(doc)) Py_SETREF(doc, PyObject_CallNoArgs(doc));
  return doc;
}

static int set_doc(Operation *self, PyObject *doc, void *unused) {
  Py_XSETREF(self->doc, Py_XNewRef(doc));
  return 0;
}

static PyObject *bind(PyObject *self, PyObject *instance, PyObject *owner) {
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

static PyObject *qualified_name(PyObject *self, PyObject *unused) {
  return PyObject_GetAttrString(self, "__qualname__");
}

static PyObject *operation_repr(PyObject *self) {
  PyObject *name = qualified_name(self, NULL);
  PyObject *text = name ? PyUnicode_FromFormat("<function %S at %p>", name, self) : NULL;
  Py_XDECREF(name);
  return text;
}

static PyTypeObject OperationType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.operation",
    .tp_basicsize = sizeof(Operation),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_new = operation_new,
    .tp_dealloc = (destructor)operation_dealloc,
    .tp_traverse = (traverseproc)traverse,
    .tp_vectorcall_offset = offsetof(Operation, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = bind,
    .tp_repr = operation_repr,
    .tp_dictoffset = offsetof(Operation, dict),
    .tp_weaklistoffset = offsetof(Operation, weak_references),
    .tp_getset = (PyGetSetDef[]){
        {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict},
        {"__doc__", (getter)get_doc, (setter)set_doc},
        FROM_DEFINITION("__class__"), FROM_DEFINITION("__code__"), FROM_DEFINITION("__closure__"),
        FROM_DEFINITION("__defaults__"), FROM_DEFINITION("__kwdefaults__"),
        FROM_DEFINITION("__globals__"), {NULL}},
    .tp_methods = (PyMethodDef[]){{"__reduce__", qualified_name, METH_NOARGS}, {NULL}},
};

static PyObject *bind_recorder(PyObject *module, PyObject *args) {
  if (!PyArg_ParseTuple(args, "OO!O!OO", &new_recorder, &PyList_Type, &recorders, &PyList_Type,
                        &suspensions, &rerun_errors, &name_error))
    return NULL;
  Py_INCREF(args);  // It keeps them all alive.
  Py_RETURN_NONE;
}

static PyObject *set_mode(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  if (count != 3) return PyErr_Format(PyExc_TypeError, "expected 3 arguments");
  const unsigned long shift = 16 * (PyLong_AsUnsignedLong(args[1]) % 4);
  const uint64_t code = PyLong_AsUnsignedLong(args[2]) & 0xffff;
  if (PyErr_Occurred()) return NULL;
  uint64_t *modes = args[0] == Py_True ? &this_thread()->modes : &process_modes;
  *modes = (*modes & ~((uint64_t)0xffff << shift)) | code << shift;
  if (modes == &process_modes) is_disturbed = true;
  Py_RETURN_NONE;
}

int add_operations(PyObject *module) {
  static PyMethodDef functions[] = {
      {"bind_recorder", bind_recorder, METH_VARARGS,
       "bind_recorder(new_recorder, recorders, suspensions, rerun_errors, name_error)"},
      {"set_mode", (PyCFunction)set_mode, METH_FASTCALL,
       "set_mode(per_thread, place, code): set 16 bits that go into every key."},
      {NULL}};
  if (PyModule_AddType(module, &OperationType) < 0) return -1;
  return PyModule_AddFunctions(module, functions);
}
