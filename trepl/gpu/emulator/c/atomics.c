// `atom` and `red`. One warp runs at a time, so the lanes just take turns.

#include "numbers.h"

// The low byte of the mode, as in instructions/memory.py. The next byte is the size.
enum {
  ADD, AND, OR, XOR, EXCHANGE, COMPARE_AND_SWAP, INCREMENT, DECREMENT,
  MIN_UNSIGNED, MAX_UNSIGNED, MIN_SIGNED, MAX_SIGNED, ADD_F32, ADD_F64, ADD_F16, ADD_BF16,
  ARRIVE,
};

static u32 add_f16(u32 a, u32 b) { return to_f16(from_f16(a) + from_f16(b)); }
static u32 add_bf16(u32 a, u32 b) { return to_bf16(from_bf16(a) + from_bf16(b)); }

static u64 updated(u32 operation, u32 bytes, bool is_shared, u64 old, u64 b, u64 c) {
  const u64 sign = 1ull << (8 * bytes - 1);
  switch (operation) {
    case ADD: return old + b;
    case AND: return old & b;
    case OR: return old | b;
    case XOR: return old ^ b;
    case EXCHANGE: return b;
    case COMPARE_AND_SWAP: return old == b ? c : old;
    case INCREMENT: return old >= b ? 0 : old + 1;
    case DECREMENT: return old == 0 || old > b ? b : old - 1;
    case MIN_UNSIGNED: return b < old ? b : old;
    case MAX_UNSIGNED: return b > old ? b : old;
    case MIN_SIGNED: return (b ^ sign) < (old ^ sign) ? b : old;
    case MAX_SIGNED: return (b ^ sign) > (old ^ sign) ? b : old;
    case ADD_F32:  // In global memory a card flushes subnormal numbers.
      if (is_shared) return f32_bits(canonical(as_f32(old) + as_f32(b)));
      return f32_bits(canonical(flushed(flushed(as_f32(old)) + flushed(as_f32(b)))));
    case ARRIVE: return barrier_after(old, b, c);
    case ADD_F64: return f64_bits(as_f64(old) + as_f64(b));
    case ADD_F16: return add_f16(old, b) | add_f16(old >> 16, b >> 16) << 16;
    default: return add_bf16(old, b) | add_bf16(old >> 16, b >> 16) << 16;
  }
}

INLINE Mask update(Warp *warp, const Instruction *in, const Access *access, const u32 bytes) {
  const u64 all = ~0ull >> (64 - 8 * bytes);
  const bool reverse = warp->launch->options.reverse, is_shared = access->region->space == SHARED;
  Mask changed = 0;
  for (Mask rest = access->lanes; rest;) {
    const int lane = reverse ? LANES - 1 - __builtin_clz(rest) : FIRST_LANE(rest);
    rest &= ~(1u << lane);
    const u64 b = bytes == 8 ? ROW(u64, 1)[lane] : ROW(u32, 1)[lane] & all;
    const u64 c = bytes == 8 ? ROW(u64, 2)[lane] : ROW(u32, 2)[lane] & all;
    char *memory = access->region->data + access->offsets[lane];
    u64 old = 0;
    memcpy(&old, memory, bytes);
    const u64 new = updated(in->mode & 0xff, bytes, is_shared, old, b, c) & all;
    memcpy(memory, &new, bytes);
    changed |= (Mask)(new != old) << lane;
    if (bytes == 8) ROW(u64, 0)[lane] = old;
    else ROW(u32, 0)[lane] = old;
  }
  return changed;
}

// The operands are the old value, two sources and the address.
HANDLER(atom) {
  Launch *launch = warp->launch;
  u64 addresses[LANES];
  addresses_of(warp, in, 3, addresses);
  Access access;
  access.kind = ATOMIC, access.bytes = in->mode >> 8;
  for (access.is_first = true; lanes; access.is_first = false) {
    next_part(warp, in, &lanes, addresses, &access);
    Region *region = access.region;
    if (region->space == LOCAL) fail(warp, in, FIRST_LANE(access.lanes), "atomic on local memory");
    const Mask changed = access.bytes == 4   ? update(warp, in, &access, 4)
                         : access.bytes == 8 ? update(warp, in, &access, 8)
                                             : update(warp, in, &access, 2);
    region->is_written = true;
    warp->has_polled |= changed != access.lanes;
    if (changed) ++*(region->space == SHARED ? &launch->shared_changes : &launch->global_changes);
    if (launch->hooks.atomic && region->is_watched)
      launch->hooks.atomic(warp, in, &access, changed);
  }
}
