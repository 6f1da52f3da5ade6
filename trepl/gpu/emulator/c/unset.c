// Finds reads of what nothing has set, and chooses what they give.
//
// Such a read is no fault: tiles have padding, and structs have holes. So Python runs the kernel
// again with other values, and sees whether its results change.

#include "checks.h"

enum { POISON = 0x7ff57ffa };  // Fresh global memory is full of it.
enum { FEW_BYTES = 256 << 10 };

// The word that the next unset read gives.
static u32 next_fill(Warp *warp, const Instruction *in, int lane, UnsetRead read) {
  Checks *checks = checks_of(warp);
  if (checks->unset_reads++ >= checks->filled) return 0;
  read.reader = (Party){warp->block->number, thread_of(warp, lane), site_of(warp, in, lane), false};
  checks->last_filled = read;
  return checks->fill;
}

// `unset` has a bit for each byte of the lane's access.
static void fill_bytes(Warp *warp, const Instruction *in, const Access *access, int lane, u64 unset,
                       char *bytes) {
  const u64 address = access->region->start + access->offsets[lane] + __builtin_ctzll(unset);
  const u32 fill =
      next_fill(warp, in, lane, (UnsetRead){.address = address, .bytes = access->bytes});
  for (; unset; unset &= unset - 1)
    bytes[__builtin_ctzll(unset)] = fill;  // Its bytes are all alike.
}

static bool is_poison(const Region *region, const char *byte) {
  const u32 *word = (const u32 *)((uintptr_t)byte & -sizeof *word);
  if (*word != POISON) return false;
  // Among many random bits, a word may be the poison by chance.
  return region->size <= FEW_BYTES || ((const char *)word > region->data && word[-1] == POISON) ||
         ((const char *)(word + 1) < region->data + region->size && word[1] == POISON);
}

// A 16-bit number whose word has been set only in its first half, before more that is unset.
static bool is_poisoned_half(const Region *region, const char *half) {
  return (uintptr_t)half % 4 && *(const u16 *)half == POISON >> 16 &&
         (half + 2 == region->data + region->size || *(const u32 *)(half + 2) == POISON);
}

static Mask *local_set(Warp *warp, const Region *region) {
  Checks *checks = checks_of(warp);
  Mask **set = &shadow_of(warp)->local_set[warp->number * checks->local_count + region->id];
  if (!*set) *set = zeroed(checks, region->size, sizeof **set);
  return *set;
}

static u64 unset_bytes(Warp *warp, const Access *access, int lane) {
  const Region *region = access->region;
  const u64 offset = access->offsets[lane];
  u64 unset = 0;
  if (region->space == SHARED) {
    const u8 *bytes = shadow_of(warp)->shared[region->id].unset + offset;
    if (access->bytes == 4 && !*(const u32 *)bytes) return 0;
    for (u32 at = 0; at < access->bytes; at++) unset |= (u64)bytes[at] << at;
  } else if (region->space == LOCAL) {
    const Mask *set = local_set(warp, region) + offset;
    for (u32 at = 0; at < access->bytes; at++) unset |= (u64)(~set[at] >> lane & 1) << at;
  } else {
    const u64 word = access->bytes < 4 ? (1 << access->bytes) - 1 : 15;
    for (u32 at = 0; at < access->bytes; at += 4)
      if (is_poison(region, region->data + offset + at)) unset |= word << at;
    if (access->bytes == 2 && is_poisoned_half(region, region->data + offset)) unset = word;
  }
  return unset;
}

INLINE bool is_uniform(const Access *access) {
  u64 differences = 0, first = access->offsets[FIRST_LANE(access->lanes)];
  if (access->lanes == ALL_LANES)
    EVERY_LANE(lane) differences |= access->offsets[lane] ^ first;
  else
    EACH_LANE(lane, access->lanes) differences |= access->offsets[lane] ^ first;
  return !differences;
}

// A quick test, which is nearly always true.
static bool is_surely_set(Warp *warp, const Access *access) {
  const Region *region = access->region;
  if (region->space == SHARED) return !shadow_of(warp)->shared[region->id].unset_count;
  if (region->space == LOCAL) {
    const Mask *set = local_set(warp, region) + access->offsets[FIRST_LANE(access->lanes)];
    Mask lanes = ALL_LANES;
    for (u32 at = 0; at < access->bytes; at++) lanes &= set[at];
    return !(access->lanes & ~lanes) && is_uniform(access);
  }
  if (access->bytes < 4) return false;
  u32 matches = 0;
  for (u32 at = 0; at < LANES * access->bytes / 4; at++)
    matches |= ((const u32 *)access->values)[at] == POISON;
  return !matches;
}

void replace_unset(Warp *warp, const Instruction *in, const Access *access) {
  if (is_surely_set(warp, access)) return;
  EACH_LANE(lane, access->lanes) {
    const u64 unset = unset_bytes(warp, access, lane);
    if (unset)
      fill_bytes(warp, in, access, lane, unset, (char *)access->values + lane * access->bytes);
  }
}

void replace_absent(Warp *warp, const Instruction *in, int lane, int source) {
  warp->launch->options.fill = next_fill(warp, in, lane, (UnsetRead){.source_lane = source});
}

static void check_atomic(Warp *warp, const Instruction *in, const Access *access) {
  const Region *region = access->region;
  if (region->space == SHARED && is_surely_set(warp, access)) return;
  EACH_LANE(lane, access->lanes) {
    const u64 unset = unset_bytes(warp, access, lane);
    if (!unset) continue;
    if (region->space == SHARED && !(role_of(warp, in) & (SWAPS | MASKS))) {
      warp->launch->fault.address = region->start + access->offsets[lane];
      warp->launch->fault.bytes = access->bytes;
      fail(warp, in, lane, "unset atomic");
    }
    fill_bytes(warp, in, access, lane, unset, region->data + access->offsets[lane]);
  }
}

static void make_unset(Area *area, const Access *access) {
  EACH_LANE(lane, access->lanes) {
    u8 *unset = area->unset + access->offsets[lane];
    for (u32 at = 0; at < access->bytes; at++) area->unset_count += !unset[at], unset[at] = 1;
  }
}

void note_writes(Warp *warp, const Instruction *in, const Access *access) {
  if (access->kind == ATOMIC) check_atomic(warp, in, access);
  if (access->region->space == SHARED) {
    Area *area = &shadow_of(warp)->shared[access->region->id];
    if (role_of(warp, in) & COPIES_LATER) return make_unset(area, access);
    if (!area->unset_count) return;
    u64 count = 0;
    EACH_LANE(lane, access->lanes) {
      u8 *unset = area->unset + access->offsets[lane];
      if (access->bytes == 4) count += *(u32 *)unset * 0x01010101u >> 24, *(u32 *)unset = 0;
      else
        for (u32 at = 0; at < access->bytes; at++) count += unset[at], unset[at] = 0;
    }
    area->unset_count -= count;
  } else if (access->region->space == LOCAL) {
    Mask *set = local_set(warp, access->region);
    const bool is_together = is_uniform(access);
    EACH_LANE(lane, access->lanes) {
      for (u32 at = 0; at < access->bytes; at++)
        set[access->offsets[lane] + at] |= is_together ? access->lanes : 1u << lane;
      if (is_together) break;
    }
  }
}

// checks/instrumentation.py puts this where a variable's life ends. A recursive function's calls
// share one shadow, so there it must stay.
HANDLER(unset_local) {
  if (!warp->launch->hooks.loaded || warp->launch->kernel->recursion_levels > 1) return;
  const Region *region = region_at(warp, ROW(u64, 0)[FIRST_LANE(lanes)]);
  Mask *set = local_set(warp, region);
  for (u64 at = 0; at < region->size; at++) set[at] &= ~lanes;
}
