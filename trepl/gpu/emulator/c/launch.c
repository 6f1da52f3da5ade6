// A launch from its start to its end: its blocks, its warps' registers, and its fault.
// Nothing here is thread-safe: the caller holds a lock.

#include <fenv.h>
#include <stdlib.h>
#include <time.h>

#include "interpreter.h"

enum { SLICE_NANOSECONDS = 20000000, WORKSPACE_BYTES = 64, LINK_BYTES = 64 };

// As in emitter.py. Those from THREAD_INDEX on differ from warp to warp.
typedef enum {
  LITERAL, PARAMETER_VALUE, PARAMETER_ADDRESS, BLOCK_SIZE, GRID_SIZE, DYNAMIC_SHARED_BYTES,
  TOTAL_SHARED_BYTES, WORKSPACE_ADDRESS, LANE_NUMBER,
  THREAD_INDEX, BLOCK_INDEX, WARP_NUMBER, RECURSION_LEVEL,
} PresetSource;

u64 nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

// The last word is written whole.
EXPORT void fill_words(void *start, u64 bytes, u32 word) {
  for (u64 nth = 0; nth < (bytes + 3) / 4; nth++) ((u32 *)start)[nth] = word;
}

static void unflatten(u64 number, const u32 shape[3], u32 index[3]) {
  index[0] = number % shape[0];
  index[1] = number / shape[0] % shape[1];
  index[2] = number / shape[0] / shape[1];
}

void thread_index(const Warp *warp, int lane, u32 index[3]) {
  unflatten(warp->number * LANES + lane, warp->launch->block, index);
}

u32 source_line(const Warp *warp, const Instruction *in, int lane) {
  u32 line = in->line;
  for (u32 depth = warp->depth[lane]; depth && !line; depth--)
    line = warp->launch->kernel->code[warp->calls[depth - 1][lane]].line;
  return line;
}

_Noreturn void fail(Warp *warp, const Instruction *in, int lane, const char *what) {
  Launch *launch = warp->launch;
  launch->fault.what = what;
  launch->fault.pc = in - launch->kernel->code;
  launch->fault.line = source_line(warp, in, lane);
  const u32 room = sizeof launch->fault.calls / sizeof *launch->fault.calls;
  for (u32 depth = warp->depth[lane]; depth && launch->fault.call_count < room;)
    launch->fault.calls[launch->fault.call_count++] = warp->calls[--depth][lane];
  memcpy(launch->fault.block, warp->block->index, sizeof launch->fault.block);
  thread_index(warp, lane, launch->fault.thread);
  _longjmp(launch->exit, 1);
}

static void *allocate(Launch *launch, u64 bytes) {
  void *memory;
  if (!posix_memalign(&memory, 64, bytes)) return memory;
  launch->fault.what = "out of memory";
  _longjmp(launch->exit, 1);
}

// Blocks.

Block *start_block(Launch *launch) {
  const Kernel *kernel = launch->kernel;
  const u32 threads = launch->block[0] * launch->block[1] * launch->block[2];
  const u64 shared_bytes = kernel->shared_bytes + launch->dynamic_shared_bytes;
  const u64 header = (sizeof(Block) + kernel->shared_count * sizeof(Region) + 63) / 64 * 64;
  Block *block = launch->spare_block;
  if (!block) block = allocate(launch, header + shared_bytes + 4);
  launch->spare_block = NULL;

  const u32 warp_count = (threads + LANES - 1) / LANES;
  memset(block, 0, offsetof(Block, warps) + warp_count * sizeof(Warp));
  const u64 count = (u64)launch->grid[0] * launch->grid[1] * launch->grid[2];
  const u64 nth = launch->started_blocks++;
  block->number = launch->options.reverse ? count - 1 - nth : nth;
  unflatten(block->number, launch->grid, block->index);
  block->warp_count = warp_count, block->live_threads = threads;
  for (u32 number = 0; number < warp_count; number++) {
    Warp *warp = &block->warps[number];
    const u32 rest = threads - number * LANES;
    warp->launch = launch, warp->block = block, warp->number = number;
    warp->live = rest >= LANES ? ALL_LANES : (1u << rest) - 1;
  }

  block->shared = (Region *)(block + 1);
  block->shared_memory = (char *)block + header;
  fill_words(block->shared_memory, shared_bytes, launch->options.fill);
  for (u32 slot = 0; slot < kernel->shared_count; slot++) {
    block->shared[slot] = kernel->shared[slot];
    block->shared[slot].data = block->shared_memory + (u64)kernel->shared[slot].data;
  }
  block->shared[kernel->shared_count - 1].size = launch->dynamic_shared_bytes;

  Block **end = &launch->blocks;
  while (*end) end = &(*end)->next;
  *end = block;
  launch->resident_blocks++;
  if (launch->hooks.begin_block) launch->hooks.begin_block(launch, block);
  return block;
}

static void drop_block(Launch *launch, Block *block) {
  for (u32 number = 0; number < block->warp_count; number++) end_warp(&block->warps[number]);
  Block **link = &launch->blocks;
  while (*link != block) link = &(*link)->next;
  *link = block->next;
  launch->resident_blocks--;
  free(launch->spare_block);
  launch->spare_block = block;
}

void end_block(Launch *launch, Block *block) {
  if (launch->hooks.end_block) launch->hooks.end_block(launch, block);
  drop_block(launch, block);
}

// Warps. One that ends leaves its registers to the next, so that without barriers all share one set.

static u64 uniform_value(const Warp *warp, const Preset *preset) {
  const Launch *launch = warp->launch;
  u64 value = 0;
  switch (preset->source) {
    case LITERAL: return preset->value;
    case PARAMETER_VALUE:
      memcpy(&value, launch->parameters.data + preset->value, preset->bytes);
      return value;
    case PARAMETER_ADDRESS: return launch->parameters.start + preset->value;
    case BLOCK_SIZE: return launch->block[preset->value];
    case GRID_SIZE: return launch->grid[preset->value];
    case DYNAMIC_SHARED_BYTES: return launch->dynamic_shared_bytes + preset->value;
    case TOTAL_SHARED_BYTES:  // A card allocates it in units of 128.
      return (launch->kernel->shared_bytes + launch->dynamic_shared_bytes + 127) / 128 * 128;
    case WORKSPACE_ADDRESS: return launch->workspace.start >> preset->value;
    case BLOCK_INDEX: return warp->block->index[preset->value];
    case WARP_NUMBER: return warp->number;
    default: return 0;
  }
}

static void set_thread_index(const Warp *warp, u32 axis, u32 *row) {
  const u32 *shape = warp->launch->block;
  if (shape[1] == 1 && shape[2] == 1) {
    const u32 first = warp->number * LANES, kept = axis ? 0 : ~0u;
    EVERY_LANE(lane) row[lane] = (first + lane) & kept;
    return;
  }
  u32 index[3];
  thread_index(warp, 0, index);
  EVERY_LANE(lane) {
    row[lane] = index[axis];
    if (++index[0] < shape[0]) continue;
    index[0] = 0;
    if (++index[1] == shape[1]) index[1] = 0, index[2]++;
  }
}

static void set(Warp *warp, const Preset *preset) {
  u32 *row = (u32 *)(warp->registers + preset->offset);
  const u64 value = uniform_value(warp, preset);
  if (preset->source == THREAD_INDEX) set_thread_index(warp, preset->value, row);
  else if (preset->source == LANE_NUMBER) EVERY_LANE(lane) row[lane] = lane;
  else if (preset->bytes == 8) EVERY_LANE(lane) ((u64 *)row)[lane] = value;
  else if (preset->bytes) EVERY_LANE(lane) row[lane] = value;
  else *row = value;
}

void start_warp(Warp *warp) {
  Launch *launch = warp->launch;
  const Kernel *kernel = launch->kernel;
  const u64 call_bytes = (u64)kernel->call_depth * sizeof *warp->calls;
  const u64 local_bytes = (u64)kernel->local_bytes * LANES;
  char *storage = launch->spare_registers;
  const bool is_new = !storage;
  if (is_new)
    storage = allocate(launch, LINK_BYTES + kernel->register_bytes + call_bytes +
                                   local_bytes * kernel->recursion_levels);
  else launch->spare_registers = *(char **)storage;
  warp->registers = storage + LINK_BYTES;
  warp->calls = (void *)(warp->registers + kernel->register_bytes);
  warp->local = (void *)((char *)warp->calls + call_bytes);
  warp->has_started = true;

  // What the last warp left in the registers is of no use to a correct kernel, so only checks care.
  const bool is_reset = is_new || launch->options.hooks;
  if (is_reset) fill_words(warp->registers, kernel->register_bytes, launch->options.fill);
  fill_words(warp->local, local_bytes, launch->options.fill);
  // Those that differ from warp to warp come last.
  for (u32 nth = kernel->preset_count; nth--;) {
    if (!is_reset && kernel->presets[nth].source < THREAD_INDEX) break;
    set(warp, &kernel->presets[nth]);
  }
  EVERY_LANE(lane) warp->pc[lane] = kernel->entry;
}

void end_warp(Warp *warp) {
  if (!warp->registers) return;
  drop_copies(warp);
  char *storage = warp->registers - LINK_BYTES;
  *(char **)storage = warp->launch->spare_registers;
  warp->launch->spare_registers = storage;
  warp->registers = NULL;
}

// The launch.

// PTX does not say which parameters are pointers, so any word that points into memory counts.
static bool keep_arguments(Launch *launch) {
  for (u64 offset = 0; offset + 8 <= launch->parameters.size; offset += 8) {
    u64 word;
    memcpy(&word, launch->parameters.data + offset, sizeof word);
    const Region *region = find_region(launch->options.memory, word);
    if (region && !regions_add(&launch->arguments, region)) return false;
  }
  launch->memory = &launch->arguments;
  return true;
}

EXPORT void launch_destroy(Launch *launch) {
  while (launch->blocks) drop_block(launch, launch->blocks);
  for (char *next; launch->spare_registers; launch->spare_registers = next) {
    next = *(char **)launch->spare_registers;
    free(launch->spare_registers);
  }
  free(launch->spare_block);
  free(launch->arguments.items);
  free(launch->printed);
  free(launch);
}

// The shape is the grid's x, y and z, the block's, and the bytes of dynamic shared memory.
// Null if there is no memory.
EXPORT Launch *launch_create(const Kernel *kernel, const Options *options, const u32 shape[7],
                             const char *parameters) {
  const u64 header = (sizeof(Launch) + 255) / 256 * 256;
  void *memory;
  if (posix_memalign(&memory, 256, header + kernel->parameter_bytes + 512)) return NULL;
  Launch *launch = memset(memory, 0, sizeof(Launch));
  launch->kernel = kernel, launch->options = *options, launch->memory = options->memory;
  if (options->hooks) launch->hooks = *options->hooks;
  memcpy(launch->grid, shape, sizeof launch->grid);
  memcpy(launch->block, shape + 3, sizeof launch->block);
  launch->dynamic_shared_bytes = shape[6];

  char *workspace = memset((char *)launch + header, 0, WORKSPACE_BYTES);
  char *copy = memcpy(workspace + 256, parameters, kernel->parameter_bytes);
  launch->parameters = (Region){(u64)copy, kernel->parameter_bytes, copy, .space = PARAMETER};
  if (options->is_cooperative)
    launch->workspace = (Region){(u64)workspace, WORKSPACE_BYTES, workspace, .space = GLOBAL,
                                 .is_writable = true, .is_watched = true};
  if (options->arguments_only && !keep_arguments(launch)) return launch_destroy(launch), NULL;
  return launch;
}

enum { DONE, UNFINISHED, HAS_NEWS };

// Runs for a moment, so that the caller can attend to signals. News is a fault, or printed text.
EXPORT int launch_resume(Launch *launch) {
  fenv_t outer;  // The host may flush subnormal numbers, and a fault may leave a rounding mode set.
  fegetenv(&outer);
  fesetenv(FE_DFL_ENV);
  launch->deadline = nanoseconds() + SLICE_NANOSECONDS;
  volatile bool is_done = true;
  if (!_setjmp(launch->exit)) is_done = run_grid(launch);
  fesetenv(&outer);
  return !is_done ? UNFINISHED : launch->fault.what || launch->printed ? HAS_NEWS : DONE;
}
