// The hooks that check a user's kernel, their shadow memory, and the log that undoes a run.

#include "checks.h"

#include <stdlib.h>

static void *or_fail(Checks *checks, void *memory) {
  if (!memory) fail(checks->warp, checks->warp->launch->kernel->code, 0, "no shadow memory");
  return memory;
}

void *zeroed(Checks *checks, u64 count, u64 size) {
  return or_fail(checks, calloc(count + !count, size));
}

// The array, with room for one more item.
void *with_room(Checks *checks, void *items, u64 count, u64 *capacity, u64 size) {
  if (count < *capacity) return items;
  items = or_fail(checks, realloc(items, (2 * count + 16) * size));
  *capacity = 2 * count + 16;
  return items;
}

// Areas.

static void add_pages(Checks *checks, Area *area) {
  const u64 count = ((uintptr_t)area->data % PAGE_BYTES + area->size + PAGE_BYTES - 1) / PAGE_BYTES;
  area->pages = zeroed(checks, count, sizeof *area->pages), area->page_count = count;
}

static void free_pages(Area *area) {
  for (u64 at = 0; at < area->page_count; at++)
    free(area->pages[at].cells), free(area->pages[at].saved);
  free(area->pages);
  area->pages = NULL, area->page_count = 0;
}

// Arguments that overlap must share a shadow, so Python announces their union. False if it has no
// room.
EXPORT bool checks_add_area(Checks *checks, char *data, u64 size) {
  Area *area = calloc(1, sizeof *area),
       **areas = realloc(checks->areas, (checks->area_count + 1) * sizeof area);
  if (areas) checks->areas = areas;
  if (!area || !areas) return free(area), false;
  area->data = data, area->size = size;
  areas[checks->area_count++] = area;
  return true;
}

INLINE bool covers(const Area *area, const Region *region) {
  return area->data <= region->data && region->data + region->size <= area->data + area->size;
}

static Area *global_area(Checks *checks, const Region *region) {
  if (checks->last_area && covers(checks->last_area, region)) return checks->last_area;
  u64 at = 0;
  while (at < checks->area_count && !covers(checks->areas[at], region)) at++;
  if (at == checks->area_count && !checks_add_area(checks, region->data, region->size))
    or_fail(checks, NULL);
  Area *area = checks->areas[at];
  if (!area->pages) add_pages(checks, area);
  area->tracks_loads |= checks->tracks_all_loads;
  return checks->last_area = area;
}

// The undo log.

// The part of a page that is the area's.
static char *page_data(const Area *area, u64 page, u64 *size) {
  const uintptr_t first = (uintptr_t)area->data, start = (first & -PAGE_BYTES) + page * PAGE_BYTES;
  const uintptr_t from = start > first ? start : first, end = first + area->size;
  *size = (start + PAGE_BYTES < end ? start + PAGE_BYTES : end) - from;
  return (char *)from;
}

static void save_pages(Checks *checks, Area *area, const Access *access) {
  const u64 position = region_position(area, access->region);
  EACH_LANE(lane, access->lanes) {
    const u64 at = (position + access->offsets[lane]) / PAGE_BYTES;
    if (area->pages[at].saved) continue;
    u64 size;
    const char *data = page_data(area, at, &size);
    area->pages[at].saved = memcpy(or_fail(checks, malloc(size)), data, size);
  }
}

typedef struct {
  char *data;
  u64 size;
  u64 digest;  // Of what the run has changed. 0 if nothing.
  bool is_written, has_flag_race;
} AreaOutcome;

// Says which bytes of the structs in an area are no padding. The pattern must outlive the checks.
EXPORT void checks_set_layout(Checks *checks, char *origin, const char *used, u64 period) {
  for (u64 number = 0; number < checks->area_count; number++) {
    Area *area = checks->areas[number];
    if ((u64)(origin - area->data) < area->size) area->layout = (Layout){origin, used, period};
  }
}

// A struct's copy takes its padding along, which is unset but no result.
static void take_padding(Layout layout, const char *data, const char *saved, char *page, u64 size) {
  for (u64 at = 0; layout.period && at < size; at++)
    if (data + at >= layout.origin && !layout.used[(data + at - layout.origin) % layout.period])
      page[at] = saved[at];
}

static u64 page_digest(Layout layout, const char *address, const char *saved, u64 size) {
  char data[PAGE_BYTES];
  take_padding(layout, address, saved, memcpy(data, address, size), size);
  if (!memcmp(data, saved, size)) return 0;
  u64 digest = (uintptr_t)address;
  for (u64 at = 0; at < size; at += sizeof digest) {
    u64 word = 0;
    memcpy(&word, data + at, size - at < sizeof word ? size - at : sizeof word);
    digest = (digest ^ word) * 0x9e3779b97f4a7c15u;
    digest ^= digest >> 29;
  }
  return digest;
}

// False if there is no such area. The digest takes time, so it is made only if `compares`.
EXPORT bool checks_outcome(const Checks *checks, u64 number, bool compares, AreaOutcome *outcome) {
  if (number >= checks->area_count) return false;
  const Area *area = checks->areas[number];
  *outcome = (AreaOutcome){area->data, area->size, 0, false, area->has_flag_race};
  for (u64 at = 0, size; at < area->page_count; at++) {
    const char *data = page_data(area, at, &size), *saved = area->pages[at].saved;
    outcome->is_written |= saved != NULL;
    if (saved && compares) outcome->digest += page_digest(area->layout, data, saved, size);
  }
  return true;
}

// Blocks.

static void forget_locals(const Checks *checks, BlockShadow *shadow, u32 warps) {
  for (u64 at = 0; shadow->local_set && at < (u64)warps * checks->local_count; at++)
    free(shadow->local_set[at]), shadow->local_set[at] = NULL;
}

static void free_block_shadow(const Checks *checks, BlockShadow *shadow) {
  forget_locals(checks, shadow, MAX_WARPS);
  for (u32 at = 0; shadow->shared && at < checks->shared_count; at++)
    free_pages(&shadow->shared[at]), free(shadow->shared[at].unset);
  free(shadow->shared), free(shadow->local_set), free(shadow->log), free(shadow->clocks.lane_time);
  free(shadow);
}

static BlockShadow *new_block_shadow(Checks *checks, const Block *block) {
  BlockShadow *shadow = zeroed(checks, 1, sizeof *shadow);
  shadow->next = checks->blocks, checks->blocks = shadow;
  shadow->local_set = zeroed(checks, MAX_WARPS * checks->local_count, sizeof *shadow->local_set);
  shadow->shared = zeroed(checks, checks->shared_count, sizeof *shadow->shared);
  for (u32 at = 0; at < checks->shared_count; at++) {
    Area *area = &shadow->shared[at];
    *area = (Area){.size = block->shared[at].size, .is_shared = true, .tracks_loads = true};
    area->unset = zeroed(checks, area->size, 1);
    add_pages(checks, area);
  }
  return shadow;
}

static void on_begin_block(Launch *launch, Block *block) {
  Checks *checks = launch->options.state;
  checks->warp = block->warps;
  checks->shared_count = launch->kernel->shared_count,
  checks->local_count = launch->kernel->local_count;
  BlockShadow *shadow = checks->blocks;
  while (shadow && shadow->is_in_use) shadow = shadow->next;
  block->shadow = shadow = shadow ? shadow : new_block_shadow(checks, block);
  shadow->is_in_use = true, shadow->has_volatile = false;
  shadow->log_length = shadow->barrier_site = 0;
  for (Area *area = shadow->shared; area < shadow->shared + checks->shared_count; area++)
    memset(area->unset, 1, area->unset_count = area->size);
  switch_to_block(checks, block);
  start_clocks(checks, &shadow->clocks);
}

static void on_end_block(Launch *launch, Block *block) {
  BlockShadow *shadow = block->shadow;
  forget_locals(launch->options.state, shadow, block->warp_count);
  shadow->is_in_use = false;
  launch->options.fill = 0;
}

// Forgets a run, and puts global memory back as it was if `undoes`.
EXPORT void checks_end_run(Checks *checks, bool undoes) {
  for (u64 number = 0; number < checks->area_count; number++) {
    Area *area = checks->areas[number];
    for (u64 at = 0, size; undoes && at < area->page_count; at++) {
      char *data = page_data(area, at, &size);
      if (area->pages[at].saved) memcpy(data, area->pages[at].saved, size);
    }
    free_pages(area);
    *area = (Area){area->data, area->size, area->layout, .tracks_loads = area->tracks_loads,
                   .has_flag_race = area->has_flag_race};
  }
  for (BlockShadow *shadow; (shadow = checks->blocks); free_block_shadow(checks, shadow))
    checks->blocks = shadow->next;
  clear_ordering(&checks->ordering);
  checks->last_area = NULL, checks->race.address = 0,
  checks->branches = checks->unset_reads = checks->cell_bytes = 0;
}

EXPORT Checks *checks_new(void) { return calloc(1, sizeof(Checks)); }

EXPORT void checks_free(Checks *checks) {
  checks_end_run(checks, true);
  for (u64 number = 0; number < checks->area_count; number++) free(checks->areas[number]);
  free(checks->areas), free(checks);
}

// Accesses and synchronisation.

INLINE Checks *enter(Warp *warp) {
  Checks *checks = checks_of(warp);
  checks->warp = warp;
  if (checks->ordering.running != warp->block) switch_to_block(checks, warp->block);
  return checks;
}

INLINE Reach reach_of(const Instruction *in) {
  return in->order & BLOCK_SCOPE ? ALL_IN_BLOCK : ALL_IN_DEVICE;
}

static void on_access(Warp *warp, const Instruction *in, const Access *access) {
  Checks *checks = enter(warp);
  const Region *region = access->region;
  const bool is_load = access->kind == LOAD;
  if (region->space == LOCAL) {
    if (access->kind == STORE) note_writes(warp, in, access);
    return;
  }
  if (region->space != SHARED && region->space != GLOBAL) return;
  Area *area =
      region->space == SHARED ? &shadow_of(warp)->shared[region->id] : global_area(checks, region);
  if (!is_load && !area->is_shared) save_pages(checks, area, access);
  checks->has_atomics |= access->kind == ATOMIC;
  if (checks->finds_races) {
    if (in->order & RELEASE) order_by_fence(warp, access->lanes, reach_of(in));
    else if (in->order & STRONG && !is_load && area->is_shared && shadow_of(warp)->has_volatile)
      order_by_fence(warp, access->lanes, VOLATILE_IN_BLOCK);
    shadow_of(warp)->has_volatile |= area->is_shared && role_of(warp, in) & IS_VOLATILE;
    if (in->order & STRONG && access->kind != STORE) acquire(warp, access);
    find_races(warp, in, access, area);
    if (access->kind == STORE) publish(warp, access, access->lanes);
  }
  if (!is_load) note_writes(warp, in, access);
}

static void on_loaded(Warp *warp, const Instruction *in, const Access *access) {
  const u8 space = access->region->space;
  if (space == GLOBAL || space == SHARED || space == LOCAL) replace_unset(warp, in, access);
}

static void on_atomic(Warp *warp, const Instruction *in, const Access *access, Mask changed) {
  if (!checks_of(warp)->finds_races) return;
  publish(warp, access, changed);
  acquire(warp, access);  // The lanes take turns, so one may see what another has just released.
}

static void on_fence(Warp *warp, const Instruction *in, Mask lanes) {
  if (enter(warp)->finds_races) order_by_fence(warp, lanes, reach_of(in));
}

static void on_warp_sync(Warp *warp, const Instruction *in, Mask members) {
  const bool finds_races = enter(warp)->finds_races;
  // Lanes that run together may still name different masks.
  while (members) {
    Mask group = members;
    if (in->form == WARP_SYNC) {
      const Mask wanted = warp->wanted[FIRST_LANE(members)];
      EVERY_LANE(lane) group &= ~((Mask)(warp->wanted[lane] != wanted) << lane);
      if (group & ~wanted) fail(warp, in, FIRST_LANE(group & ~wanted), "not in mask");
    }
    if (finds_races) order_lanes(warp, group);
    members &= ~group;
  }
}

static _Noreturn void missed_barrier(Warp *warp, int lane) {
  fail(warp, warp->launch->kernel->code + shadow_of(warp)->barrier_site - 1, lane,
       "divergent barrier");
}

static void on_arrive(Warp *warp, const Instruction *in, Mask lanes, u32 barrier) {
  Checks *checks = enter(warp);
  BlockShadow *shadow = shadow_of(warp);
  if (role_of(warp, in) & COUNTS_THREADS) {
    if (checks->finds_races) release_at_barrier(warp, lanes, barrier);
    return;
  }
  const bool has_one_site = role_of(warp, in) & IN_USER_CODE;
  EACH_LANE(lane, lanes) {
    const u32 site = site_of(warp, in, lane) + 1;
    if (shadow->barrier_site && shadow->barrier_site != site) missed_barrier(warp, lane);
    shadow->barrier_site = site;
    if (has_one_site) break;
  }
}

static void on_barrier(Launch *launch, Block *block, u32 barrier) {
  Checks *checks = enter(block->warps);
  BlockShadow *shadow = block->shadow;
  if (block->barriers[barrier].expected) {
    if (checks->finds_races) acquire_at_barrier(checks, block, barrier);
    return;
  }
  // A whole warp may return before a barrier, but on older cards a part of one hangs it.
  const u32 threads = launch->block[0] * launch->block[1] * launch->block[2];
  for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
    const u32 rest = threads - thread_of(warp, 0);
    const Mask gone = (rest < LANES ? (1u << rest) - 1 : ALL_LANES) & ~warp->live;
    if (warp->live && gone) missed_barrier(warp, FIRST_LANE(gone));
  }
  shadow->barrier_site = shadow->log_length = 0;
  order_block(checks, block);
}

// An unset value may make a loop endless.
static void on_branch(Warp *warp, const Instruction *in, Mask active, Mask taken) {
  Checks *checks = checks_of(warp);
  if (checks->branches++ == checks->max_branches) fail(warp, in, FIRST_LANE(active), "endless");
}

EXPORT const Hooks checks_hooks = {
    .begin_block = on_begin_block,
    .end_block = on_end_block,
    .access = on_access,
    .loaded = on_loaded,
    .atomic = on_atomic,
    .fence = on_fence,
    .arrive = on_arrive,
    .barrier = on_barrier,
    .warp_sync = on_warp_sync,
    .absent = replace_absent,
    .branch = on_branch,
};

// checks/subscripts.py puts this before a subscript's access. `mode` is the dimension's extent.
HANDLER(check_index) {
  const u64 *index = ROW(u64, 0);
  u64 signs = 0;
  EVERY_LANE(lane) signs |= index[lane] | (in->mode - 1 - index[lane]);
  if (!(signs >> 63)) return;
  EACH_LANE(lane, lanes) {
    if (index[lane] < in->mode) continue;
    warp->launch->fault.address = index[lane];
    fail(warp, in, lane, "index");
  }
}
