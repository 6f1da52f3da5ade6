// What the lanes of a warp tell each other. The scheduler has gathered them, and what they offer.

#include "lanes.h"

HANDLER(activemask) { EACH_LANE(lane, lanes) SCALAR(u32, 0) = lanes; }

HANDLER(warp_barrier) {}

enum { UP, DOWN, BUTTERFLY, INDEX };

// The operands are the value, whether its source was in range, the lane or distance, the bounds.
HANDLER(shfl) {
  Launch *launch = warp->launch;
  const u32 *distances = ROW(u32, 2), *bounds = ROW(u32, 3), mode = in->mode;
  u32 sources[LANES], in_range[LANES], absent[LANES], values[LANES];
#pragma omp simd
  EVERY_LANE(lane) {
    const s32 b = distances[lane] & 31, segment = bounds[lane] >> 8 & 31;
    const s32 edge = (lane & segment) | (bounds[lane] & 31 & ~segment);
    const s32 source = mode == UP          ? lane - b
                       : mode == DOWN      ? lane + b
                       : mode == BUTTERFLY ? lane ^ b
                                           : (lane & segment) | (b & ~segment);
    in_range[lane] = -(u32)(mode == UP ? source >= edge : source <= edge);
    sources[lane] = in_range[lane] ? source : lane;
    absent[lane] = ~(warp->members & warp->wanted[lane]) << (31 - sources[lane]);
  }
  EVERY_LANE(lane) values[lane] = warp->offered[sources[lane]];
  EACH_LANE(lane, lanes & mask_of32(absent)) {
    if (launch->hooks.absent) launch->hooks.absent(warp, in, lane, sources[lane]);
    if (!(warp->members >> sources[lane] & 1)) values[lane] = launch->options.fill;
  }
  put(ROW(u32, 0), values, 4, lanes);
  put_predicate(&PREDICATE(1), mask_of32(in_range), lanes);
}

static Mask offering(const Warp *warp, u64 value) {
  u64 same[LANES];
#pragma omp simd
  EVERY_LANE(lane) same[lane] = -(u64)(warp->offered[lane] == value);
  return mask_of64(same);
}

#define PEERS (warp->members & warp->wanted[lane])

HANDLER(ballot) {
  const Mask ayes = offering(warp, 1);
  EACH_LANE(lane, lanes) SCALAR(u32, 0) = ayes & PEERS;
}

// The mode has a bit for each outcome that makes it true: 1 if none, 2 if some, 4 if all say so.
HANDLER(vote) {
  const Mask ayes = offering(warp, 1);
  Mask result = 0;
  EACH_LANE(lane, lanes) {
    const u32 outcome = !(ayes & PEERS) ? 1 : ~ayes & PEERS ? 2 : 4;
    result |= (Mask)((in->mode & outcome) != 0) << lane;
  }
  put_predicate(&PREDICATE(0), result, lanes);
}

ONE_BY_ONE(match_any, u32, offering(warp, warp->offered[lane]) & PEERS)

HANDLER(match_all) {
  Mask result = 0;
  EACH_LANE(lane, lanes) {
    const bool all = !(PEERS & ~offering(warp, warp->offered[lane]));
    SCALAR(u32, 0) = all ? PEERS : 0;
    result |= (Mask)all << lane;
  }
  put_predicate(&PREDICATE(1), result, lanes);
}

enum { ADD, AND, OR, XOR, MIN, MAX };

// The mode's top bit says that the values are signed.
static u32 reduced(const Warp *warp, Mask peers, u32 mode) {
  const u32 sign = mode & 1u << 31;
  u32 a = warp->offered[FIRST_LANE(peers)];
  EACH_LANE(lane, peers & (peers - 1)) {
    const u32 b = warp->offered[lane];
    switch (mode - sign) {
      case ADD: a += b; break;
      case AND: a &= b; break;
      case OR: a |= b; break;
      case XOR: a ^= b; break;
      case MIN: a = (b ^ sign) < (a ^ sign) ? b : a; break;
      default: a = (b ^ sign) > (a ^ sign) ? b : a;
    }
  }
  return a;
}

HANDLER(redux) {
  Mask last = 0;
  u32 result = 0;
  EACH_LANE(lane, lanes) {
    if (PEERS && PEERS != last) result = reduced(warp, last = PEERS, in->mode);
    SCALAR(u32, 0) = result;
  }
}
