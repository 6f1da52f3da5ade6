// The cache of records, which is bounded, and the count of sightings that admits a key to it.

#include "replay.h"

#define TABLE_SIZE (1 << 15)  // Twice the most entries.
#define SIGHTINGS (1 << 16)
#define WAYS 8  // A cache line.

static Entry *table[TABLE_SIZE];
static Py_ssize_t entries, records, nbytes, max_entries = TABLE_SIZE / 2, max_nbytes;
static int threshold;  // The sighting at which a call is recorded.
static int overflows;

// By hash alone: a collision only makes a recording early or late.
typedef struct {
  uint32_t tag;
  uint16_t statement, count;
} Sighting;

static Sighting sightings[SIGHTINGS];

uint64_t hash_of(const Call *call) {
  uint64_t hash = 0;
  for (Py_ssize_t k = 0; k < call->length; k++)
    hash = (hash << 7 | hash >> 57) + call->words[k] * (0x9e3779b97f4a7c15u + 2 * k);
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93u;
  return hash ^ hash >> 32;
}

static Entry **place_of(const Call *call, uint64_t hash) {
  for (size_t place = hash;; place++) {
    Entry **slot = &table[place % TABLE_SIZE], *entry = *slot;
    if (!entry || (entry->hash == hash && Py_SIZE(entry) == call->length &&
                   !memcmp(entry->words, call->words, call->length * sizeof(uint64_t))))
      return slot;
  }
}

Entry *find_entry(const Call *call, uint64_t hash) { return *place_of(call, hash); }

// In a full set the victim is chosen at random, so that no keys can evict each other for ever.
static Sighting *sighting_of(uint64_t hash) {
  static uint32_t random;
  Sighting *set = &sightings[hash % (SIGHTINGS / WAYS) * WAYS], *unused = NULL;
  for (Sighting *each = set; each < set + WAYS; each++) {
    if (each->count && each->tag == hash >> 32) return each;
    if (!each->count) unused = each;
  }
  random = random * 1664525 + 1013904223;
  Sighting *fresh = unused ? unused : set + (random >> 16) % WAYS;
  *fresh = (Sighting){.tag = hash >> 32};
  return fresh;
}

// Sightings within one outermost call count once: its parts may repeat though it never does.
// A program that overflows the cache must repeat a call more often, or it would only ever record.
bool is_due(uint64_t hash, uint16_t statement) {
  Sighting *seen = sighting_of(hash);
  if (!seen->count || seen->statement != statement) seen->count++;
  seen->statement = statement;
  if (seen->count < threshold << overflows) return false;
  seen->count = 0;
  return true;
}

static void clear(void) {
  // Freeing a constant may run Python, which must find the table whole.
  Entry *dropped = NULL;
  for (size_t place = 0; entries && place < TABLE_SIZE; place++) {
    if (!table[place]) continue;
    table[place]->next_dropped = dropped;
    dropped = table[place], table[place] = NULL, entries--;
  }
  records = nbytes = 0;
  memset(sightings, 0, sizeof sightings);
  for (Entry *next; dropped; dropped = next) {
    next = dropped->next_dropped;
    Py_DECREF(dropped);
  }
}

void make_room(void) {
  if (entries < max_entries && nbytes < max_nbytes) return;
  clear();
  if (overflows < 5) overflows++;
}

static void entry_dealloc(Entry *self) {
  while (self->count) Py_DECREF(self->records[--self->count]);
  Py_DECREF(self->kept);
  Py_DECREF(self->notes);
  PyObject_Free(self);
}

static PyTypeObject EntryType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.Entry",
    .tp_basicsize = sizeof(Entry),
    .tp_itemsize = sizeof(uint64_t),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)entry_dealloc,
};

// The call's entry, which is new if need be. NULL if there is no room, with no error.
Entry *entry_for(const Call *call, PyObject *notes) {
  const uint64_t hash = hash_of(call);
  Entry **place = place_of(call, hash);
  if (*place || entries >= max_entries) return *place;
  Entry *entry = (Entry *)PyType_GenericAlloc(&EntryType, call->length);
  if (!entry) return PyErr_Clear(), NULL;
  entry->hash = hash, entry->patience = 1;
  entry->kept = Py_NewRef(call->kept), entry->notes = Py_NewRef(notes);
  memcpy(entry->words, call->words, call->length * sizeof(uint64_t));
  nbytes += sizeof(Entry) + (call->length + PyList_GET_SIZE(call->kept)) * sizeof(uint64_t);
  entries++;
  return *place = entry;
}

void add_record(Entry *entry, Record *record) {
  if (entry->count == MAX_RECORDS) return;
  entry->records[entry->count++] = (Record *)Py_NewRef(record);
  records++, nbytes += record->nbytes;
}

static PyObject *reset_cache(PyObject *module, PyObject *args) {
  if (!PyArg_ParseTuple(args, "in", &threshold, &max_nbytes)) return NULL;
  if (entries) clear();
  overflows = 0;
  Py_RETURN_NONE;
}

static PyObject *cache_size(PyObject *module, PyObject *unused) {
  return Py_BuildValue("nn", records, nbytes);
}

int add_cache(PyObject *module) {
  static PyMethodDef functions[] = {
      {"reset_cache", reset_cache, METH_VARARGS,
       "reset_cache(threshold, nbytes): empty it, and set when it records and how far it grows."},
      {"cache_size", cache_size, METH_NOARGS, "The number of records, and their bytes."},
      {NULL}};
  return PyType_Ready(&EntryType) < 0 ? -1 : PyModule_AddFunctions(module, functions);
}
