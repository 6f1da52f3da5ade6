// The happens-before relation: whether an earlier access is sure to be seen by a thread.
//
// One clock ticks whenever threads synchronise. Barriers and __syncwarp order whole groups, so a
// time for each group says all. Fences order single threads, of which there may be millions: too
// many for vector clocks. So each fence is an event in a graph. A store or an atomic leaves the
// writer's events at its address, a volatile load or an atomic picks them up, and the graph is
// searched only when two accesses would otherwise race.

#include <stdlib.h>

#include "checks.h"

struct Span {
  u32 start;
  u64 block;
};

// A fence, or with no lanes the union of two events. Event 0 is none.
struct Event {
  u32 time, before[2];
  u32 mark;
  u32 earlier_in_block;
  u32 barrier_time, warp_time, warp;  // It also releases what its lanes had seen by these.
  Mask lanes;
  Reach reach;
};

struct Entry {
  u64 key;  // Never 0.
  u32 value;
};

static struct Entry *slot_of(const Map *map, u64 key) {
  u64 at = key * 0x9e3779b97f4a7c15u >> 20;
  while (true) {
    struct Entry *entry = &map->entries[at++ & (map->capacity - 1)];
    if (!entry->key || entry->key == key) return entry;
  }
}

static u32 look_up(const Map *map, u64 key) { return map->count ? slot_of(map, key)->value : 0; }

static void set(Checks *checks, Map *map, u64 key, u32 value) {
  if (2 * map->count >= map->capacity) {
    const Map old = *map;
    const u64 capacity = old.capacity ? 2 * old.capacity : 64;
    *map = (Map){zeroed(checks, capacity, sizeof *old.entries), old.count, capacity};
    for (u64 at = 0; at < old.capacity; at++)
      if (old.entries[at].key) *slot_of(map, old.entries[at].key) = old.entries[at];
    free(old.entries);
  }
  struct Entry *entry = slot_of(map, key);
  map->count += !entry->key;
  *entry = (struct Entry){key, value};
}

static u32 tick(Checks *checks) {
  Ordering *ordering = &checks->ordering;
  if (ordering->now == UINT32_MAX) checks->finds_races = false;  // After many minutes.
  else ordering->now++;
  return ordering->now;
}

void clear_ordering(Ordering *ordering) {
  free(ordering->spans), free(ordering->events), free(ordering->stack);
  free(ordering->by_address.entries), free(ordering->by_block.entries);
  *ordering = (Ordering){0};
}

// Blocks and barriers.

void switch_to_block(Checks *checks, const Block *block) {
  Ordering *o = &checks->ordering;
  o->spans = with_room(checks, o->spans, o->span_count, &o->span_capacity, sizeof *o->spans);
  o->running = block, o->span_start = tick(checks);
  o->spans[o->span_count++] = (struct Span){o->span_start, block->number};
}

u64 block_at(const Ordering *ordering, u32 time) {
  u64 low = 0, high = ordering->span_count;
  while (high - low > 1) {
    const u64 middle = (low + high) / 2;
    *(ordering->spans[middle].start <= time ? &low : &high) = middle;
  }
  return ordering->spans[low].block;
}

// The times that an earlier block left are all in the past, so they need no clearing.
void start_clocks(Checks *checks, Clocks *clocks) {
  clocks->start_time = clocks->barrier_time = checks->ordering.now;
  clocks->has_lane_time = 0;
  clocks->has_events = false;
}

static Clocks *with_events(Block *block) {
  Clocks *clocks = &((BlockShadow *)block->shadow)->clocks;
  if (!clocks->has_events) {
    memset(clocks->acquired, 0, block->warp_count * LANES * sizeof(u32));
    memset(clocks->released, 0, block->warp_count * LANES * sizeof(u32));
    memset(clocks->at_barrier, 0, sizeof clocks->at_barrier);
    clocks->has_events = true;
  }
  return clocks;
}

static u32 add_event(Checks *checks, struct Event event) {
  Ordering *o = &checks->ordering;
  if (!o->event_count) o->event_count = 1;
  o->events = with_room(checks, o->events, o->event_count, &o->event_capacity, sizeof event);
  o->events[o->event_count] = event;
  return o->event_count++;
}

static bool has_parent(const Ordering *ordering, u32 event, u32 parent) {
  return ordering->events[event].before[0] == parent || ordering->events[event].before[1] == parent;
}

static u32 join(Checks *checks, u32 one, u32 other) {
  const Ordering *ordering = &checks->ordering;
  if (!one || !other || one == other) return one ? one : other;
  if (has_parent(ordering, one, other)) return one;
  if (has_parent(ordering, other, one)) return other;
  const u32 last = ordering->event_count - 1;  // A warp's lanes tend to ask for the same.
  if (!ordering->events[last].lanes && has_parent(ordering, last, one) &&
      has_parent(ordering, last, other))
    return last;
  return add_event(checks, (struct Event){.time = ordering->now, .before = {one, other}});
}

static u32 join_lanes(Checks *checks, u32 all, const u32 *events, Mask lanes) {
  EACH_LANE(lane, lanes) all = join(checks, all, events[lane]);
  return all;
}

static void share_in_block(Checks *checks, u32 *events, u32 warps) {
  u32 all = 0;
  for (u32 warp = 0; warp < warps; warp++)
    all = join_lanes(checks, all, events + warp * LANES, ALL_LANES);
  for (u32 thread = 0; thread < warps * LANES; thread++) events[thread] = all;
}

static void share_in_warp(Checks *checks, u32 *events, Mask lanes) {
  const u32 all = join_lanes(checks, 0, events, lanes);
  EACH_LANE(lane, lanes) events[lane] = all;
}

void order_block(Checks *checks, Block *block) {
  Clocks *clocks = &((BlockShadow *)block->shadow)->clocks;
  clocks->barrier_time = tick(checks);
  clocks->has_lane_time = 0;
  if (!clocks->has_events) return;
  share_in_block(checks, clocks->acquired, block->warp_count);
  share_in_block(checks, clocks->released, block->warp_count);
}

static void order_some_lanes(Warp *warp, Mask members, u32 now) {
  Clocks *clocks = &shadow_of(warp)->clocks;
  if (!clocks->lane_time)
    clocks->lane_time = zeroed(checks_of(warp), MAX_WARPS, sizeof *clocks->lane_time);
  u32(*rows)[LANES] = clocks->lane_time[warp->number], seen[LANES] = {0};
  EACH_LANE(member, members) {
    EVERY_LANE(lane) seen[lane] = rows[member][lane] > seen[lane] ? rows[member][lane] : seen[lane];
    seen[member] = now;
  }
  EACH_LANE(member, members) memcpy(rows[member], seen, sizeof seen);
  clocks->has_lane_time |= 1u << warp->number;
}

void order_lanes(Warp *warp, Mask members) {
  Checks *checks = checks_of(warp);
  Clocks *clocks = &shadow_of(warp)->clocks;
  if (warp->live & ~members) order_some_lanes(warp, members, tick(checks));
  else clocks->warp_time[warp->number] = tick(checks);
  if (!clocks->has_events) return;
  share_in_warp(checks, clocks->acquired + thread_of(warp, 0), members);
  share_in_warp(checks, clocks->released + thread_of(warp, 0), members);
}

// Fences.

// The lanes, and those that have met one of them since the last barrier.
static Mask with_those_met(const Warp *warp, const Clocks *clocks, Mask lanes) {
  Mask met = lanes;
  if (clocks->has_lane_time >> warp->number & 1)
    EACH_LANE(lane, lanes)
      EVERY_LANE(other)
        met |= (Mask)(clocks->lane_time[warp->number][lane][other] > clocks->barrier_time) << other;
  return met;
}

static u32 add_fence(Warp *warp, Mask lanes, Reach reach) {
  Checks *checks = checks_of(warp);
  const Clocks *clocks = with_events(warp->block);
  Map *by_block = &checks->ordering.by_block;
  const u32 acquired = join_lanes(checks, 0, clocks->acquired + thread_of(warp, 0), lanes);
  const u32 released = join_lanes(checks, 0, clocks->released + thread_of(warp, 0), lanes);
  const u32 event =
      add_event(checks, (struct Event){
                            .time = tick(checks),
                            .before = {acquired, released},
                            .earlier_in_block = look_up(by_block, warp->block->number + 1),
                            .barrier_time = clocks->barrier_time,
                            .warp_time = clocks->warp_time[warp->number],
                            .warp = warp->number,
                            .lanes = with_those_met(warp, clocks, lanes),
                            .reach = reach,
                        });
  set(checks, by_block, warp->block->number + 1, event);
  return event;
}

void order_by_fence(Warp *warp, Mask lanes, Reach reach) {
  const u32 event = add_fence(warp, lanes, reach);
  EACH_LANE(lane, lanes) shadow_of(warp)->clocks.released[thread_of(warp, lane)] = event;
}

void release_at_barrier(Warp *warp, Mask lanes, u32 barrier) {
  const u32 event = add_fence(warp, lanes, ALL_IN_BLOCK);
  u32 *all = &shadow_of(warp)->clocks.at_barrier[barrier];
  *all = join(checks_of(warp), *all, event);
}

void acquire_at_barrier(Checks *checks, Block *block, u32 barrier) {
  Clocks *clocks = with_events(block);
  for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
    EACH_LANE(lane, warp->at_barrier) {
      u32 *acquired = &clocks->acquired[thread_of(warp, lane)];
      if (warp->barrier[lane] == barrier)
        *acquired = join(checks, *acquired, clocks->at_barrier[barrier]);
    }
  clocks->at_barrier[barrier] = 0;
}

// Blocks take turns with the same shared memory, so its keys hold the block too.
static u64 key_of(const Warp *warp, const Access *access, int lane) {
  const u64 address = (uintptr_t)access->region->data + access->offsets[lane];
  return access->region->space == SHARED ? address ^ (warp->block->number + 1) << 47 : address;
}

// It asks for no fence after the load, since NVIDIA's own examples have none.
void acquire(Warp *warp, const Access *access) {
  Checks *checks = checks_of(warp);
  if (!checks->ordering.by_address.count) return;
  EACH_LANE(lane, access->lanes) {
    const u32 event = look_up(&checks->ordering.by_address, key_of(warp, access, lane));
    if (!event) continue;
    u32 *acquired = &with_events(warp->block)->acquired[thread_of(warp, lane)];
    *acquired = join(checks, *acquired, event);
  }
}

void publish(Warp *warp, const Access *access, Mask lanes) {
  Checks *checks = checks_of(warp);
  const Clocks *clocks = &shadow_of(warp)->clocks;
  if (!clocks->has_events) return;
  Map *map = &checks->ordering.by_address;
  EACH_LANE(lane, lanes) {
    const u32 released = clocks->released[thread_of(warp, lane)];
    const u64 key = key_of(warp, access, lane);
    if (released) set(checks, map, key, join(checks, look_up(map, key), released));
  }
}

// Marks the events after a time that lead to the root. One that leads there through a fence for the
// whole device gets the mark plus 1.
static void mark_from(Checks *checks, u32 root, u32 since) {
  Ordering *o = &checks->ordering;
  o->marked_root = root, o->marked_since = since, o->mark += 2;
  u64 depth = 0;
  for (u32 next = root << 1;; next = o->stack[--depth]) {
    struct Event *event = &o->events[next >> 1];
    const u32 is_for_device = (next & 1) | (event->reach == ALL_IN_DEVICE);
    if (event->time > since && event->mark < o->mark + is_for_device) {
      event->mark = o->mark + is_for_device;
      for (int side = 0; side < 2; side++) {
        if (!event->before[side]) continue;
        o->stack = with_room(checks, o->stack, depth, &o->stack_capacity, sizeof *o->stack);
        o->stack[depth++] = event->before[side] << 1 | is_for_device;
      }
    }
    if (!depth) return;
  }
}

static bool releases(const struct Event *fence, Record access) {
  if (fence->reach == VOLATILE_IN_BLOCK && !(access.flags & VOLATILE)) return false;
  if (access.time < fence->barrier_time) return true;
  return access.thread / LANES == fence->warp &&
         (access.time < fence->warp_time || fence->lanes >> access.thread % LANES & 1);
}

bool is_acquired(Warp *warp, Record earlier, u32 thread) {
  Checks *checks = checks_of(warp);
  Ordering *o = &checks->ordering;
  const Clocks *clocks = &shadow_of(warp)->clocks;
  const u32 root = clocks->has_events ? clocks->acquired[thread] : 0;
  if (!root) return false;
  if (root != o->marked_root || earlier.time < o->marked_since) {
    // Twice as far back as is needed, or reading ever older values would take quadratic time.
    const u32 age = o->now - earlier.time;
    mark_from(checks, root, earlier.time > age ? earlier.time - age : 0);
  }
  const u64 block = block_at(o, earlier.time);
  const u32 wanted = o->mark + (block != warp->block->number);
  for (u32 at = look_up(&o->by_block, block + 1); at && o->events[at].time > earlier.time;
       at = o->events[at].earlier_in_block)
    if (o->events[at].mark >= wanted && releases(&o->events[at], earlier)) return true;
  return false;
}
