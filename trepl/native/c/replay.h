// What the files of record and replay share. See Note [record and replay] in core/replay/.

#include "native.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

// key.c

enum { VARYING_FLOATS = 1, VARYING_INTEGERS = 2 };

#define SHORT_KEY 256
#define FEW_REGISTERS 128

// A call, flattened: its key, and the objects that a record may use, which are its first registers.
typedef struct {
  uint64_t *words;
  Py_ssize_t length, word_room;
  PyObject **registers;  // Borrowed.
  Py_ssize_t inputs, register_room;
  int32_t *index;  // Finds an object's register, once there are too many to search.
  size_t index_mask;
  const struct Schema *schema;
  int64_t origin;  // Of the relative fields.
  bool has_origin;
  PyObject *kept;  // If not NULL, a list that takes each object whose address is in the key.
  uint64_t short_words[SHORT_KEY];
  PyObject *few_registers[FEW_REGISTERS];
} Call;

extern PyTypeObject SchemaType;
// False if an argument has no key. It never raises, and runs no Python code.
bool flatten_call(Call *call, PyObject *schema, int varying, const uint64_t head[3],
                  PyObject *const *values, Py_ssize_t count, PyObject *keywords, PyObject *kept);
bool reserve_registers(Call *call, Py_ssize_t count);
void release_call(Call *call);

// record.c

typedef struct {
  PyObject_HEAD
  PyObject *code, *constants;
  Py_ssize_t registers, nbytes;
} Record;

extern PyTypeObject RecordType;
extern PyObject *rerun_errors;  // After these, Python runs the call and raises them itself.
// The result; or NULL with an error; or NULL without, if a guard failed and nothing has changed.
PyObject *replay(Record *record, Call *call, unsigned long thread);

// operation.c

typedef struct {
  uint64_t owner;  // A system thread may serve one Python thread after another.
  unsigned long identity;
  uint64_t modes;
  int depth;  // Of the operations that Python is running.
} Thread;

Thread *this_thread(void);

// cache.c

#define MAX_RECORDS 8

// All that is known of one key. Its records differ in their guards.
typedef struct Entry {
  PyObject_VAR_HEAD
  uint64_t hash;
  PyObject *kept, *notes;  // `notes` is a list for the recorder.
  Record *records[MAX_RECORDS];
  int count;
  int64_t patience, misses_left;
  struct Entry *next_dropped;
  uint64_t words[];
} Entry;

uint64_t hash_of(const Call *call);
Entry *find_entry(const Call *call, uint64_t hash);
bool is_due(uint64_t hash, uint16_t statement);
void make_room(void);
Entry *entry_for(const Call *call, PyObject *notes);
void add_record(Entry *entry, Record *record);
