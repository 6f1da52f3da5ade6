// The checks of users' kernels, which are hooks of the interpreter.
// checks/shadows.py mirrors what Python fills in or reads.

#pragma once

#include "interpreter.h"

// What checks/roles.py has found out about an instruction.
enum {
  IN_USER_CODE = 1,
  IS_VOLATILE = 2,
  IS_POLLED = 4,        // A load whose value decides when its loop ends.
  IS_ONLY_TESTED = 8,   // A load whose value only steers branches.
  MASKS = 8,            // An atomic `and` or `or`, which can set some bits of an unset word.
  IS_STORED = 16,       // A load whose value goes into a plain store.
  SWAPS = 16,           // An atomic exchange, or compare-and-swap.
  ACCUMULATES = 32,     // An atomic add, increment or decrement.
  COUNTS_THREADS = 64,  // A barrier for only some of a block's warps.
  COPIES_LATER = 128,   // A cp.async, whose destination is unset until it is waited for.
};

enum { PAGE_BITS = 12, PAGE_BYTES = 1 << PAGE_BITS, MAX_THREADS = LANES * MAX_WARPS };

enum { VOLATILE = 1 };

// One thread's access, as shadow memory remembers it.
typedef struct {
  u32 time;       // 0 for none. It also tells the block: see `block_at`.
  u32 site : 18;  // See `site_of`.
  u32 thread : 10;
  u32 flags : 4;  // VOLATILE, and those of races.c.
} Record;

typedef struct {
  u64 block;
  u32 thread, site;
  bool writes;
} Party;

typedef struct {
  u64 address;  // Generic, or 0 if there is no race.
  u32 bytes;
  Party parties[2];
} Race;

// A read of a value that nothing has set.
typedef struct {
  u64 address;  // Generic, or 0 for a shuffle.
  u32 bytes, source_lane;
  Party reader;
} UnsetRead;

typedef struct {
  struct Cell *cells;
  int cell_bits;  // A cell covers 4 bytes until a narrower access comes.
  char *saved;    // Global memory's bytes before the launch, if it has written here.
} Page;

typedef struct {
  const char *origin,
      *used;  // Where an array of structs starts; whether each byte of one is a member's.
  u64 period;
} Layout;

// The shadow of a shared array, or of global memory that one or more regions cover.
typedef struct {
  char *data;  // Of global memory.
  u64 size;
  Layout layout;
  Page *pages;
  u64 page_count;
  bool is_shared, tracks_loads;
  u32 load_time, write_time, flag_time;  // The last of each. See races.c for flags.
  bool is_flags;
  u64 flag;
  Race flag_race;
  bool has_flag_race;  // In any run.
  u8 *unset;           // Of a shared array: a byte for each of its own.
  u64 unset_count;
} Area;

typedef struct {
  u32 start_time, barrier_time, warp_time[MAX_WARPS];
  // Within a warp that has met in part: until when each lane has seen each other's accesses.
  u32 (*lane_time)[LANES][LANES];
  Mask has_lane_time;  // A bit for each warp.
  // Events of ordering.c: what each thread has acquired, and what its fences have released.
  bool has_events;
  u32 acquired[MAX_THREADS], released[MAX_THREADS], at_barrier[BARRIERS];
} Clocks;

typedef struct BlockShadow {
  Clocks clocks;
  Area *shared;            // By the region's id.
  Mask **local_set;        // By warp and region: for each byte, the lanes that have set it.
  struct LoggedLoad *log;  // See races.c.
  u32 log_length;
  u32 barrier_site;  // Of the first to come to the barrier, plus 1.
  bool has_volatile, is_in_use;
  struct BlockShadow *next;
} BlockShadow;

typedef struct {
  struct Entry *entries;
  u64 count, capacity;
} Map;

typedef struct {
  u32 now;
  const Block *running;
  struct Span *spans;  // Which block ran when.
  u64 span_count, span_capacity;
  u32 span_start;
  struct Event *events;
  u64 event_count, event_capacity;
  Map by_address, by_block;
  u32 marked_root, marked_since, mark;
  u32 *stack;
  u64 stack_capacity;
} Ordering;

typedef struct {
  // Python sets these before a run.
  const u8 *roles;
  bool finds_races, tracks_all_loads;
  u32 fill;  // What the first `filled` unset reads give. The others give 0.
  u64 filled;
  u64 max_branches, max_cell_bytes;

  // It reads these after one.
  u64 branches, unset_reads;
  UnsetRead last_filled;
  Race race;  // That which ended the run, or else one on flags, which may be harmless.
  bool has_atomics;

  u64 cell_bytes;  // Allocated since the cells of global memory were last dropped.
  Area **areas;
  u64 area_count, area_capacity;
  Area *last_area;
  BlockShadow *blocks;
  u32 shared_count, local_count;
  Ordering ordering;
  Warp *warp;  // For a fault where none is at hand.
} Checks;

INLINE Checks *checks_of(const Warp *warp) { return warp->launch->options.state; }
INLINE BlockShadow *shadow_of(const Warp *warp) { return warp->block->shadow; }
INLINE u32 thread_of(const Warp *warp, int lane) { return warp->number * LANES + lane; }

INLINE u8 role_of(const Warp *warp, const Instruction *in) {
  return checks_of(warp)->roles[in - warp->launch->kernel->code];
}

// The index of the instruction if it is the user's, or else of the innermost call that is.
INLINE u32 site_of(const Warp *warp, const Instruction *in, int lane) {
  const u8 *roles = checks_of(warp)->roles;
  u32 site = in - warp->launch->kernel->code;
  for (u32 depth = warp->depth[lane]; depth && !(roles[site] & IN_USER_CODE);)
    site = warp->calls[--depth][lane];
  return site;
}

// Where a region starts among its area's pages. Global pages are aligned as the host's are.
INLINE u64 region_position(const Area *area, const Region *region) {
  return area->is_shared ? 0 : (uintptr_t)region->data - ((uintptr_t)area->data & -PAGE_BYTES);
}

// checks.c. These end the launch if there is no memory.

void *zeroed(Checks *, u64 count, u64 size);
void *with_room(Checks *, void *items, u64 count, u64 *capacity, u64 size);

// ordering.c

// What lies between an earlier access and a thread, if no barrier orders them.
typedef enum { ORDERED, ACROSS_LANES, ACROSS_WARPS, ACROSS_BLOCKS } Gap;

// What a fence releases, and to whom. A thread's volatile accesses keep their order without one.
typedef enum { VOLATILE_IN_BLOCK, ALL_IN_BLOCK, ALL_IN_DEVICE } Reach;

u64 block_at(const Ordering *, u32 time);
void switch_to_block(Checks *, const Block *);
void start_clocks(Checks *, Clocks *);
void order_block(Checks *, Block *);
void order_lanes(Warp *, Mask members);
void release_at_barrier(Warp *, Mask lanes, u32 barrier);
void acquire_at_barrier(Checks *, Block *, u32 barrier);
void order_by_fence(Warp *, Mask lanes, Reach);
void acquire(Warp *, const Access *);
void publish(Warp *, const Access *, Mask lanes);
bool is_acquired(Warp *, Record earlier, u32 thread);
void clear_ordering(Ordering *);

INLINE Gap gap_from(const Warp *warp, Record earlier, u32 thread, bool is_shared) {
  const Clocks *clocks = &shadow_of(warp)->clocks;
  const Ordering *ordering = &checks_of(warp)->ordering;
  if (earlier.time < clocks->start_time)
    return is_shared || !earlier.time ? ORDERED : ACROSS_BLOCKS;
  if (!is_shared && earlier.time < ordering->span_start &&
      block_at(ordering, earlier.time) != warp->block->number)
    return ACROSS_BLOCKS;
  if (earlier.time < clocks->barrier_time || earlier.thread == thread) return ORDERED;
  const u32 number = thread / LANES;
  if (earlier.thread / LANES != number) return ACROSS_WARPS;
  if (earlier.time < clocks->warp_time[number]) return ORDERED;
  const bool have_met =
      clocks->has_lane_time >> number & 1 &&
      earlier.time < clocks->lane_time[number][thread % LANES][earlier.thread % LANES];
  return have_met ? ORDERED : ACROSS_LANES;
}

// races.c

void find_races(Warp *, const Instruction *, const Access *, Area *);

// unset.c

void note_writes(Warp *, const Instruction *, const Access *);
void replace_unset(Warp *, const Instruction *, const Access *);
void replace_absent(Warp *, const Instruction *, int lane, int source);
