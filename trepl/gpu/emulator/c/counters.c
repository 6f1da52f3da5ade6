// Hooks that count what each instruction would ask of a card. counters.py mirrors the records.

#include "interpreter.h"

enum { SECTOR_BYTES = 32, BANKS = 32, WORD_BYTES = 4 };

typedef struct {
  u64 requests, sectors, accesses, bytes, distinct_bytes;
} Traffic;

typedef struct {
  u64 instructions, active_threads, threads;  // `threads` are the active ones that pass the guard.
  u64 branches, divergent_branches;
  u64 shared_requests, bank_conflicts, local_requests;
  Traffic global[3];  // By AccessKind.
} Counts;

// A warp's access, which is put together from its parts in each region.
typedef struct {
  Counts *counts;
  AccessKind kind;
  u32 bytes;
  Mask lanes[PARAMETER + 1];  // By Space.
  u64 addresses[LANES];
} Request;

typedef struct {
  Request pending;
  Counts counts[];  // By instruction.
} State;

EXPORT const size_t counter_state_bytes = sizeof(State);

static Counts *counts_of(const Warp *warp, const Instruction *in) {
  State *state = warp->launch->options.state;
  return &state->counts[in - warp->launch->kernel->code];
}

// Global memory moves in aligned sectors: a request takes each one that any of its lanes touches.
static void count_sectors(const Request *request) {
  u64 sectors[LANES];
  u32 used[LANES];  // A bit for each byte.
  int count = 0;
  Traffic *traffic = &request->counts->global[request->kind];
  EACH_LANE(lane, request->lanes[GLOBAL]) {
    u64 address = request->addresses[lane];
    int i = count - 1;
    while (i >= 0 && sectors[i] != address / SECTOR_BYTES) i--;
    if (i < 0) i = count++, sectors[i] = address / SECTOR_BYTES, used[i] = 0;
    used[i] |= ((1ull << request->bytes) - 1) << address % SECTOR_BYTES;
    traffic->accesses++;
    traffic->bytes += request->bytes;
  }
  traffic->requests++;
  traffic->sectors += count;
  for (int i = 0; i < count; i++) traffic->distinct_bytes += __builtin_popcount(used[i]);
}

// A bank serves one word in a pass, to any number of lanes; but atomics take their turns. A wide
// access is aligned, so two of them meet in their first words' bank or in none.
static int conflicts_among(const Request *request, Mask lanes) {
  u64 words[BANKS][LANES];
  int counts[BANKS] = {0}, passes = 1;
  EACH_LANE(lane, lanes) {
    u64 word = request->addresses[lane] / WORD_BYTES;
    int bank = word % BANKS, i = request->kind == ATOMIC ? counts[bank] : 0;
    while (i < counts[bank] && words[bank][i] != word) i++;
    if (i == counts[bank]) words[bank][counts[bank]++] = word;
    if (counts[bank] > passes) passes = counts[bank];
  }
  return passes - 1;
}

// Whether every lane has the same address as the lane at this distance, if that takes part.
static bool is_paired(const Request *request, int distance) {
  Mask lanes = request->lanes[SHARED];
  EACH_LANE(lane, lanes) {
    int partner = lane ^ distance;
    if (lanes >> partner & 1 && request->addresses[lane] != request->addresses[partner])
      return false;
  }
  return true;
}

// A pass moves 128 bytes, so 8-byte accesses go by half-warps and 16-byte ones by quarters. Only
// lanes that go together can conflict. Twice as many go together if they load in pairs.
static void count_conflicts(const Request *request) {
  int together = BANKS * WORD_BYTES / request->bytes;
  if (together < LANES && request->kind == LOAD && (is_paired(request, 1) || is_paired(request, 2)))
    together *= 2;
  Mask group = together < LANES ? (1u << together) - 1 : ALL_LANES;
  for (int first = 0; first < LANES; first += together)
    request->counts->bank_conflicts +=
        conflicts_among(request, request->lanes[SHARED] & group << first);
  request->counts->shared_requests++;
}

static void count_request(Request *request) {
  if (request->lanes[GLOBAL]) count_sectors(request);
  if (request->lanes[SHARED]) count_conflicts(request);
  if (request->lanes[LOCAL]) request->counts->local_requests++;
  memset(request->lanes, 0, sizeof request->lanes);
}

static void on_access(Warp *warp, const Instruction *in, const Access *access) {
  Request *request = &((State *)warp->launch->options.state)->pending;
  if (access->is_first) count_request(request);
  const Region *region = access->region;
  const bool is_shared = region->space == SHARED;
  const u64 start = is_shared ? (u64)(region->data - warp->block->shared_memory) : region->start;
  request->counts = counts_of(warp, in);
  request->kind = access->kind;
  request->bytes = access->bytes;
  request->lanes[region->space] |= access->lanes;
  EACH_LANE(lane, access->lanes) request->addresses[lane] = start + access->offsets[lane];
}

static void on_step(Warp *warp, const Instruction *in, Mask active, Mask lanes) {
  Counts *counts = counts_of(warp, in);
  counts->instructions++;
  counts->active_threads += __builtin_popcount(active);
  counts->threads += __builtin_popcount(lanes);
}

static void on_branch(Warp *warp, const Instruction *in, Mask active, Mask taken) {
  Counts *counts = counts_of(warp, in);
  counts->branches++;
  counts->divergent_branches += taken && taken != active;
}

static void on_end_block(Launch *launch, Block *block) {
  count_request(&((State *)launch->options.state)->pending);
}

EXPORT const Hooks counter_hooks = {
    .step = on_step, .access = on_access, .branch = on_branch, .end_block = on_end_block};
