// Running formulas over tiles: maps, reductions, and reductions followed by a map.
//
// The plan is a Kernel, which assembler.py writes, and then a Tiling. A register is an array. The
// first ones hold a whole tile, or point at an operand that is contiguous there. The rest hold a
// strip, which is short so that a formula's temporaries stay in the first-level cache.

#include "types.h"
#include "../kernels/copy.h"
#include "../kernels/instruction.h"
#include "../kernels/loop.h"
#include "../kernels/tiling.h"

#define MAX_OPERANDS 48
#define STRIP 512
#define PADDING (LANES * 8)  // Bytes.
#define SHORT_TAIL 64        // A strip this short is copied whole rather than run in two pieces.

typedef struct {
  Operation *run;
  int16_ result, a, b, c;
} Instruction;

// Where a register's elements come from. `source` is an operand, or for EXPANDED a register.
enum { CONSTANT, OPERAND, EXPANDED, ACCUMULATORS };

typedef struct {
  int64_ constant;
  int16_ kind, source, target, size;
} Load;

typedef union {
  Instruction instruction;
  Load load;
} Step;

// A formula as compiled C, which stands in for all of a program's instructions.
typedef void Compiled(void *const *data, char *const *registers, int64_ rows, int64_ width);

// The first two runs of steps are for a tile's rows, and the others for its elements.
typedef struct {
  Compiled *compiled;
  int16_ row_loads, row_instructions, loads, expansions, instructions;
  int16_ result, size;  // A register, and the bytes of its elements.
  int16_ target;        // The operand that the result is stored in, or -1.
  int16_ length;
  Step steps[];
} Program;

typedef void Accumulate(void *accs, const void *terms, int64_ rows, int64_ width,
                        const void *identity, uintptr_t ahead);

// A reduction. Two programs follow it: for the terms, and to finish the accumulators.
typedef struct {
  Accumulate *add_terms, *add_parts;
  int64_ identity;
  int16_ size, accumulators;
} Stage;

// A program follows it whose "rows" are the uniform values, then the stages, then the map.
typedef struct {
  int32_ nbytes;
  int32_ tile_registers, registers, stages;
} Kernel;

// What a tile register was last gathered from. A broadcast operand is the same in many tiles.
typedef struct {
  const char *source;
  int32_ count, width;
} Gathered;

typedef struct {
  const Tiling *tiling;
  void *const *data;
  char **registers, *scratch;
  int64_t tile_bytes;
  int64_t offset[MAX_OPERANDS], position[MAX_DIMS], extent[MAX_DIMS];
  Gathered gathered[MAX_OPERANDS];
} Machine;

INLINE const void *after(const Program *program) { return program->steps + program->length; }
INLINE int64_t padded(int64_t count) { return (count + LANES - 1) & -LANES; }
INLINE int64_t register_bytes(int64_t count) { return padded(count) * 8 + PADDING + 64; }
INLINE char *own_memory(const Machine *m, int reg) { return m->scratch + reg * m->tile_bytes; }

INLINE char *address(const Machine *m, int operand, int size) {
  return (char *)m->data[operand] + m->offset[operand] * size;
}

// Walking over the tiles.

INLINE void move(Machine *m, int dim, int64_t position) {
  const Tiling *tiling = m->tiling;
  for (int k = 0; k < tiling->operands; k++)
    m->offset[k] += (position - m->position[dim]) * STRIDES(tiling, k)[dim];
  m->position[dim] = position;
  m->extent[dim] = minimum(EXTENTS(tiling)[dim], SIZES(tiling)[dim] - position);
}

static void seek(Machine *m, const Dims *dims, int64_t tile) {
  for (int dim = dims->end - 1; dim >= dims->first; dim--) {
    const int64_t extent = EXTENTS(m->tiling)[dim];
    const int64_t tiles = (SIZES(m->tiling)[dim] + extent - 1) / extent;
    move(m, dim, tile % tiles * extent);
    tile /= tiles;
  }
}

// After the last tile comes the first.
INLINE void advance(Machine *m, const Dims *dims) {
  for (int dim = dims->end - 1; dims->tiles > 1 && dim >= dims->first; dim--) {
    const int64_t next = m->position[dim] + m->extent[dim];
    move(m, dim, next < SIZES(m->tiling)[dim] ? next : 0);
    if (m->position[dim]) return;
  }
}

INLINE int64_t count_in(const Machine *m, int first, int end) {
  int64_t count = 1;
  for (int dim = first; dim < end; dim++) count *= m->extent[dim];
  return count;
}

// Moving elements between operands and registers.

// Whole vectors are written, up to a group past the end.
INLINE void fill(char *to, const void *element, int size, int64_t count) {
  typedef uint64_ Words __attribute__((vector_size(64), aligned(1), may_alias));
  uint64_ word;
  switch (size) {
    case 1: word = *(const uint8_t *)element * 0x0101010101010101ULL; break;
    case 2: word = *(const uint16_t *)element * 0x0001000100010001ULL; break;
    case 4: word = *(const uint32_t *)element * 0x0000000100000001ULL; break;
    default: word = *(const uint64_t *)element;
  }
  for (int64_t done = 0; done < padded(count) * size; done += sizeof(Words)) {
    *(Words *)(to + done) = (Words){0} + word;
    __asm__("");  // Or it becomes a call.
  }
}

INLINE void dense_strides(const Machine *m, int first, int end, int64_t *strides) {
  for (int64_t dim = end - 1, step = 1; dim >= first; step *= m->extent[dim--]) strides[dim] = step;
}

static char *gather(Machine *m, const Load *load, int first, int end, int64_t count) {
  char *to = own_memory(m, load->target);
  const Gathered now = {address(m, load->source, load->size), count, end ? m->extent[end - 1] : 1};
  Gathered *last = &m->gathered[load->target];
  if (last->source == now.source && last->count == now.count && last->width == now.width) return to;
  *last = now;
  int64_t dense[MAX_DIMS];
  dense_strides(m, first, end, dense);
  copy_block(load->size, end - first, m->extent + first, to, dense + first, now.source,
             STRIDES(m->tiling, load->source) + first);
  __builtin_memset(to + count * load->size, 0, PADDING);
  return to;
}

static void scatter(Machine *m, const Program *program, const Dims *dims, const char *from) {
  int64_t dense[MAX_DIMS];
  dense_strides(m, dims->first, dims->end, dense);
  copy_block(program->size, dims->end - dims->first, m->extent + dims->first,
             address(m, program->target, program->size),
             STRIDES(m->tiling, program->target) + dims->first, from, dense + dims->first);
}

// Running programs.

INLINE void execute(char *const *registers, const Step *steps, int instructions, int64_t count) {
  for (const Instruction *each = &steps->instruction; instructions--; each++)
    each->run(registers[each->result], registers[each->a], registers[each->b], registers[each->c],
              count);
}

// Writes a value for each row over the strip that starts at the element `start`.
INLINE void expand(char *to, const char *values, int size, int64_t width, int64_t start,
                   int64_t count) {
  // A row that covered all of the last strip has left its value there.
  int64_t length = width - (uint32_t)start % (uint32_t)width;
  if (width - length >= STRIP && length >= count && start % STRIP == 0) return;
  for (values += (uint32_t)start / (uint32_t)width * size; count > 0; values += size) {
    fill(to, values, size, minimum(length, count));
    to += length * size, count -= length, length = width;
  }
}

INLINE void run_strips(Machine *m, const Program *program, const Step *loads, int64_t width,
                       int64_t count) {
  char **registers = m->registers;
  const Step *expansions = loads + program->loads, *instructions = expansions + program->expansions;
  for (int64_t start = 0, strip;; start += strip, count -= strip) {
    strip = minimum(count, STRIP);
    for (const Step *step = expansions; step < instructions; step++)
      expand(registers[step->load.target], registers[step->load.source], step->load.size, width,
             start, strip);
    if (strip % LANES && strip <= SHORT_TAIL) break;
    strip &= -LANES;
    execute(registers, instructions, program->instructions, strip);
    if (strip == count) return;
    for (const Step *step = loads; step < expansions; step++)
      registers[step->load.target] += strip * step->load.size;
    registers[program->result] += strip * program->size;
  }
  // An operand's own memory has no padding, so its last elements go through its register's.
  for (const Step *step = loads; step < expansions; step++) {
    const Load *load = &step->load;
    char *own = own_memory(m, load->target);
    if ((uintptr_t)registers[load->target] - (uintptr_t)own < (uintptr_t)m->tile_bytes) continue;
    copy_padded(own, registers[load->target], count * load->size, padded(count) * load->size);
    registers[load->target] = own, m->gathered[load->target].source = 0;
  }
  char *result = registers[program->result], *tail = own_memory(m, program->result);
  if ((uintptr_t)result - (uintptr_t)tail < (uintptr_t)m->tile_bytes)
    return execute(registers, instructions, program->instructions, count);
  registers[program->result] = tail;
  execute(registers, instructions, program->instructions, count);
  copy_bytes(result, tail, count * program->size);
}

// Runs a program over the current tile's part in `dims`. Returns where the result is.
static const char *run(Machine *m, const Program *program, const Dims *dims) {
  char **registers = m->registers;
  const int first = dims->first, end = dims->end;
  const int64_t rows = count_in(m, first, end - 1), width = end > first ? m->extent[end - 1] : 1;
  const int64_t count = rows * width;

  const Step *step = program->steps;
  for (int left = program->row_loads; left--; step++)
    registers[step->load.target] = gather(m, &step->load, first, end - 1, rows);
  execute(registers, step, program->row_instructions, rows);

  const Step *loads = step += program->row_instructions;
  for (int left = program->loads; left--; step++) {
    const Load *load = &step->load;
    if (load->kind == ACCUMULATORS) registers[load->target] = own_memory(m, load->target);
    else if (dims->contiguous >> load->source & 1)
      registers[load->target] = address(m, load->source, load->size);
    else registers[load->target] = gather(m, load, first, end, count);
  }

  const int stores = program->target >= 0;
  const int in_place = stores && dims->contiguous >> program->target & 1;
  char *result = registers[program->result];
  if (program->compiled || program->instructions) {
    result = in_place ? address(m, program->target, program->size) : own_memory(m, program->result);
    registers[program->result] = result;
    if (program->compiled) program->compiled(m->data, registers, rows, width);
    else run_strips(m, program, loads, width, count);
  } else if (in_place) {
    copy_bytes(address(m, program->target, program->size), result, count * program->size);
  }
  if (stores && !in_place) scatter(m, program, dims, result);
  return result;
}

INLINE void set_uniforms(Machine *m, const Program *program, int64_t count) {
  const Step *step = program->steps;
  for (int left = program->row_loads; left--; step++) {
    const Load *load = &step->load;
    const void *element = load->kind == CONSTANT ? &load->constant : m->data[load->source];
    fill(m->registers[load->target], element, load->size, count);
  }
  execute(m->registers, step, program->row_instructions, count);
}

// Reduces the next `tiles` of the reduced dimensions.
static void reduce(Machine *m, const Stage *stage, void *accs, int64_t tiles) {
  const Tiling *tiling = m->tiling;
  const int64_t outputs = count_in(m, tiling->kept.first, tiling->kept.end);
  const Program *program = (const Program *)(stage + 1);
  fill(accs, &stage->identity, stage->size, outputs);
  while (tiles--) {
    const int64_t length = count_in(m, tiling->reduced.first, tiling->reduced.end);
    const char *terms = run(m, program, &tiling->all);
    const Load *lead = &program->steps[program->row_loads + program->row_instructions].load;
    uintptr_t ahead = (uintptr_t)terms;
    if (program->loads) ahead = (uintptr_t)address(m, lead->source, lead->size);
    advance(m, &tiling->reduced);
    // After the last tile, the next outputs' terms likely follow in memory.
    if (program->loads)
      ahead = tiles ? (uintptr_t)address(m, lead->source, lead->size)
                    : ahead + outputs * length * lead->size;
    stage->add_terms(accs, terms, tiling->across ? length : outputs,
                     tiling->across ? outputs : length, &stage->identity, ahead);
  }
}

INLINE int64_t tiles_of_part(const Tiling *tiling, int64_t part) {
  return minimum(tiling->tiles_in_part, tiling->reduced.tiles - part * tiling->tiles_in_part);
}

// Tasks.

// Declares `m`, at the first tile, and `code`, after the uniforms' program.
#define START(plan)                                                                             \
  const Kernel *kernel = (const Kernel *)plan;                                                  \
  const Tiling *tiling = (const Tiling *)((const char *)plan + kernel->nbytes);                 \
  const int64_t strip = minimum(tiling->all.tile_size, STRIP);                                  \
  const int64_t tile_bytes = register_bytes(minimum(tiling->all.tile_size, TILE_SIZE));         \
  char *registers[kernel->registers];                                                           \
  char scratch[kernel->tile_registers * tile_bytes +                                            \
               (kernel->registers - kernel->tile_registers) * register_bytes(strip) + 64];      \
  Machine machine, *m = &machine;                                                               \
  m->tiling = tiling, m->data = data, m->registers = registers, m->tile_bytes = tile_bytes;     \
  m->scratch = scratch + (-(uintptr_t)scratch & 63);                                            \
  const void *code = start(m, kernel, strip)

// Its loops are too short for vectors or for calls of memset, which the empty `asm` rules out.
INLINE const void *start(Machine *m, const Kernel *kernel, int64_t strip) {
  char *next = m->scratch;
  for (int reg = 0; reg < kernel->registers; reg++) {
    m->registers[reg] = next;
    next += reg < kernel->tile_registers ? m->tile_bytes : register_bytes(strip);
    __asm__("");
  }
  for (int k = 0; k < m->tiling->operands; k++) {
    m->offset[k] = 0, m->gathered[k].source = 0;
    __asm__("");
  }
  for (int dim = 0; dim < m->tiling->all.end; dim++) {
    m->position[dim] = 0, m->extent[dim] = EXTENTS(m->tiling)[dim];
    __asm__("");
  }
  const Program *uniforms = (const Program *)(kernel + 1);
  set_uniforms(m, uniforms, strip);
  return after(uniforms);
}

TASK(interpret_map) {
  START(plan);
  if (number) seek(m, &tiling->all, number * tiling->units);
  for (int64_t left = minimum(tiling->units, tiling->all.tiles - number * tiling->units);;) {
    run(m, code, &tiling->all);
    if (!--left) return;
    advance(m, &tiling->all);
  }
}

// A copy between equal dtypes needs no registers. The plan is an element's size, and a Tiling.
TASK(copy_tiles) {
  const Tiling *tiling = (const Tiling *)(plan + 1);
  const int size = plan[0], dims = tiling->all.end;
  if (tiling->all.tiles == 1)
    return copy_block(size, dims, SIZES(tiling), data[0], STRIDES(tiling, 0), data[1],
                      STRIDES(tiling, 1));
  Machine machine, *m = &machine;
  m->tiling = tiling, m->data = data, m->offset[0] = m->offset[1] = 0;
  for (int dim = 0; dim < dims; dim++) m->position[dim] = 0;
  seek(m, &tiling->all, number * tiling->units);
  for (int64_t left = minimum(tiling->units, tiling->all.tiles - number * tiling->units); left--;) {
    copy_block(size, dims, m->extent, address(m, 0, size), STRIDES(tiling, 0), address(m, 1, size),
               STRIDES(tiling, 1));
    advance(m, &tiling->all);
  }
}

// With several parts, operand 0 takes each one's result: by part if across, and else by output.
TASK(interpret_reduce) {
  START(plan);
  const Stage *stage = code;
  const Program *finish = after((const Program *)(stage + 1));
  const int64_t parts = tiling->parts, unit = number * tiling->units;
  int64_t part = 0;
  if (number) {
    part = unit % parts;
    seek(m, &tiling->kept, unit / parts);
    seek(m, &tiling->reduced, part * tiling->tiles_in_part);
  }
  for (int64_t left = minimum(tiling->units, tiling->kept.tiles * parts - unit); left--;) {
    reduce(m, stage, own_memory(m, stage->accumulators), tiles_of_part(tiling, part));
    const int64_t output = m->offset[0];
    m->offset[0] = tiling->across ? part * tiling->outputs + output : output * parts + part;
    run(m, finish, &tiling->kept);
    m->offset[0] = output;
    if (++part == parts) part = 0, advance(m, &tiling->kept);
  }
}

// A task is whole rows, so that each is read from memory once. One with several parts is a tile
// of its own, and they are combined just as a second launch of `interpret_reduce` would.
TASK(interpret_reduce_map) {
  START(plan);
  const int64_t parts = tiling->parts, units = parts > 1 ? 1 : tiling->units;
  if (number) seek(m, &tiling->kept, number * units);
  for (int64_t left = minimum(units, tiling->kept.tiles - number * units); left--;) {
    const void *next = code;
    for (int nth = 0; nth < kernel->stages; nth++) {
      const Stage *stage = next;
      const Program *finish = after((const Program *)(stage + 1));
      char *accs = own_memory(m, stage->accumulators);
      if (parts == 1) {
        reduce(m, stage, accs, tiling->reduced.tiles);
      } else {
        _Alignas(8) char partials[parts * 8 + PADDING];
        for (int64_t part = 0; part < parts; part++)
          reduce(m, stage, partials + part * stage->size, tiles_of_part(tiling, part));
        fill(accs, &stage->identity, stage->size, 1);
        stage->add_parts(accs, partials, 1, parts, &stage->identity, (uintptr_t)partials);
      }
      run(m, finish, &tiling->kept);
      next = after(finish);
    }
    for (int64_t tile = 0; tile < tiling->reduced.tiles; tile++) {
      run(m, next, &tiling->all);
      advance(m, &tiling->reduced);
    }
    advance(m, &tiling->kept);
  }
}
