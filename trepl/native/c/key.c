// Flattening a call's arguments to a key. A schema lists the classes that have one, by field.
//
// Objects are numbered as they are met, and a key holds the numbers. So it also says which
// arguments are one object, or share a storage.

#include "replay.h"

#define MAX_FIELDS 16
#define CLASS_SLOTS 128
#define MAX_DEPTH 16
#define MAX_WORDS (1 << 19)
#define MAX_ITEMS 4096
#define SEARCHED_REGISTERS 24

enum { KEYED, WEAK, PRESENCE, EMPTY, RELATIVE };  // As `Field` in schema.py.
// The low three bits of a word. An object's own address has none.
enum { INTEGER = 1, REGISTER, LENGTH, TYPE, CLASS };

typedef struct {
  Py_ssize_t offset;
  PyObject *usual;  // A field with this value takes one bit of the key.
  int kind;
} Field;

typedef struct {
  PyTypeObject *type;
  int count;  // -1 if instances are constants.
  Field fields[MAX_FIELDS];
} Class;

typedef struct Schema {
  PyObject_HEAD
  bool has_functions;
  int count;
  PyTypeObject *types[CLASS_SLOTS];
  Class *classes[CLASS_SLOTS];
} Schema;

static inline size_t scrambled(const void *address) {
  return (uintptr_t)address * 0x9e3779b97f4a7c15u >> 40;
}

static inline size_t place_of(const Schema *schema, const PyTypeObject *type) {
  size_t place = scrambled(type) % CLASS_SLOTS;
  while (schema->types[place] && schema->types[place] != type) place = (place + 1) % CLASS_SLOTS;
  return place;
}

static bool grow(void *array, void *initial, Py_ssize_t *room, Py_ssize_t wanted) {
  void **items = array;
  if (wanted > MAX_WORDS) return false;
  void *larger = PyMem_Realloc(*items == initial ? NULL : *items, 2 * wanted * sizeof(uint64_t));
  if (!larger) return false;
  if (*items == initial) memcpy(larger, initial, *room * sizeof(void *));
  *items = larger, *room = 2 * wanted;
  return true;
}

ALWAYS_INLINE bool reserve_words(Call *call, Py_ssize_t more) {
  const Py_ssize_t wanted = call->length + more;
  return wanted <= call->word_room ||
         grow(&call->words, call->short_words, &call->word_room, wanted);
}

bool reserve_registers(Call *call, Py_ssize_t count) {
  return count <= call->register_room ||
         grow(&call->registers, call->few_registers, &call->register_room, count);
}

ALWAYS_INLINE bool push(Call *call, uint64_t word) {
  if (!reserve_words(call, 1)) return false;
  call->words[call->length++] = word;
  return true;
}

ALWAYS_INLINE bool push_address(Call *call, void *object, int tag) {
  if (call->kept && PyList_Append(call->kept, object) < 0) return PyErr_Clear(), false;
  return push(call, (uintptr_t)object | tag);
}

ALWAYS_INLINE bool append_register(Call *call, PyObject *object) {
  const bool is_full = call->inputs == call->register_room;
  if (is_full && !reserve_registers(call, call->inputs + 1)) return false;
  call->registers[call->inputs++] = object;
  return true;
}

static int32_t *index_place(const Call *call, PyObject *object) {
  size_t place = scrambled(object) & call->index_mask;
  while (call->index[place] && call->registers[call->index[place] - 1] != object)
    place = (place + 1) & call->index_mask;
  return &call->index[place];
}

static bool rebuild_index(Call *call) {
  size_t size = 512;
  while (size < 8 * (size_t)call->inputs) size *= 2;
  PyMem_Free(call->index);
  if (!(call->index = PyMem_Calloc(size, sizeof(int32_t)))) return false;
  call->index_mask = size - 1;
  for (Py_ssize_t k = 0; k < call->inputs; k++) *index_place(call, call->registers[k]) = k + 1;
  return true;
}

// Its fields are flattened later, so that a long graph needs no deep recursion.
ALWAYS_INLINE bool add_object(Call *call, PyObject *object) {
  Py_ssize_t number = 0;
  if (call->inputs < SEARCHED_REGISTERS) {
    while (number < call->inputs && call->registers[number] != object) number++;
  } else {
    if (2 * (size_t)call->inputs > call->index_mask && !rebuild_index(call)) return false;
    int32_t *place = index_place(call, object);
    if (!*place) *place = call->inputs + 1;
    number = *place - 1;
  }
  if (number == call->inputs && !append_register(call, object)) return false;
  return push(call, (uint64_t)number << 3 | REGISTER);
}

static bool add_wide_integer(Call *call, PyObject *value) {
  int overflows;
  const long long number = PyLong_AsLongLongAndOverflow(value, &overflows);
  return !overflows && push_address(call, &PyLong_Type, TYPE) && push(call, number);
}

ALWAYS_INLINE bool add_integer(Call *call, PyObject *value) {
  Py_ssize_t number;
  if (!read_small_integer(value, &number)) return add_wide_integer(call, value);
  return push(call, (uint64_t)number << 3 | INTEGER);
}

static bool add_other(Call *call, PyObject *value, int varying, int depth);
static bool add_items(Call *call, PyObject *const *items, Py_ssize_t count, int varying, int depth);

ALWAYS_INLINE bool add_tuple(Call *call, PyObject *tuple, int varying, int depth) {
  PyObject *const *items = &PyTuple_GET_ITEM(tuple, 0);
  const Py_ssize_t count = PyTuple_GET_SIZE(tuple);
  // Most are shapes and strides. Nothing counts until the whole tuple has proved to be one.
  if (!(varying & VARYING_INTEGERS) && call->length + count < call->word_room) {
    uint64_t *words = call->words + call->length;
    Py_ssize_t k = 0, number;
    for (; k < count && PyLong_CheckExact(items[k]) && read_small_integer(items[k], &number); k++)
      words[1 + k] = (uint64_t)number << 3 | INTEGER;
    if (k == count) return words[0] = count << 3 | LENGTH, call->length += 1 + count, true;
  }
  return add_items(call, items, count, varying, depth);
}

ALWAYS_INLINE bool add_value(Call *call, PyObject *value, int varying, int depth) {
  PyTypeObject *type = Py_TYPE(value);
  if (type == &PyTuple_Type) return add_tuple(call, value, varying, depth);
  if (type == &PyLong_Type && !(varying & VARYING_INTEGERS)) return add_integer(call, value);
  const Class *class = call->schema->classes[place_of(call->schema, type)];
  if (!class) return add_other(call, value, varying, depth);
  return class->count < 0 ? push_address(call, value, 0) : add_object(call, value);
}

static bool add_items(Call *call, PyObject *const *items, Py_ssize_t count, int varying,
                      int depth) {
  if (count > MAX_ITEMS || depth > MAX_DEPTH || !push(call, count << 3 | LENGTH)) return false;
  for (Py_ssize_t k = 0; k < count; k++)
    if (!add_value(call, items[k], varying, depth + 1)) return false;
  return true;
}

static bool add_text(Call *call, PyObject *text) {
  const Py_ssize_t length = PyUnicode_GET_LENGTH(text), words = (length + 7) / 8;
  if (!PyUnicode_IS_COMPACT_ASCII(text) || length > MAX_ITEMS) return false;
  if (!push(call, length << 3 | LENGTH) || !reserve_words(call, words + 1)) return false;
  call->words[call->length + length / 8] = 0;
  memcpy(call->words + call->length, PyUnicode_DATA(text), length);
  call->length += words;
  return true;
}

static bool add_dict(Call *call, PyObject *dict, int depth) {
  if (depth > MAX_DEPTH || !push(call, PyDict_GET_SIZE(dict) << 3 | LENGTH)) return false;
  PyObject *name, *value;
  for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &name, &value);)
    if (!add_value(call, name, 0, depth + 1) || !add_value(call, value, 0, depth + 1)) return false;
  return true;
}

static bool add_range(Call *call, PyObject *range) {
  static const char *const names[] = {"start", "stop", "step"};
  for (int k = 0; k < 3; k++) {
    PyObject *bound = PyObject_GetAttrString(range, names[k]);
    const bool added = bound && add_integer(call, bound);
    Py_XDECREF(bound);
    if (!added) return PyErr_Clear(), false;
  }
  return true;
}

// By its code and what it closes over, since each call of an operation makes new closures.
static bool add_function(Call *call, PyObject *function, int depth) {
  PyObject *cells = PyFunction_GET_CLOSURE(function), *defaults = PyFunction_GET_DEFAULTS(function);
  if (depth > MAX_DEPTH || !push_address(call, PyFunction_GET_CODE(function), 0)) return false;
  for (Py_ssize_t k = 0; cells && k < PyTuple_GET_SIZE(cells); k++) {
    PyObject *content = PyCell_GET(PyTuple_GET_ITEM(cells, k));
    if (!add_value(call, content ? content : Py_NotImplemented, 0, depth + 1)) return false;
  }
  return !PyFunction_GET_KW_DEFAULTS(function) &&
         add_value(call, defaults ? defaults : Py_None, 0, depth + 1);
}

static bool add_other(Call *call, PyObject *value, int varying, int depth) {
  PyTypeObject *type = Py_TYPE(value);
  if (!push_address(call, type, TYPE)) return false;
  if (type == &PyLong_Type || (type == &PyFloat_Type && varying & VARYING_FLOATS))
    return push(call, REGISTER) && append_register(call, value);
  if (type == &PyFloat_Type) {
    uint64_t bits;
    memcpy(&bits, &((PyFloatObject *)value)->ob_fval, sizeof bits);
    return push(call, LENGTH) && push(call, bits);
  }
  if (type == &PyUnicode_Type) return add_text(call, value);
  if (type == &PySlice_Type) {
    const PySliceObject *slice = (PySliceObject *)value;
    PyObject *const parts[] = {slice->start, slice->stop, slice->step};
    return add_items(call, parts, 3, varying, depth);
  }
  // Lists and dicts take a register, so that the recorder can see whether they change.
  if (type == &PyList_Type)
    return append_register(call, value) &&
           add_items(call, PySequence_Fast_ITEMS(value), PyList_GET_SIZE(value), varying, depth);
  if (type == &PyDict_Type) return append_register(call, value) && add_dict(call, value, depth);
  if (PyTuple_Check(value) && !type->tp_dictoffset)
    return add_items(call, &PyTuple_GET_ITEM(value, 0), PyTuple_GET_SIZE(value), 0, depth);
  if (type == &PyRange_Type) return add_range(call, value);
  if (type != &PyFunction_Type || !call->schema->has_functions) return false;
  return add_function(call, value, depth);
}

static PyObject *referent(PyObject *reference) {
#if PY_VERSION_HEX >= 0x030D0000
  PyObject *object;
  if (PyWeakref_GetRef(reference, &object) <= 0) return Py_None;
  Py_DECREF(object);  // Its other owners keep it alive.
  return object;
#else
  return PyWeakref_GET_OBJECT(reference);
#endif
}

// A field that counts other than by its value.
static bool add_mark(Call *call, const Field *field, PyObject *value) {
  if (field->kind == PRESENCE) return true;
  if (field->kind == EMPTY) return PyDict_CheckExact(value) && !PyDict_GET_SIZE(value);
  if (!PyLong_CheckExact(value)) return false;
  const int64_t number = PyLong_AsUnsignedLongLongMask(value);
  if (!call->has_origin) call->origin = number, call->has_origin = true;
  return push(call, number - call->origin);
}

static inline bool add_fields(Call *call, PyObject *object, size_t place) {
  const Class *class = call->schema->classes[place];
  const Py_ssize_t header = call->length;
  uint64_t unusual = 0;
  if (!push(call, 0)) return false;
  for (int k = 0; k < class->count; k++) {
    const Field *field = &class->fields[k];
    PyObject *value = SLOT(object, field->offset);
    if (value == field->usual) continue;
    if (!value) return false;
    if (field->kind == WEAK) {
      if (!PyWeakref_CheckRefExact(value)) return false;
      if ((value = referent(value)) == Py_None) continue;
    }
    if (field->kind <= WEAK ? !add_value(call, value, 0, 0) : !add_mark(call, field, value))
      return false;
    unusual |= 1 << k;
  }
  call->words[header] = unusual << 16 | place << 3 | CLASS;
  return true;
}

bool flatten_call(Call *call, PyObject *schema, int varying, const uint64_t head[3],
                  PyObject *const *values, Py_ssize_t count, PyObject *keywords, PyObject *kept) {
  call->words = call->short_words, call->word_room = SHORT_KEY;
  call->registers = call->few_registers, call->register_room = FEW_REGISTERS;
  call->inputs = 0, call->index = NULL, call->index_mask = 0, call->has_origin = false;
  call->schema = (Schema *)schema, call->kept = kept;
  memcpy(call->words, head, 3 * sizeof *head);
  call->length = 3;
  if (keywords) {
    if (!add_value(call, keywords, 0, 0)) return false;
    count += PyTuple_GET_SIZE(keywords);
  } else {
    push(call, 0);
  }
  if (!add_items(call, values, count, varying, 0)) return false;
  for (Py_ssize_t next = 0; next < call->inputs; next++) {
    PyObject *object = call->registers[next];
    const size_t place = place_of(call->schema, Py_TYPE(object));
    if (call->schema->classes[place] && !add_fields(call, object, place)) return false;
  }
  return true;
}

void release_call(Call *call) {
  if (call->words != call->short_words) PyMem_Free(call->words);
  if (call->registers != call->few_registers) PyMem_Free(call->registers);
  if (call->index) PyMem_Free(call->index);
}

static PyObject *schema_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  int has_functions;
  if (!PyArg_ParseTuple(args, "p", &has_functions)) return NULL;
  Schema *self = (Schema *)type->tp_alloc(type, 0);
  if (self) self->has_functions = has_functions;
  return (PyObject *)self;
}

// Schemas last as long as the process, so the references that this takes are never given back.
static PyObject *schema_add(Schema *self, PyObject *args) {
  PyObject *type, *fields;
  if (!PyArg_ParseTuple(args, "O!O", &PyType_Type, &type, &fields)) return NULL;
  const Py_ssize_t count = fields == Py_None ? -1 : PyList_Size(fields);
  if (PyErr_Occurred()) return NULL;
  if (count > MAX_FIELDS || self->count >= CLASS_SLOTS / 2)
    return PyErr_Format(PyExc_ValueError, "the schema has no room for %R", type);
  Class class = {(PyTypeObject *)type, count};
  for (Py_ssize_t k = 0; k < count; k++) {
    Field *field = &class.fields[k];
    const char *name;
    if (!PyArg_ParseTuple(PyList_GET_ITEM(fields, k), "siO", &name, &field->kind, &field->usual) ||
        (field->offset = slot_offset(type, name)) < 0)
      return NULL;
    Py_INCREF(field->usual);
  }
  const size_t place = place_of(self, class.type);
  if (!self->classes[place] && !(self->classes[place] = PyMem_Malloc(sizeof class)))
    return PyErr_NoMemory();
  self->count += !self->types[place];
  *self->classes[place] = class, self->types[place] = (PyTypeObject *)Py_NewRef(type);
  Py_RETURN_NONE;
}

PyTypeObject SchemaType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.Schema",
    .tp_doc = "Schema(has_functions)",
    .tp_basicsize = sizeof(Schema),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = schema_new,
    .tp_methods = (PyMethodDef[]){
        {"add", (PyCFunction)schema_add, METH_VARARGS,
         "add(cls, fields): each field is (name, kind, usual value). None is for constants."},
        {NULL}},
};

int add_keys(PyObject *module) { return PyModule_AddType(module, &SchemaType); }
