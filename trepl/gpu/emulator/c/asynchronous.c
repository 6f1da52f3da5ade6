// `cp.async`, and the barriers in shared memory that can wait for it.
//
// A copy lands as late as a card may let it: at the wait. Until then its destination is unset.

#include <stdlib.h>

#include "lanes.h"

typedef struct Copy {
  struct Copy *next;
  Mask lanes;
  u32 bytes;
  u32 ages[LANES];  // How many groups each lane has committed since.
  u64 destinations[LANES];
  _Alignas(16) char values[LANES * 16];
} Copy;

// The operands are the source, how many of its bytes to read, and the destination. The rest of the
// `mode` bytes are zero.
HANDLER(cp_async) {
  Copy **last = &warp->copies;
  while (*last) last = &(*last)->next;
  Copy *copy = *last = calloc(1, sizeof *copy);
  if (!copy) fail(warp, in, FIRST_LANE(lanes), "out of memory");
  const u32 bytes = copy->bytes = in->mode, *sizes = ROW(u32, 1);
  copy->lanes = lanes;

  u64 sources[LANES];
  Mask whole = 0;
  EACH_LANE(lane, lanes) {
    if (sizes[lane] > bytes) fail(warp, in, lane, "oversized copy");
    sources[lane] = SCALAR(u64, 0);
    whole |= (Mask)(sizes[lane] == bytes) << lane;
  }
  transfer(warp, in, LOAD, whole, sources, bytes, copy->values);
  for (u32 done = 0;; done++) {  // Byte by byte, as what follows may be out of bounds.
    Mask partial = 0;
    char values[LANES];
    EACH_LANE(lane, lanes & ~whole) partial |= (Mask)(done < sizes[lane]) << lane;
    if (!partial) break;
    transfer(warp, in, LOAD, partial, sources, 1, values);
    EACH_LANE(lane, partial) copy->values[lane * bytes + done] = values[lane], sources[lane]++;
  }

  u32 unset[LANES * 4];
  fill_words(unset, sizeof unset, warp->launch->options.fill);
  addresses_of(warp, in, 2, copy->destinations);
  transfer(warp, in, STORE, lanes, copy->destinations, bytes, unset);
}

HANDLER(cp_async_commit) {
  for (Copy *copy = warp->copies; copy; copy = copy->next)
    EACH_LANE(lane, copy->lanes & lanes) copy->ages[lane]++;
}

// Copies land if their age is at least the mode.
HANDLER(cp_async_wait) {
  for (Copy **link = &warp->copies, *copy; (copy = *link);) {
    Mask due = 0;
    EACH_LANE(lane, copy->lanes & lanes) due |= (Mask)(copy->ages[lane] >= in->mode) << lane;
    transfer(warp, in, STORE, due, copy->destinations, copy->bytes, copy->values);
    if (copy->lanes &= ~due) link = &copy->next;
    else *link = copy->next, free(copy);
  }
}

void drop_copies(Warp *warp) {
  for (Copy *copy; (copy = warp->copies); free(copy)) warp->copies = copy->next;
}

// A barrier's top bit is its phase. Its fields count the arrivals in a phase, and those to come.

enum { FIELD_BITS = 21, FIELD = (1 << FIELD_BITS) - 1 };

u64 barrier_after(u64 barrier, u32 arrivals, u32 departures) {
  const u64 expected = ((barrier >> FIELD_BITS) - departures) & FIELD;
  const u64 pending = (barrier - arrivals) & FIELD, phase = (barrier >> 63) ^ !pending;
  return phase << 63 | expected << FIELD_BITS | (pending ? pending : expected);
}

HANDLER(mbarrier_init) {
  u64 addresses[LANES], barriers[LANES];
  EVERY_LANE(lane) barriers[lane] = (u64)(SCALAR(u32, 0) & FIELD) * (1 + (1 << FIELD_BITS));
  addresses_of(warp, in, 1, addresses);
  transfer(warp, in, STORE, lanes, addresses, sizeof *barriers, barriers);
}

// Whether a phase is over. The source is its parity if the mode is 1, and else an arrival's result.
HANDLER(mbarrier_test_wait) {
  u64 addresses[LANES], barriers[LANES];
  addresses_of(warp, in, 2, addresses);
  transfer(warp, in, LOAD, lanes, addresses, sizeof *barriers, barriers);
  Mask is_over = 0;
  EACH_LANE(lane, lanes) {
    const u32 phase = in->mode ? SCALAR(u32, 1) & 1 : SCALAR(u64, 1) >> 63;
    is_over |= (Mask)(barriers[lane] >> 63 != phase) << lane;
  }
  put_predicate(&PREDICATE(0), is_over, lanes);
}

ONE_BY_ONE(mbarrier_pending_count, u32, SCALAR(u64, 1) & FIELD)
