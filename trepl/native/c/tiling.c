// Cutting a formula's loop into tiles and tasks. It is C for the calls whose shapes never repeat.
//
// Nothing here depends on the number of threads, and the order in which one output's terms are
// combined does not depend on how many other outputs there are.

#include "native.h"
#include "loop.h"
#include "../../cpu/compiled/kernels/tiling.h"

#define TASK_SIZE (1 << 14)
#define PART_SIZE (1 << 16)    // The terms of one output that one task reduces along memory.
#define PART_ROWS 128          // The same, across. They are combined in sequence.
#define MOST_PARTIALS (1 << 22)
#define SHORT_ROW 16
#define LONG_ROW 256           // A row that is worth a tile of its own, if that spares a copy.
#define FAR_STEP 16            // From this stride on, each element is in another cache line.
#define TRANSPOSED_WIDTH 64

static int64_t ceil_div(int64_t count, int64_t step) { return (count + step - 1) / step; }
static int64_t at_least_one(int64_t count) { return count > 1 ? count : 1; }
static int64_t power_of_two_below(int64_t count) { return 1LL << (63 - __builtin_clzll(count)); }

// The first operand that is broadcast least.
static int leading_operand(const StridedLoop *loop) {
  int leading = 0;
  for (int64_t k = 0, most = 0; k < loop->operands; k++) {
    int64_t distinct = 1;
    for (int dim = 0; dim < loop->dims; dim++)
      if (loop->strides[k][dim]) distinct *= loop->sizes[dim];
    if (distinct > most) most = distinct, leading = k;
  }
  return leading;
}

// Whether a vector should hold several outputs, rather than several terms of one.
static bool runs_across(const int64_t *strides, Axis kept, Axis reduced, int reduced_dims) {
  if (strides[kept.dim] < strides[reduced.dim]) return true;
  const bool is_matrix = reduced_dims == 1 && strides[kept.dim] == reduced.size;
  return !is_matrix && reduced.size < SHORT_ROW && reduced.size < kept.size;
}

// If an input is transposed, moves its contiguous axis to be the last but one.
static bool pair_transposed(const StridedLoop *loop, Axis *axes, int dims) {
  for (int k = 1; k < loop->operands; k++) {
    const int64_t *strides = loop->strides[k];
    if (strides[axes[dims - 1].dim] < FAR_STEP) continue;
    for (int own = 0; own < dims - 1; own++) {
      if (strides[axes[own].dim] != 1) continue;
      const Axis moved = axes[own];
      memmove(axes + own, axes + own + 1, (dims - 2 - own) * sizeof(Axis));
      axes[dims - 2] = moved;
      return true;
    }
  }
  return false;
}

// Gives each dimension what `room` allows, from the innermost. Returns the room that is left.
static int64_t fill_tile(Tiling *tiling, int first, int end, int64_t room) {
  for (int dim = end - 1; dim >= first; dim--) {
    const int64_t size = SIZES(tiling)[dim];
    EXTENTS(tiling)[dim] = size <= room ? size : power_of_two_below(room);
    room = size <= room ? room / size : 1;
  }
  return room;
}

// Whether an operand's rows are contiguous, but lie apart.
static bool has_gaps(const Tiling *tiling) {
  const int last = tiling->all.end - 1;
  for (int k = 0; last && k < tiling->operands; k++) {
    const int64_t *strides = STRIDES(tiling, k);
    if (strides[last] == 1 && strides[last - 1] && strides[last - 1] != SIZES(tiling)[last])
      return true;
  }
  return false;
}

static void choose_extents(Tiling *tiling, bool transposed) {
  const int last = tiling->all.end - 1;
  const int64_t width = SIZES(tiling)[last];
  int64_t room = TILE_SIZE;
  if (transposed) {
    const int64_t beside = TILE_SIZE / SIZES(tiling)[last - 1];
    fill_tile(tiling, last, last + 1, beside > TRANSPOSED_WIDTH ? beside : TRANSPOSED_WIDTH);
    fill_tile(tiling, 0, last, TILE_SIZE / EXTENTS(tiling)[last]);
    return;
  }
  if (width >= LONG_ROW && width < room && has_gaps(tiling)) room = width;
  const int split = tiling->across ? tiling->kept.first : 0;
  room = fill_tile(tiling, split, last + 1, room);
  fill_tile(tiling, 0, split, room < PART_ROWS ? room : PART_ROWS);
}

static bool is_wide(const Tiling *tiling) {
  return EXTENTS(tiling)[tiling->all.end - 1] >= WIDE_ROW;
}

static int level_of(const Tiling *tiling, int operand) {
  const int last = tiling->all.end - 1;
  for (int dim = last; dim >= 0; dim--)
    if (STRIDES(tiling, operand)[dim]) return dim < last && is_wide(tiling) ? PER_ROW : PER_ELEMENT;
  return UNIFORM;
}

static void measure(const Tiling *tiling, Dims *dims) {
  dims->tiles = dims->tile_size = 1, dims->contiguous = UINT64_MAX;
  bool is_cut = false;
  for (int dim = dims->end - 1; dim >= dims->first; dim--) {
    const int64_t size = SIZES(tiling)[dim], extent = EXTENTS(tiling)[dim];
    for (int k = 0; extent > 1 && k < tiling->operands; k++)
      if (is_cut || STRIDES(tiling, k)[dim] != dims->tile_size) dims->contiguous &= ~(1ULL << k);
    is_cut |= extent < size;
    dims->tiles *= ceil_div(size, extent), dims->tile_size *= extent;
  }
}

// A map needs no tile register unless an operand is gathered, so its tile may be a whole task.
static bool takes_whole_tasks(Tiling *tiling) {
  const int last = tiling->all.end - 1;
  fill_tile(tiling, 0, last + 1, TASK_SIZE);
  measure(tiling, &tiling->all);
  for (int k = 0; k < tiling->operands; k++)
    if (level_of(tiling, k) == PER_ELEMENT && !(tiling->all.contiguous >> k & 1)) return false;
  return true;
}

static int64_t cut_tasks(Tiling *tiling) {
  const int64_t tiles = tiling->reduced.tiles;
  const int64_t wanted = (tiling->across ? PART_ROWS : PART_SIZE) / tiling->reduced.tile_size;
  const int64_t least = ceil_div(tiles, at_least_one(MOST_PARTIALS / tiling->outputs));
  tiling->tiles_in_part = wanted > tiles ? tiles : wanted > least ? wanted : least;
  tiling->parts = ceil_div(tiles, tiling->tiles_in_part);
  tiling->units = at_least_one(TASK_SIZE / (tiling->all.tile_size * tiling->tiles_in_part));
  return ceil_div(tiling->kept.tiles * tiling->parts, tiling->units);
}

// What the interpreter's program depends on: see `Layout` in cpu/compiled/assembler.py.
static PyObject *describe(const Tiling *tiling, PyObject *const *operands) {
  char levels[MAX_OPERANDS];
  PyObject *dtypes = PyTuple_New(tiling->operands);
  for (int k = 0; dtypes && k < tiling->operands; k++) {
    levels[k] = level_of(tiling, k);
    const bool is_view = Py_IS_TYPE(operands[k], views.view);
    PyTuple_SET_ITEM(dtypes, k, Py_NewRef(is_view ? SLOT(operands[k], views.dtype) : Py_None));
  }
  return Py_BuildValue("Ny#OO", dtypes, levels, (Py_ssize_t)tiling->operands,
                       tiling->across ? Py_True : Py_False, is_wide(tiling) ? Py_True : Py_False);
}

static PyObject *plan_tiles(PyObject *module, PyObject *const *args, Py_ssize_t given) {
  StridedLoop loop;
  if (read_loop(&loop, given ? args[0] : NULL, args + 2, given - 2) < 0) return NULL;
  const bool is_map = args[1] == Py_None;
  PyObject *kept_shape = args[is_map ? 0 : 1];
  if (!PyTuple_Check(kept_shape) || PyTuple_GET_SIZE(kept_shape) != loop.dims)
    return PyErr_Format(PyExc_ValueError, "the kept shape must have %d dimensions", loop.dims);
  uint64_t is_kept = 0;
  int64_t count = 1, outputs = 1;
  for (int dim = 0; dim < loop.dims; dim++) {
    count *= loop.sizes[dim];
    if (PyLong_AsLongLong(PyTuple_GET_ITEM(kept_shape, dim)) == loop.sizes[dim])
      is_kept |= 1ULL << dim, outputs *= loop.sizes[dim];
  }
  if (PyErr_Occurred()) return NULL;
  if (count < 1) return PyErr_Format(PyExc_ValueError, "a loop needs at least one element");

  Axis kept[MAX_DIMS], reduced[MAX_DIMS];
  const int leading = is_map ? 0 : leading_operand(&loop);
  int kept_dims = coalesce(&loop, is_kept, leading, kept);
  const int reduced_dims = coalesce(&loop, ~is_kept, leading, reduced);
  if (count == 1) kept[kept_dims++] = (Axis){1, -1};
  const bool across = !reduced_dims || (kept_dims && runs_across(
      loop.strides[leading], kept[kept_dims - 1], reduced[reduced_dims - 1], reduced_dims));
  const bool transposed = is_map && count > TILE_SIZE && pair_transposed(&loop, kept, kept_dims);

  const int dims = kept_dims + reduced_dims;
  const size_t nbytes = sizeof(Tiling) + (loop.operands + 2) * dims * sizeof(int64_t);
  PyObject *packed = PyBytes_FromStringAndSize(NULL, nbytes);
  if (!packed) return NULL;
  Tiling *tiling = (Tiling *)PyBytes_AS_STRING(packed);
  *tiling = (Tiling){.all = {0, dims}, .operands = loop.operands, .across = across,
                     .kept = across ? (Dims){reduced_dims, dims} : (Dims){0, kept_dims},
                     .reduced = across ? (Dims){0, reduced_dims} : (Dims){kept_dims, dims},
                     .outputs = outputs};
  for (int dim = 0; dim < dims; dim++) {
    const bool keeps = dim >= tiling->kept.first && dim < tiling->kept.end;
    const Axis axis = keeps ? kept[dim - tiling->kept.first] : reduced[dim - tiling->reduced.first];
    SIZES(tiling)[dim] = axis.size;
    for (int k = 0; k < loop.operands; k++)
      STRIDES(tiling, k)[dim] = axis.dim < 0 ? 0 : loop.strides[k][axis.dim];
  }
  if (!is_map || count <= TILE_SIZE || !takes_whole_tasks(tiling))
    choose_extents(tiling, transposed);
  measure(tiling, &tiling->all), measure(tiling, &tiling->kept), measure(tiling, &tiling->reduced);
  const long long tasks = cut_tasks(tiling), parts = tiling->parts;
  return Py_BuildValue("NNLLL", packed, describe(tiling, args + 2), tasks, (long long)count, parts);
}

int add_tiling(PyObject *module) {
  static PyMethodDef functions[] = {
      {"plan_tiles", (PyCFunction)plan_tiles, METH_FASTCALL,
       "plan_tiles(shape, kept, *operands): a Tiling, the operands' layout, and the numbers of\n"
       "tasks, elements and parts. The dimensions in which `kept` differs are reduced. It is\n"
       "None for a map."},
      {NULL}};
  return PyModule_AddFunctions(module, functions);
}
