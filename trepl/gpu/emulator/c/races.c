// The race detector: finds two threads' accesses to a byte, one a write, that nothing orders.
//
// Correct kernels have races on purpose, so these are not reported:
// - a store that changes nothing, as when every thread sets the same flag;
// - a volatile access to global memory, and a volatile load that polls shared memory;
// - a load beside a swap, since the loop round an atomicCAS starts with one;
// - a load beside any other atomic if its value is only tested, as in test-and-test-and-set;
// - a load of global memory beside atomicMin and its kin, unless its value is plainly stored, as
//   in the search for shortest paths.
// A race on flags is left to Python, which runs the kernel again in other orders. Flags, such as
// `visited`, are an array that is read first, and then given just one value.

#include <stdlib.h>

#include "checks.h"

// A record's flags: of a load, of a store, and of an atomic.
enum { POLLED = 2, ONLY_TESTED = 4, STORED = 8 };
enum {
  VISIBLE = 2,        // A load could tell that it has been made.
  BY_MANY_LANES = 4,  // Other lanes of its warp have stored the same.
  AFTER_FENCE = 8,
};
enum { SWAP = 2, ACCUMULATION = 4, FOR_BLOCK = 8 };

enum { WORD_BITS = 2, MAX_SITE = (1 << 18) - 1, LOG_CAPACITY = 4096 };

// The last accesses to a few bytes. Two loads suffice: one is not by the thread that stores next.
typedef struct Cell {
  Record store, load, other_load, atomic, other_atomic;
} Cell;

// Most loads of shared memory come between barriers with no write to their array. They are only
// logged, and reach the cells if a write does come.
struct LoggedLoad {
  Area *area;
  Record record;  // Of lane 0.
  Mask lanes;
  u32 bytes, offsets[LANES];
};

// One lane's access to one cell.
typedef struct {
  Warp *warp;
  const Instruction *in;
  const Access *access;
  Area *area;
  Record now;
  u64 offset;  // In the region.
  u32 bytes;
} Visit;

static void split_cells(Checks *checks, Page *page, int bits) {
  Cell *cells = zeroed(checks, PAGE_BYTES >> bits, sizeof *cells);
  if (page->cells)
    for (u32 at = 0; at < (u32)PAGE_BYTES >> bits; at++)
      cells[at] = page->cells[at >> (page->cell_bits - bits)];
  free(page->cells);
  checks->cell_bytes += (PAGE_BYTES >> bits) * sizeof *cells;
  page->cells = cells, page->cell_bits = bits;
}

// The first of an access's cells. It is aligned, so they are all in one page.
INLINE Cell *cells_at(Checks *checks, Area *area, u64 position, u32 bytes, u32 *cell_bytes) {
  Page *page = &area->pages[position >> PAGE_BITS];
  if (__builtin_expect(!page->cells || bytes < 1u << page->cell_bits, 0))
    split_cells(checks, page, __builtin_ctz(bytes | 1 << WORD_BITS));
  *cell_bytes = 1u << page->cell_bits;
  return &page->cells[position % PAGE_BYTES >> page->cell_bits];
}

INLINE bool is_unordered(const Visit *visit, Record earlier) {
  return gap_from(visit->warp, earlier, visit->now.thread, visit->area->is_shared) != ORDERED &&
         !is_acquired(visit->warp, earlier, visit->now.thread);
}

static Race race_with(Visit visit, Record earlier, bool writes) {
  const Party other = {block_at(&checks_of(visit.warp)->ordering, earlier.time), earlier.thread,
                       earlier.site, writes};
  const Party own = {visit.warp->block->number, visit.now.thread, visit.now.site,
                     visit.access->kind != LOAD};
  return (Race){visit.access->region->start + visit.offset,
                visit.bytes < 4 ? visit.bytes : visit.access->bytes,
                {other, own}};
}

static _Noreturn void report(Visit visit, Race race) {
  checks_of(visit.warp)->race = race;
  fail(visit.warp, visit.in, visit.now.thread % LANES, "race");
}

INLINE void check(const Visit *visit, Record earlier, bool writes) {
  if (is_unordered(visit, earlier)) report(*visit, race_with(*visit, earlier, writes));
}

static void found_load_and_store(Visit visit, Record load, Record store) {
  if (load.flags & POLLED && store.flags & (VOLATILE | AFTER_FENCE)) return;
  Area *area = visit.area;
  Checks *checks = checks_of(visit.warp);
  const bool is_storing = visit.access->kind == STORE;
  const Race race = race_with(visit, is_storing ? load : store, !is_storing);
  if (!area->is_flags || (area->is_shared && !(load.flags & ONLY_TESTED))) report(visit, race);
  if (!area->flag_race.address) area->flag_race = race;
  if (!checks->race.address) checks->race = race;
  area->has_flag_race = true;
}

INLINE bool may_watch(const Area *area, Record load, Record atomic) {
  if (atomic.flags & SWAP || load.flags & POLLED) return true;
  const bool is_monotonic = !(atomic.flags & ACCUMULATION), is_tested = load.flags & ONLY_TESTED;
  return area->is_shared ? is_monotonic && is_tested
                         : is_tested || (is_monotonic && !(load.flags & STORED));
}

// A lock may be opened by a store.
INLINE bool may_unlock(Record store, Record atomic) {
  return atomic.flags & SWAP && store.flags & (VOLATILE | AFTER_FENCE);
}

// Keeps the last access, and of those before it the one that is farthest from its thread.
INLINE void remember(const Warp *warp, Record *last, Record *other, Record now, bool is_shared) {
  if (gap_from(warp, *last, now.thread, is_shared) > gap_from(warp, *other, now.thread, is_shared))
    *other = *last;
  *last = now;
}

INLINE void visit_load(const Visit *visit, Cell *cell) {
  const Record now = visit->now, store = cell->store;
  if (store.flags & VISIBLE && is_unordered(visit, store)) {
    const Gap gap = gap_from(visit->warp, store, now.thread, visit->area->is_shared);
    if (!(store.flags & BY_MANY_LANES && gap == ACROSS_LANES))
      found_load_and_store(*visit, now, store);
    if (now.flags & POLLED) cell->store = (Record){0};  // It has been seen, so it may be answered.
  }
  if (cell->atomic.time && !may_watch(visit->area, now, cell->atomic))
    check(visit, cell->atomic, true);
  if (cell->other_atomic.time && !may_watch(visit->area, now, cell->other_atomic))
    check(visit, cell->other_atomic, true);
  remember(visit->warp, &cell->load, &cell->other_load, now, visit->area->is_shared);
}

INLINE void visit_atomic(const Visit *visit, Cell *cell) {
  const Record now = visit->now;
  if (may_unlock(cell->store, now)) cell->store = (Record){0};  // It has been seen.
  check(visit, cell->store, true);
  if (!may_watch(visit->area, cell->load, now)) check(visit, cell->load, false);
  if (!may_watch(visit->area, cell->other_load, now)) check(visit, cell->other_load, false);
  if ((cell->atomic.flags | now.flags) & FOR_BLOCK &&
      gap_from(visit->warp, cell->atomic, now.thread, visit->area->is_shared) == ACROSS_BLOCKS)
    check(visit, cell->atomic, true);
  remember(visit->warp, &cell->atomic, &cell->other_atomic, now, visit->area->is_shared);
}

INLINE u64 number_at(const char *bytes, u32 count) {
  if (count == 4) return *(const u32 *)bytes;
  u64 number = 0;
  memcpy(&number, bytes, count < sizeof number ? count : sizeof number);
  return number;
}

INLINE void note_flag_value(const Visit *visit, u64 value) {
  Area *area = visit->area;
  // A shared array may be put to another use after each barrier.
  const u32 since = area->is_shared ? shadow_of(visit->warp)->clocks.barrier_time : 1;
  if (area->flag_time < since) {
    area->is_flags = area->load_time >= since;
    area->flag = value, area->flag_time = visit->now.time, area->flag_race.address = 0;
  } else if (area->is_flags && value != area->flag) {
    if (area->flag_race.address) report(*visit, area->flag_race);
    area->is_flags = false;
  }
}

INLINE void visit_store(const Visit *visit, Cell *cell, int lane) {
  const Access *access = visit->access;
  const Record last = cell->store;
  const char *values = access->values, *before = access->region->data + visit->offset;
  const u64 part = visit->offset - access->offsets[lane];
  // The bytes have not moved yet, so an earlier lane's are still among the values.
  const int last_lane = last.thread % LANES;
  if (last.time == visit->now.time && last.thread - last_lane == visit->now.thread - lane &&
      last_lane < lane && access->lanes >> last_lane & 1 &&
      access->offsets[last_lane] == access->offsets[lane])
    before = values + last_lane * access->bytes + part;

  Record now = visit->now;
  const bool is_shared = visit->area->is_shared;
  const bool is_first = is_shared && last.time < shadow_of(visit->warp)->clocks.start_time;
  if (is_first || number_at(before, visit->bytes) !=
                      number_at(values + lane * access->bytes + part, visit->bytes)) {
    note_flag_value(visit, number_at(values + lane * access->bytes, access->bytes));
    check(visit, last, true);
    // Only the last atomic counts, since whoever draws the last ticket may reset the counter.
    if (!may_unlock(now, cell->atomic)) check(visit, cell->atomic, true);
    if (is_unordered(visit, cell->load)) found_load_and_store(*visit, cell->load, now);
    if (is_unordered(visit, cell->other_load)) found_load_and_store(*visit, cell->other_load, now);
    now.flags |= VISIBLE;
  } else if (last.flags & VISIBLE) {
    const Gap gap = gap_from(visit->warp, last, now.thread, is_shared);
    if (gap != ORDERED || last.time >= shadow_of(visit->warp)->clocks.barrier_time)
      now.flags |=
          gap == ACROSS_LANES ? VISIBLE | BY_MANY_LANES : last.flags & (VISIBLE | BY_MANY_LANES);
  }
  cell->store = now;
}

static void replay_log(Warp *warp) {
  BlockShadow *shadow = shadow_of(warp);
  for (const struct LoggedLoad *load = shadow->log; load < shadow->log + shadow->log_length; load++)
    EACH_LANE(lane, load->lanes) {
      Record record = load->record;
      record.thread += lane;
      u32 step;
      Cell *cell = cells_at(checks_of(warp), load->area, load->offsets[lane], load->bytes, &step);
      for (u32 part = 0; part < load->bytes; part += step, cell++)
        remember(warp, &cell->load, &cell->other_load, record, true);
    }
  shadow->log_length = 0;
}

static void log_load(Warp *warp, const Access *access, Area *area, Record record) {
  BlockShadow *shadow = shadow_of(warp);
  if (!shadow->log) shadow->log = zeroed(checks_of(warp), LOG_CAPACITY, sizeof *shadow->log);
  if (shadow->log_length == LOG_CAPACITY) replay_log(warp);
  struct LoggedLoad *load = &shadow->log[shadow->log_length++];
  load->area = area, load->record = record, load->lanes = access->lanes,
  load->bytes = access->bytes;
  EVERY_LANE(lane) load->offsets[lane] = access->offsets[lane];
}

static u32 flags_of(const Warp *warp, const Instruction *in, const Access *access) {
  const u8 role = role_of(warp, in);
  if (access->kind == ATOMIC)
    return (role & SWAPS ? SWAP : 0) | (role & ACCUMULATES ? ACCUMULATION : 0) |
           (in->order & BLOCK_SCOPE ? FOR_BLOCK : 0);
  if (access->kind == LOAD)
    return (role & IS_VOLATILE ? VOLATILE : 0) | (role & IS_POLLED ? POLLED : 0) |
           (role & IS_ONLY_TESTED ? ONLY_TESTED : 0) | (role & IS_STORED ? STORED : 0);
  const Clocks *clocks = &shadow_of(warp)->clocks;
  const bool has_fenced =
      clocks->has_events && clocks->released[thread_of(warp, FIRST_LANE(access->lanes))];
  return (role & IS_VOLATILE ? VOLATILE : 0) | (has_fenced ? AFTER_FENCE : 0);
}

INLINE void visit_lanes(Visit visit, AccessKind kind) {
  const Access *access = visit.access;
  const u64 position = region_position(visit.area, access->region);
  EACH_LANE(lane, access->lanes) {
    visit.now.thread = thread_of(visit.warp, lane);
    const u64 offset = access->offsets[lane];
    Cell *cell =
        cells_at(checks_of(visit.warp), visit.area, position + offset, access->bytes, &visit.bytes);
    for (visit.offset = offset; visit.offset < offset + access->bytes;
         visit.offset += visit.bytes, cell++) {
      if (kind == LOAD) visit_load(&visit, cell);
      else if (kind == STORE) visit_store(&visit, cell, lane);
      else visit_atomic(&visit, cell);
    }
  }
}

// To miss a distant race is better than to run out of memory.
static void drop_global_cells(Checks *checks) {
  for (u64 number = 0; number < checks->area_count; number++) {
    const Area *area = checks->areas[number];
    for (Page *page = area->pages; page < area->pages + area->page_count; page++)
      free(page->cells), page->cells = NULL;
  }
  checks->cell_bytes = 0;
}

void find_races(Warp *warp, const Instruction *in, const Access *access, Area *area) {
  Checks *checks = checks_of(warp);
  const bool is_marked = access->kind != ATOMIC && in->order & STRONG;
  if (is_marked && !(area->is_shared && role_of(warp, in) & IS_VOLATILE)) return;
  const u32 now = checks->ordering.now, barrier_time = shadow_of(warp)->clocks.barrier_time;
  if (access->kind == LOAD) {
    area->load_time = now;
    if (!area->tracks_loads) return;
  } else {
    // Shadows are ten times the size of what they cover, so inputs get none. If an array turns
    // out to be no input, the launch starts again.
    const bool has_missed_loads = !area->tracks_loads && area->load_time;
    area->tracks_loads = true, area->write_time = now;
    if (has_missed_loads) fail(warp, in, FIRST_LANE(access->lanes), "restart");
    if (area->is_shared && area->load_time >= barrier_time) replay_log(warp);
  }

  if (checks->cell_bytes > checks->max_cell_bytes) drop_global_cells(checks);
  const u32 site = site_of(warp, in, FIRST_LANE(access->lanes));
  const Record record = {now, site < MAX_SITE ? site : MAX_SITE, thread_of(warp, 0),
                         flags_of(warp, in, access)};
  const Visit visit = {.warp = warp, .in = in, .access = access, .area = area, .now = record};
  if (access->kind == STORE) visit_lanes(visit, STORE);
  else if (access->kind == ATOMIC) visit_lanes(visit, ATOMIC);
  else if (area->is_shared && area->write_time < barrier_time) log_load(warp, access, area, record);
  else visit_lanes(visit, LOAD);
}
