// Decides which threads run next.
//
// In a warp, the lanes with the lowest counter run. The assembler lays code out so that this brings
// diverged lanes together again. A warp runs until all its lanes wait, and a block until it ends.
// Lanes that poll in a loop give way to the rest, and a block that only polls to other blocks.

#include "lanes.h"

enum {
  LAPS_IN_A_TURN = 1 << 16,  // For a loop that waits without polling, as on a plain variable.
  IDLE_ROUNDS = 12,          // Rounds of a block's warps that change nothing, before it gives way.
  ROUNDS_IN_A_TURN = 1 << 12,
  RESIDENT_THREADS = 1 << 16,
};

INLINE void set_pc(Warp *warp, Mask lanes, u32 pc) {
#pragma omp simd
  EVERY_LANE(lane) warp->pc[lane] ^= (warp->pc[lane] ^ pc) & SPREAD32(lanes, lane);
}

INLINE u32 lowest_pc(const Warp *warp, Mask lanes) {
  u32 lowest = ~0u;
#pragma omp simd reduction(min : lowest)
  EVERY_LANE(lane) {
    const u32 pc = warp->pc[lane] | ~SPREAD32(lanes, lane);
    lowest = pc < lowest ? pc : lowest;
  }
  return lowest;
}

INLINE Mask lanes_with(const u32 *row, u32 value) {
  u32 same[LANES];
#pragma omp simd
  EVERY_LANE(lane) same[lane] = -(u32)(row[lane] == value);
  return mask_of32(same);
}

INLINE const Instruction *instruction_of(const Warp *warp, int lane) {
  return &warp->launch->kernel->code[warp->pc[lane]];
}

static bool is_overdue(Launch *launch) {
  return !(++launch->events % 64) && nanoseconds() > launch->deadline;
}

// Meetings within a warp.

// The last two operands are what the lanes offer, and their masks.
static void offer(Warp *warp, const Instruction *in, Mask lanes) {
  const u32 offset = in->operands[in->count - 2];
  const int bytes = lane_bytes(warp->launch->kernel, offset);
  u64 values[LANES];
  if (bytes == 8) memcpy(values, ROW_AT(u64, offset), sizeof values);
  else if (bytes) EVERY_LANE(lane) values[lane] = ROW_AT(u32, offset)[lane];
  else EVERY_LANE(lane) values[lane] = *(Mask *)(warp->registers + offset) >> lane & 1;
  put(warp->offered, values, 8, lanes);
  put(warp->wanted, ROW_AT(u32, in->operands[in->count - 1]), 4, lanes);
}

static Mask awaited(const Warp *warp, const Instruction *in, Mask lanes) {
  if (in->form == ALIGNED) return warp->live;
  Mask wanted = 0;
#pragma omp simd reduction(| : wanted)
  EVERY_LANE(lane) wanted |= warp->wanted[lane] & SPREAD32(lanes, lane);
  return wanted & warp->live;
}

static void meet(Warp *warp, const Instruction *in, Mask members) {
  warp->members = members;
  if (warp->launch->hooks.warp_sync) warp->launch->hooks.warp_sync(warp, in, members);
}

// Lanes meet if they wait with the same mask at the same kind of instruction, wherever it is.
static void release_meetings(Warp *warp) {
  for (Mask rest = warp->at_sync; rest;) {
    const int first = FIRST_LANE(rest);
    const Instruction *in = instruction_of(warp, first);
    Mask group = 0;
    if (in->form == ALIGNED) group = rest & lanes_with(warp->pc, warp->pc[first]);
    else EACH_LANE(lane, rest & lanes_with(warp->wanted, warp->wanted[first]))
      group |= (Mask)(instruction_of(warp, lane)->run == in->run) << lane;
    rest &= ~group;
    if (awaited(warp, in, group) & ~group) continue;
    meet(warp, in, group);
    warp->at_sync &= ~group;
    while (group) {
      const u32 pc = warp->pc[FIRST_LANE(group)];
      const Mask lanes = group & lanes_with(warp->pc, pc);
      in = &warp->launch->kernel->code[pc];
      in->run(warp, in, lanes);
      set_pc(warp, lanes, pc + 1);
      group &= ~lanes;
    }
  }
}

// Barriers. The operands are the result of a reduction, if any, the barrier, the number of threads
// or 0 for all, and the predicate to reduce.

enum { SYNC, ARRIVE, COUNT, ALL, ANY };

static void open_barrier(Launch *launch, Block *block, u32 barrier) {
  if (launch->hooks.barrier) launch->hooks.barrier(launch, block, barrier);
  const u32 ayes = block->barriers[barrier].ayes, noes = block->barriers[barrier].noes;
  memset(&block->barriers[barrier], 0, sizeof *block->barriers);
  for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
    Mask waiting = warp->at_barrier & lanes_with(warp->barrier, barrier);
    warp->at_barrier &= ~waiting;
    while (waiting) {
      const u32 pc = warp->pc[FIRST_LANE(waiting)];
      const Mask lanes = waiting & lanes_with(warp->pc, pc);
      const Instruction *in = &launch->kernel->code[pc];
      if (in->mode == COUNT) EACH_LANE(lane, lanes) ROW(u32, 0)[lane] = ayes;
      else if (in->results) put_predicate(&PREDICATE(0), -(in->mode == ALL ? !noes : !!ayes), lanes);
      set_pc(warp, lanes, pc + 1);
      waiting &= ~lanes;
    }
  }
}

static void arrive(Warp *warp, const Instruction *in, Mask lanes) {
  Launch *launch = warp->launch;
  const int first = FIRST_LANE(lanes);
  const u32 number = ROW(u32, in->results)[first], expected = ROW(u32, in->results + 1)[first];
  if (number >= BARRIERS) fail(warp, in, first, "bad barrier");
  if (launch->hooks.arrive) launch->hooks.arrive(warp, in, lanes, number);
  struct Barrier *barrier = &warp->block->barriers[number];
  barrier->expected = expected;
  barrier->arrived += __builtin_popcount(lanes);
  barrier->ayes += __builtin_popcount(lanes & PREDICATE(in->results + 2));
  barrier->noes += __builtin_popcount(lanes & ~PREDICATE(in->results + 2));
  if (in->mode != ARRIVE) {
    set_pc(warp, lanes, in - launch->kernel->code);
    warp->at_barrier |= lanes;
    EVERY_LANE(lane) warp->barrier[lane] ^= (warp->barrier[lane] ^ number) & SPREAD32(lanes, lane);
  }
  if (!expected) return;
  // A number of threads counts whole warps.
  if (first == FIRST_LANE(warp->live)) barrier->arrived += __builtin_popcount(~warp->live);
  if (barrier->arrived >= expected) open_barrier(launch, warp->block, number);
}

// Those for all threads open between rounds, so that the warps keep their order.
static void open_full_barriers(Launch *launch, Block *block) {
  for (u32 number = 0; number < BARRIERS; number++) {
    const struct Barrier *barrier = &block->barriers[number];
    if (barrier->arrived && !barrier->expected && barrier->arrived >= block->live_threads)
      open_barrier(launch, block, number);
  }
}

// Warps.

static void call(Warp *warp, const Instruction *in, Mask lanes) {
  const Kernel *kernel = warp->launch->kernel;
  const u32 pc = in - kernel->code, depth = warp->depth[FIRST_LANE(lanes)];
  if (lanes == ALL_LANES && depth < kernel->call_depth && !~lanes_with(warp->depth, depth)) {
    EVERY_LANE(lane) warp->depth[lane] = depth + 1;
    fill_words(warp->calls[depth], sizeof *warp->calls, pc);
  } else EACH_LANE(lane, lanes) {
    if (warp->depth[lane] == kernel->call_depth) fail(warp, in, lane, "stack");
    warp->calls[warp->depth[lane]++][lane] = pc;
  }
  set_pc(warp, lanes, in->offset);
}

static void return_to_callers(Warp *warp, Mask lanes) {
  const u32 depth = warp->depth[FIRST_LANE(lanes)];
  if (lanes == ALL_LANES && !~lanes_with(warp->depth, depth)) {
    const u32 *restrict calls = warp->calls[depth - 1];
#pragma omp simd
    EVERY_LANE(lane) warp->depth[lane] = depth - 1, warp->pc[lane] = calls[lane] + 1;
  } else EACH_LANE(lane, lanes) warp->pc[lane] = warp->calls[--warp->depth[lane]][lane] + 1;
}

static void exit_lanes(Warp *warp, const Instruction *in, Mask lanes) {
  if (warp->launch->hooks.exit) warp->launch->hooks.exit(warp, in, lanes);
  warp->live &= ~lanes;
  warp->block->live_threads -= __builtin_popcount(lanes);
  release_meetings(warp);
}

// `for (;;) {}` is no deadlock: it waits for nothing but Ctrl-C.
static bool is_empty_loop(const Instruction *first, const Instruction *last) {
  while (first < last && (first->form == BRANCH || first->spare)) first++;
  return first == last;
}

// Runs lanes from `in` until they part, wait or reach `end`, where others stand.
// False if the deadline has passed.
INLINE bool run_lanes(Warp *warp, const Instruction *in, const Instruction *end, const Mask active,
                      const bool is_stepped) {
  Launch *launch = warp->launch;
  const Instruction *code = launch->kernel->code;
  const char *registers = warp->registers;
  while (in < end) {
    const Mask lanes = active & (*(Mask *)(registers + in->guard) ^ (Mask)(s32)in->negation);
    if (is_stepped) launch->hooks.step(warp, in, active, lanes);
    if (__builtin_expect(in->form == PLAIN, 1)) {
      if (lanes) in->run(warp, in, lanes | (Mask)(s32)in->spare);
      in++;
      continue;
    }
    if (in->form == BRANCH && launch->hooks.branch) launch->hooks.branch(warp, in, active, lanes);
    if (!lanes) {
      in++;
      continue;
    }

    const u32 pc = in - code;
    if (in->form == BRANCH) {
      const bool is_lap = (u32)in->offset <= pc;
      const bool yields = is_lap && (warp->has_polled || ++launch->laps >= LAPS_IN_A_TURN);
      const bool is_late = is_lap && is_overdue(launch);
      if (yields && is_empty_loop(code + in->offset, in)) launch->is_stuck = false;
      if (lanes == active && !yields && !is_late) {
        in = code + in->offset;
        continue;
      }
      if (yields) warp->yielded |= lanes, warp->has_polled = false, launch->laps = 0;
      set_pc(warp, active, pc + 1);
      set_pc(warp, lanes, in->offset);
      return !is_late;
    }

    if (in->form == WARP_SYNC) offer(warp, in, lanes);
    if (in->form >= WARP_SYNC && !(awaited(warp, in, lanes) & ~lanes)) {
      meet(warp, in, lanes);
      in->run(warp, in, lanes);
      in++;
      continue;
    }
    set_pc(warp, active, pc + 1);
    switch (in->form) {
      case CALL: call(warp, in, lanes); return !is_overdue(launch);
      case RETURN: return_to_callers(warp, lanes); return true;
      case EXIT: exit_lanes(warp, in, lanes); return true;
      case BARRIER: arrive(warp, in, lanes); return true;
      default:
        set_pc(warp, lanes, pc);
        warp->at_sync |= lanes;
        release_meetings(warp);
        return true;
    }
  }
  set_pc(warp, active, in - code);
  return true;
}

INLINE Mask runnable(const Warp *warp) {
  return warp->live & ~(warp->at_barrier | warp->at_sync | warp->yielded);
}

static bool run_warp(Warp *warp) {
  const Kernel *kernel = warp->launch->kernel;
  const Options *options = &warp->launch->options;
  if (!warp->has_started) start_warp(warp);
  for (Mask ready; (ready = runnable(warp));) {
    if (options->is_serial)
      ready = 1u << (options->reverse ? LANES - 1 - __builtin_clz(ready) : FIRST_LANE(ready));
    const u32 pc = lowest_pc(warp, ready);
    const Mask active = ready & lanes_with(warp->pc, pc);
    const Instruction *in = kernel->code + pc;
    const Instruction *end =
        kernel->code + (active == ready ? kernel->length : lowest_pc(warp, ready & ~active));
    if (!(warp->launch->hooks.step ? run_lanes(warp, in, end, active, true)
                                   : run_lanes(warp, in, end, active, false)))
      return false;
  }
  if (!warp->live) end_warp(warp);
  return true;
}

// Blocks.

// It names a lane that polls or waits for its warp, if there is one: the others wait for that.
static _Noreturn void fail_in_deadlock(Block *block) {
  for (int is_last_resort = 0;; is_last_resort = 1)
    for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
      const Mask lanes = is_last_resort ? warp->live : warp->live & ~warp->at_barrier;
      if (lanes) fail(warp, instruction_of(warp, FIRST_LANE(lanes)), FIRST_LANE(lanes), "deadlock");
    }
}

typedef enum { ENDED, GAVE_WAY, OVERDUE } Outcome;

static Outcome run_block(Launch *launch, Block *block) {
  const u32 count = block->warp_count;
  while (true) {
    for (; launch->turn < count; launch->turn++, launch->laps = 0) {
      Warp *warp = &block->warps[launch->options.reverse ? count - 1 - launch->turn : launch->turn];
      if (runnable(warp) && (is_overdue(launch) || !run_warp(warp))) return OVERDUE;
    }
    launch->turn = 0;
    if (!block->live_threads) return ENDED;

    open_full_barriers(launch, block);
    Mask yielded = 0, ready = 0;
    for (Warp *warp = block->warps; warp < block->warps + count; warp++) {
      yielded |= warp->yielded;
      warp->yielded = 0;
      ready |= runnable(warp);
    }
    if (!ready) fail_in_deadlock(block);
    const u64 changes = launch->global_changes + launch->shared_changes;
    launch->idle_rounds = changes == launch->round_changes ? launch->idle_rounds + !!yielded : 0;
    launch->round_changes = changes;
    if (launch->idle_rounds == IDLE_ROUNDS || ++launch->rounds == ROUNDS_IN_A_TURN) return GAVE_WAY;
  }
}

static u64 hashed(u64 hash, const void *start, u64 bytes) {
  for (u64 nth = 0; nth < bytes / 4; nth++) {
    hash = (hash ^ ((const u32 *)start)[nth]) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash;
}

// Whether the block is just as it was when this was last asked.
static bool repeats(const Launch *launch, Block *block) {
  const Kernel *kernel = launch->kernel;
  u64 hash = hashed(1, block->shared_memory, kernel->shared_bytes + launch->dynamic_shared_bytes + 3);
  for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
    if (!warp->registers) continue;
    hash = hashed(hash + warp->live, warp->pc, sizeof warp->pc);
    hash = hashed(hash + warp->at_barrier, warp->registers, kernel->register_bytes);
    hash = hashed(hash + warp->at_sync, warp->local, (u64)kernel->local_bytes * LANES);
  }
  const bool is_same = hash == block->state_hash;
  block->state_hash = hash;
  return is_same;
}

static bool can_start_block(const Launch *launch) {
  const u64 threads = launch->block[0] * launch->block[1] * launch->block[2];
  const bool has_room = launch->options.is_cooperative ||
                        launch->resident_blocks * (threads < 64 ? 64 : threads) < RESIDENT_THREADS;
  return has_room &&
         launch->started_blocks < (u64)launch->grid[0] * launch->grid[1] * launch->grid[2];
}

// In each cycle every block that is alive has a turn, and then one more starts.
bool run_grid(Launch *launch) {
  while (true) {
    if (!launch->current) {
      if (can_start_block(launch) && !launch->has_grown) {
        launch->has_grown = true, launch->is_stuck = false;
        launch->current = start_block(launch);
      } else {
        if (!launch->blocks && !can_start_block(launch)) return true;
        if (launch->is_stuck && launch->global_changes == launch->cycle_changes)
          fail_in_deadlock(launch->blocks);
        launch->cycle_changes = launch->global_changes;
        launch->has_grown = false, launch->is_stuck = true;
        launch->current = launch->blocks;
        continue;
      }
    }
    Block *block = launch->current;
    const Outcome outcome = run_block(launch, block);
    if (outcome == OVERDUE) return false;
    launch->rounds = launch->idle_rounds = 0;
    launch->current = block->next;
    if (outcome == ENDED || can_start_block(launch) || !repeats(launch, block))
      launch->is_stuck = false;
    if (outcome == ENDED) end_block(launch, block);
  }
}
