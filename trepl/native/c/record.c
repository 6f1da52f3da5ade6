// Replaying a record: a short program that launches kernels and builds a result's Python objects.
//
// core/replay/program.py writes it, and lists the instructions. An operand is a register's number,
// or the complement of a constant's.

#include "replay.h"

#include <pthread.h>

enum {
  RETURN, GUARD, GUARD_COMPARE, COMMIT, APPLY, GET, SET, INCREMENT, CALL, NEW, SEQUENCE,
  HOST_BUFFER, FREE, LAUNCH, READ, ADDRESS,
};

#define MEMORY_WORDS 4  // A base, an offset in elements or a constant None, an itemsize, and bytes.

typedef struct Frame {
  PyObject **registers, **constants;
  struct Frame *older;
  uint64_t serial;
  unsigned long thread;
} Frame;

PyObject *rerun_errors;
static Frame *running;  // The replays of all threads that have not ended.
static uint64_t replays;

static inline PyObject *value_of(const Frame *frame, int64_t operand) {
  return operand >= 0 ? frame->registers[operand] : frame->constants[~operand];
}

// Floats are the same if their bits are: -0.0 is not 0.0, and a NaN is itself.
static inline int is_same(PyObject *one, PyObject *other) {
  if (one == other) return 1;
  if (Py_TYPE(one) != Py_TYPE(other)) return 0;
  if (!PyFloat_CheckExact(one)) return PyObject_RichCompareBool(one, other, Py_EQ);
  const double first = PyFloat_AS_DOUBLE(one), second = PyFloat_AS_DOUBLE(other);
  return !memcmp(&first, &second, sizeof first);
}

static inline int compare(PyObject *one, PyObject *other, int relation) {
  PyObject *result = PyObject_RichCompare(one, other, relation);
  if (!result) return -1;
  const int holds = result == Py_True;
  Py_DECREF(result);
  return holds;
}

// Finds an operand's memory, and returns its buffer. The base is a view, a storage or a buffer.
ALWAYS_INLINE PyObject *locate(const Frame *frame, const int64_t *words, char **address) {
  PyObject *base = value_of(frame, words[0]), *offset = value_of(frame, words[1]);
  if (Py_IS_TYPE(base, views.view))
    offset = SLOT(base, views.offset), base = SLOT(base, views.view_storage);
  Py_ssize_t elements = 0;
  if (offset != Py_None && !(PyLong_CheckExact(offset) && read_small_integer(offset, &elements)) &&
      (elements = PyNumber_AsSsize_t(offset, PyExc_OverflowError)) == -1 && PyErr_Occurred())
    return NULL;
  PyObject *buffer = is_native_buffer(base) ? base : SLOT(base, views.buffer);
  if (is_native_buffer(buffer)) {
    *address = ((Buffer *)buffer)->address;
  } else {
    if (storage_address(base, address) < 0) return NULL;
    buffer = SLOT(base, views.buffer);
  }
  *address += elements * words[2] + words[3];
  return buffer;
}

static inline int launch(const Frame *frame, Launch *kernel, int64_t count, const int64_t *words) {
  void *addresses[MAX_OPERANDS];
  PyObject *numbers[MAX_OPERANDS], *buffers[MAX_OPERANDS];
  int held = 0, status = 0;
  numbers[0] = NULL;
  for (int64_t k = 0; k < count && !status; k++, words += MEMORY_WORDS) {
    numbers[k] = words[2] ? NULL : value_of(frame, words[0]);
    if (numbers[k]) continue;
    PyObject *buffer = locate(frame, words, (char **)&addresses[k]);
    if (buffer) buffers[held++] = Py_NewRef(buffer); else status = -1;
  }
  if (!status) status = kernel->run(kernel, count, addresses, numbers);
  while (held) Py_DECREF(buffers[--held]);
  return status;
}

static PyObject *load_number(const char *address, char code) {
  switch (code) {
    case 'f': return PyFloat_FromDouble(*(float *)address);
    case 'd': return PyFloat_FromDouble(*(double *)address);
    case '?': return PyBool_FromLong(*address);
    case 'B': return PyLong_FromLong(*(uint8_t *)address);
    case 'b': return PyLong_FromLong(*(int8_t *)address);
    case 'h': return PyLong_FromLong(*(int16_t *)address);
    case 'i': return PyLong_FromLong(*(int32_t *)address);
    default: return PyLong_FromLongLong(*(int64_t *)address);
  }
}

static inline PyObject *call(const Frame *frame, const int64_t *words) {
  PyObject *arguments[1 + MAX_OPERANDS];
  for (int64_t k = 0; k < words[1]; k++) arguments[1 + k] = value_of(frame, words[2 + k]);
  return PyObject_Vectorcall(value_of(frame, words[0]), arguments + 1,
                             words[1] | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL);
}

static inline PyObject *new_object(const Frame *frame, const int64_t *words) {
  PyTypeObject *type = (PyTypeObject *)value_of(frame, words[0]);
  PyObject *object = type->tp_alloc(type, 0);
  for (int64_t k = 0; object && k < words[1]; k++)
    SLOT(object, words[2 + 2 * k]) = Py_NewRef(value_of(frame, words[3 + 2 * k]));
  return object;
}

static inline PyObject *new_sequence(const Frame *frame, const int64_t *words) {
  PyTypeObject *type = (PyTypeObject *)value_of(frame, words[0]);
  PyObject *sequence = type == &PyTuple_Type  ? PyTuple_New(words[1])
                       : type == &PyList_Type ? PyList_New(words[1])
                                              : type->tp_alloc(type, words[1]);
  if (!sequence) return NULL;
  PyObject **items = PySequence_Fast_ITEMS(sequence);
  for (int64_t k = 0; k < words[1]; k++) items[k] = Py_NewRef(value_of(frame, words[2 + k]));
  return sequence;
}

static PyObject *run(const Frame *frame, const int64_t *words) {
  PyObject **registers = frame->registers, *made;
  bool is_committed = false;
  int64_t instruction;
  char *address;
  int status;
  for (;;) {
    instruction = *words++;
    const int64_t target = words[0];
    switch (instruction) {
      case RETURN:
        return Py_NewRef(value_of(frame, target));
      case GUARD:
        if (is_same(value_of(frame, words[0]), value_of(frame, words[1])) <= 0) goto failed;
        words += 2;
        continue;
      case GUARD_COMPARE:
        status = compare(value_of(frame, words[0]), value_of(frame, words[1]), words[2]);
        if (status != words[3]) goto failed;
        words += 4;
        continue;
      case COMMIT:
        is_committed = true;
        continue;
      case SET:
        Py_XSETREF(SLOT(registers[target], words[1]), Py_NewRef(value_of(frame, words[2])));
        words += 3;
        continue;
      case INCREMENT:
        if (!(made = PyNumber_Add(SLOT(registers[target], words[1]), value_of(frame, words[2]))))
          goto failed;
        Py_SETREF(SLOT(registers[target], words[1]), made);
        words += 3;
        continue;
      case FREE:
        Py_CLEAR(registers[target]);
        words += 1;
        continue;
      case LAUNCH:
        status = launch(frame, (Launch *)value_of(frame, words[0]), words[1], words + 2);
        if (status < 0) goto failed;
        words += 2 + MEMORY_WORDS * words[1];
        if (*words != RETURN && PyErr_CheckSignals() < 0) goto failed;  // Ctrl-C.
        continue;
      case GET:
        made = Py_XNewRef(SLOT(registers[words[1]], words[2]));
        words += 3;
        break;
      case APPLY:
      case CALL:
        made = call(frame, words + 1);
        words += 3 + words[2];
        break;
      case NEW:
        made = new_object(frame, words + 1);
        words += 3 + 2 * words[2];
        break;
      case SEQUENCE:
        made = new_sequence(frame, words + 1);
        words += 3 + words[2];
        break;
      case HOST_BUFFER:
        made = new_host_buffer(words[1]);
        words += 2;
        break;
      case READ:
        made = locate(frame, words + 2, &address) ? load_number(address, words[1]) : NULL;
        words += 2 + MEMORY_WORDS;
        break;
      case ADDRESS:
        made = locate(frame, words + 1, &address) ? PyLong_FromVoidPtr(address) : NULL;
        words += 1 + MEMORY_WORDS;
        break;
      default:
        Py_UNREACHABLE();
    }
    if (!(registers[target] = made)) goto failed;
  }
failed:
  // Python raises these again, with its traceback. Any other error may be a signal handler's.
  if (!is_committed && PyErr_Occurred() &&
      PyErr_ExceptionMatches(instruction == APPLY ? PyExc_Exception : rerun_errors))
    PyErr_Clear();
  return NULL;
}

// The caller holds references to the inputs.
PyObject *replay(Record *record, Call *call, unsigned long thread) {
  if (!reserve_registers(call, record->registers)) return NULL;
  PyObject **registers = call->registers;
  const Py_ssize_t first = call->inputs, end = record->registers;
  for (Py_ssize_t k = first; k < end; k++) registers[k] = NULL;
  Frame frame = {registers, &PyTuple_GET_ITEM(record->constants, 0), running, replays++, thread};
  running = &frame;
  PyObject *result = run(&frame, (const int64_t *)PyBytes_AS_STRING(record->code));
  Frame **link = &running;
  while (*link != &frame) link = &(*link)->older;
  *link = frame.older;
  for (Py_ssize_t k = first; k < end; k++) Py_XDECREF(registers[k]);
  return result;
}

static PyObject *record_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  PyObject *code, *constants;
  Py_ssize_t registers, nbytes;
  if (!PyArg_ParseTuple(args, "SO!nn", &code, &PyTuple_Type, &constants, &registers, &nbytes))
    return NULL;
  Record *self = (Record *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->code = Py_NewRef(code), self->constants = Py_NewRef(constants);
  self->registers = registers, self->nbytes = nbytes;
  return (PyObject *)self;
}

static void record_dealloc(Record *self) {
  Py_DECREF(self->code);
  Py_DECREF(self->constants);
  PyObject_Free(self);
}

PyTypeObject RecordType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.Record",
    .tp_doc = "Record(code, constants, registers, nbytes)",
    .tp_basicsize = sizeof(Record),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = record_new,
    .tp_dealloc = (destructor)record_dealloc,
};

static PyObject *replay_numbers(PyObject *module, PyObject *unused) {
  uint64_t oldest = replays;
  for (const Frame *frame = running; frame; frame = frame->older)
    if (frame->thread != this_thread()->identity && frame->serial < oldest) oldest = frame->serial;
  return Py_BuildValue("KK", (unsigned long long)oldest, (unsigned long long)replays);
}

// In the child of a fork, before new threads reuse the stacks that hold those frames.
static void forget_other_threads(void) {
  for (Frame **link = &running; *link;)
    if ((*link)->thread == PyThread_get_thread_ident()) link = &(*link)->older;
    else *link = (*link)->older;
}

static PyObject *offset_of_slot(PyObject *module, PyObject *args) {
  PyObject *type;
  const char *name;
  if (!PyArg_ParseTuple(args, "Os", &type, &name)) return NULL;
  const Py_ssize_t offset = slot_offset(type, name);
  return offset < 0 ? NULL : PyLong_FromSsize_t(offset);
}

int add_records(PyObject *module) {
  static PyMethodDef functions[] = {
      {"replay_numbers", replay_numbers, METH_NOARGS,
       "The number of the oldest replay that runs in another thread, and of the next to start."},
      {"slot_offset", offset_of_slot, METH_VARARGS},
      {NULL}};
  pthread_atfork(NULL, NULL, forget_other_threads);
  if (PyModule_AddType(module, &RecordType) < 0) return -1;
  return PyModule_AddFunctions(module, functions);
}
