// Loads and stores. No byte moves until its address is known to be in a region of the launch.

#include "lanes.h"

INLINE Region *region_of(Warp *warp, u64 address) {
  Launch *launch = warp->launch;
  const Kernel *kernel = launch->kernel;
  Region *region;
  if (address >> 56 == SHARED_WINDOW >> 56) {
    u64 slot = ((address - SHARED_WINDOW) >> SHARED_SLOT_BITS) - 1;
    if (slot >= kernel->shared_count) return NULL;
    region = &warp->block->shared[slot];
  } else if (address >> 56 == LOCAL_WINDOW >> 56) {
    u64 level = (address - LOCAL_WINDOW) >> LOCAL_LEVEL_SHIFT;
    u64 slot = ((address & ((1ull << LOCAL_LEVEL_SHIFT) - 1)) >> LOCAL_SLOT_BITS) - 1;
    if (slot >= kernel->local_count || level >= kernel->recursion_levels) return NULL;
    region = &kernel->locals[level * kernel->local_count + slot];
  } else {
    if ((region = find_region(launch->memory, address))) return region;
    if ((region = find_region(kernel->variables, address))) return region;
    if ((region = find_region(&heap, address))) return region;
    bool is_parameter = address - launch->parameters.start < launch->parameters.size;
    region = is_parameter ? &launch->parameters : &launch->workspace;
  }
  return address - region->start < region->size ? region : NULL;
}

Region *region_at(Warp *warp, u64 address) { return region_of(warp, address); }

INLINE void compute_addresses(Warp *warp, const Instruction *in, u32 row, u64 *restrict addresses) {
  const s64 offset = in->offset;
  if (row < warp->launch->kernel->wide_rows) {
    const u64 window = in->space == SHARED ? SHARED_WINDOW : 0;
    const u32 *bases = ROW_AT(u32, row);
#pragma omp simd
    EVERY_LANE(lane) addresses[lane] = window + (u32)(bases[lane] + (u32)offset);
  } else if (in->space == SHARED) {
    const u64 *bases = ROW_AT(u64, row);
#pragma omp simd
    EVERY_LANE(lane) addresses[lane] = SHARED_WINDOW + (u32)(bases[lane] + offset);
  } else {
    const u64 *bases = ROW_AT(u64, row);
#pragma omp simd
    EVERY_LANE(lane) addresses[lane] = bases[lane] + offset;
  }
}

void addresses_of(Warp *warp, const Instruction *in, int nth, u64 addresses[LANES]) {
  compute_addresses(warp, in, in->operands[nth], addresses);
}

static _Noreturn void refuse(Warp *warp, const Instruction *in, const Access *access, int lane,
                             u64 address, const char *what) {
  Fault *fault = &warp->launch->fault;
  fault->address = address, fault->bytes = access->bytes, fault->kind = access->kind;
  fail(warp, in, lane, what);
}

// A table that is not sorted may have a later region that holds more of the access.
static Region *region_for(Warp *warp, const Instruction *in, const Access *access, int lane,
                          u64 address) {
  Region *region = region_of(warp, address);
  if (!region) refuse(warp, in, access, lane, address, "outside");
  if (address & (access->bytes - 1)) refuse(warp, in, access, lane, address, "misaligned");
  if (region->size - (address - region->start) < access->bytes) {
    const Regions *memory = warp->launch->memory;
    u64 i = memory->is_sorted ? memory->count : 0;
    for (; i < memory->count; i++) {
      region = &memory->items[i];
      if (region->size >= access->bytes && address - region->start <= region->size - access->bytes)
        break;
    }
    if (i == memory->count) refuse(warp, in, access, lane, address, "outside");
  }
  if (access->kind != LOAD && !region->is_writable)
    refuse(warp, in, access, lane, address, "read-only");
  return region;
}

// For the scheduler, which tells waiting from working.
INLINE void note_access(Warp *warp, const Instruction *in, Region *region, AccessKind kind) {
  Launch *launch = warp->launch;
  if (kind == LOAD) {
    if (in->order & STRONG) warp->has_polled = true;
  } else if (kind == STORE) {
    region->is_written = true;
    warp->has_polled = false;
    ++*(region->space == SHARED ? &launch->shared_changes : &launch->global_changes);
  }
}

void next_part(Warp *warp, const Instruction *in, Mask *lanes, const u64 addresses[LANES],
               Access *access) {
  const int first = FIRST_LANE(*lanes);
  Region *region = access->region = region_for(warp, in, access, first, addresses[first]);
  const u64 start = region->start, last = region->size - access->bytes, low = access->bytes - 1;
  u64 flaws[LANES];  // In the top bit.
#pragma omp simd
  EVERY_LANE(lane) {
    u64 offset = access->offsets[lane] = addresses[lane] - start;
    flaws[lane] = offset | (last - offset) | -(addresses[lane] & low);
  }
  access->lanes = *lanes & ~mask_of64(flaws);
  *lanes &= ~access->lanes;
  if (warp->launch->hooks.access && region->is_watched) warp->launch->hooks.access(warp, in, access);
  if (region->space != LOCAL) note_access(warp, in, region, access->kind);
}

INLINE void move(char *memory, char *value, u32 bytes, AccessKind kind) {
  memcpy(kind == LOAD ? value : memory, kind == LOAD ? memory : value, bytes);
}

INLINE bool is_reviewed(const Warp *warp, const Access *access) {
  return access->kind == LOAD && warp->launch->hooks.loaded && access->region->is_watched;
}

void transfer(Warp *warp, const Instruction *in, AccessKind kind, Mask lanes,
              const u64 addresses[LANES], u32 bytes, void *values) {
  Access access;
  access.kind = kind, access.bytes = bytes, access.values = values;
  for (access.is_first = true; lanes; access.is_first = false) {
    next_part(warp, in, &lanes, addresses, &access);
    const u32 piece = access.region->space == LOCAL && bytes > 4 ? 4 : bytes;
    EACH_LANE(lane, access.lanes) {
      for (u32 done = 0; done < bytes; done += piece)
        move(byte_at(warp, access.region, access.offsets[lane] + done, lane),
             (char *)values + lane * bytes + done, piece, kind);
    }
    if (is_reviewed(warp, &access)) warp->launch->hooks.loaded(warp, in, &access);
  }
}

// `ld` and `st`, of `count` elements of `size` bytes. These are constants wherever it is inlined.
typedef struct {
  AccessKind kind;
  int size, count;
  void *rows[4];
} Vector;

// Moves an element between memory and a lane of its row. Narrow ones are padded with zeros.
INLINE void move_element(const Vector vector, int nth, int lane, char *memory) {
  u32 *row = vector.rows[nth];
  if (vector.kind == LOAD) {
    if (vector.size == 8) ((u64 *)row)[lane] = *(u64 *)memory;
    else if (vector.size == 4) row[lane] = *(u32 *)memory;
    else row[lane] = vector.size == 2 ? *(u16 *)memory : *(u8 *)memory;
  } else if (vector.size == 8) *(u64 *)memory = ((u64 *)row)[lane];
  else if (vector.size == 4) *(u32 *)memory = row[lane];
  else if (vector.size == 2) *(u16 *)memory = row[lane];
  else *(u8 *)memory = row[lane];
}

INLINE void move_vector(const Vector vector, int lane, char *memory) {
  move_element(vector, 0, lane, memory);
  if (vector.count > 1) move_element(vector, 1, lane, memory + vector.size);
  if (vector.count > 2) move_element(vector, 2, lane, memory + 2 * vector.size);
  if (vector.count > 2) move_element(vector, 3, lane, memory + 3 * vector.size);
}

// Whether each lane's offset is `stride` after the one before.
INLINE bool is_strided(const u64 *offsets, u64 stride) {
  if (offsets[LANES - 1] - offsets[0] != (LANES - 1) * stride) return false;
  u64 differences = 0;
#pragma omp simd reduction(| : differences)
  EVERY_LANE(lane) differences |= (offsets[lane] - lane_number[lane] * stride) ^ offsets[0];
  return !differences;
}

INLINE void move_all(const Vector vector, char *data, const u64 *offsets) {
  if (is_strided(offsets, vector.size * vector.count)) {
    data += offsets[0];
#pragma omp simd
    EVERY_LANE(lane) move_vector(vector, lane, data + lane * vector.size * vector.count);
  } else if (vector.kind == LOAD && vector.size == 4 && vector.count == 1) {
    // The next instruction reads the row in vectors, which stalls unless it was written so.
#define WORD(lane) *(u32 *)(data + offsets[lane])
    for (int n = 0; n < LANES; n += 8) {
      typedef u32 Eight __attribute__((vector_size(32)));
      const Eight words = {WORD(n),     WORD(n + 1), WORD(n + 2), WORD(n + 3),
                           WORD(n + 4), WORD(n + 5), WORD(n + 6), WORD(n + 7)};
      ((Eight *)vector.rows[0])[n / 8] = words;
    }
  } else {
#pragma GCC unroll 4
    EVERY_LANE(lane) move_vector(vector, lane, data + offsets[lane]);
  }
}

// When the lanes agree on the offset, as they mostly do, a local word is a row like a register.
static void move_local(Warp *warp, const Access *access, int size, u64 skip, void *row) {
  const Region *region = access->region;
  const Mask lanes = access->lanes;
  const u64 offset = access->offsets[FIRST_LANE(lanes)];
  u64 flaws[LANES];
#pragma omp simd
  EVERY_LANE(lane) flaws[lane] = (access->offsets[lane] - offset) | (offset - access->offsets[lane]);
  if (size < 4 || mask_of64(flaws) & lanes) {
    EACH_LANE(lane, lanes) {
      char *value = (char *)row + lane * (size == 8 ? 8 : 4);
      char *memory = byte_at(warp, region, access->offsets[lane] + skip, lane);
      if (size >= 4) move(memory, value, 4, access->kind);
      else if (access->kind == LOAD) *(u32 *)value = size == 2 ? *(u16 *)memory : *(u8 *)memory;
      else move(memory, value, size, STORE);
      if (size == 8) move(memory + 4 * LANES, value + 4, 4, access->kind);
    }
    return;
  }
  u32 *words = (u32 *)byte_at(warp, region, offset + skip, 0);
  if (size == 4) {
    put(access->kind == LOAD ? row : words, access->kind == LOAD ? words : row, 4, lanes);
  } else if (access->kind == LOAD) {
    u64 values[LANES];
#pragma omp simd
    EVERY_LANE(lane) values[lane] = words[lane] | (u64)words[LANES + lane] << 32;
    put(row, values, 8, lanes);
  } else {
    u32 low[LANES], high[LANES];
#pragma omp simd
    EVERY_LANE(lane) low[lane] = ((u64 *)row)[lane], high[lane] = ((u64 *)row)[lane] >> 32;
    put(words, low, 4, lanes);
    put(words + LANES, high, 4, lanes);
  }
}

INLINE void move_part(Warp *warp, const Access *access, const Vector vector) {
  char *data = access->region->data;
  if (access->region->space == LOCAL) {
    for (int nth = 0; nth < vector.count; nth++)
      move_local(warp, access, vector.size, nth * vector.size, vector.rows[nth]);
  } else if (vector.kind == STORE && warp->launch->options.reverse) {
    for (int lane = LANES; lane--;)
      if (access->lanes >> lane & 1) move_vector(vector, lane, data + access->offsets[lane]);
  } else if (access->lanes == ALL_LANES) {
    move_all(vector, data, access->offsets);
  } else {
    EACH_LANE(lane, access->lanes) move_vector(vector, lane, data + access->offsets[lane]);
  }
}

// Most accesses are a whole warp's, to one region that no hook watches. If this is one, and sound,
// it gives the region's bytes and the offsets in them.
static char *locate_plain(Warp *warp, const Instruction *in, u32 row, u64 bytes, AccessKind kind,
                          u64 *restrict offsets) {
  Launch *launch = warp->launch;
  const bool is_wide = row >= launch->kernel->wide_rows;
  if (!is_wide && in->space != SHARED) return NULL;
  const u64 shift = (in->space == SHARED ? SHARED_WINDOW : 0) + in->offset;
  const u64 first = shift + (is_wide ? ROW_AT(u64, row)[0] : ROW_AT(u32, row)[0]);
  Region *region = region_of(warp, first);
  if (!region || region->space == LOCAL || (launch->hooks.access && region->is_watched)) return NULL;
  if (kind == STORE && (!region->is_writable || launch->options.reverse)) return NULL;

  // An offset is in bounds if neither it nor its distance to the last has the top bit set.
  const u64 bias = shift - region->start, last = region->size - bytes;
  u64 bits = region->start & (bytes - 1), distances = last;
#define MEASURE(bases)                                                  \
  _Pragma("omp simd reduction(| : bits, distances)") EVERY_LANE(lane) { \
    const u64 offset = offsets[lane] = bases[lane] + bias;              \
    bits |= offset, distances |= last - offset;                         \
  }
  if (is_wide) {
    const u64 *bases = ROW_AT(u64, row);
    MEASURE(bases)
  } else {
    const u32 *bases = ROW_AT(u32, row);
    MEASURE(bases)
  }
  if ((bits | distances) >> 63 || bits & (bytes - 1)) return NULL;
  note_access(warp, in, region, kind);
  return region->data;
}

INLINE bool move_plain(Warp *warp, const Instruction *in, const Vector vector) {
  const int bytes = vector.size * vector.count;
  u64 offsets[LANES];
  char *data = locate_plain(warp, in, in->operand[vector.count], bytes, vector.kind, offsets);
  if (data) move_all(vector, data, offsets);
  return data;
}

// Between the rows and `Access.values`.
INLINE void repack(Vector vector, AccessKind kind, Mask lanes, char *values) {
  vector.kind = kind;
  EACH_LANE(lane, lanes) move_vector(vector, lane, values + lane * vector.size * vector.count);
}

INLINE void load_or_store(Warp *warp, const Instruction *in, Mask lanes, Vector vector) {
  for (int nth = 0; nth < vector.count; nth++) vector.rows[nth] = ROW(char, nth);
  if (lanes == ALL_LANES && move_plain(warp, in, vector)) return;
  u64 addresses[LANES];
  compute_addresses(warp, in, in->operand[vector.count], addresses);
  Access access;
  access.kind = vector.kind, access.bytes = vector.size * vector.count;
  const bool is_row = vector.count == 1 && vector.size >= 4;
  u64 packed[4 * LANES];
  access.values = is_row ? vector.rows[0] : packed;
  if (!is_row && vector.kind == STORE && warp->launch->hooks.loaded)
    repack(vector, STORE, lanes, access.values);
  for (access.is_first = true; lanes; access.is_first = false) {
    next_part(warp, in, &lanes, addresses, &access);
    move_part(warp, &access, vector);
    if (!is_reviewed(warp, &access)) continue;
    if (!is_row) repack(vector, STORE, access.lanes, access.values);
    warp->launch->hooks.loaded(warp, in, &access);
    if (!is_row) repack(vector, LOAD, access.lanes, access.values);
  }
}

#define VECTOR(size, count)                                                                   \
  HANDLER(ld_##count##x##size) { load_or_store(warp, in, lanes, (Vector){LOAD, size, count}); } \
  HANDLER(st_##count##x##size) { load_or_store(warp, in, lanes, (Vector){STORE, size, count}); }
#define VECTORS(size) VECTOR(size, 1) VECTOR(size, 2) VECTOR(size, 4)
VECTORS(1)
VECTORS(2)
VECTORS(4)
VECTORS(8)

HANDLER(fence) {
  if (warp->launch->hooks.fence) warp->launch->hooks.fence(warp, in, lanes);
}

HANDLER(is_in_space) {
  EACH_LANE(lane, lanes) {
    const u64 address = SCALAR(u64, 1);
    const Region *region = region_at(warp, address);
    const u64 window = address >> 56 << 56;
    const bool is_in_window = window == SHARED_WINDOW || window == LOCAL_WINDOW;
    const u32 space = region ? region->space : is_in_window ? GENERIC : GLOBAL;
    put_predicate(&PREDICATE(0), -(space == in->mode), 1u << lane);
  }
}
