// The PTX interpreter's structures, and what its files offer each other.
// library.py mirrors those that Python fills in or reads.

#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define INLINE static inline __attribute__((always_inline))
#else  // It would take five times as long to build.
#define INLINE static inline
#endif

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
typedef float f32;
typedef double f64;

typedef struct Instruction Instruction;
typedef struct Warp Warp;
typedef struct Block Block;
typedef struct Launch Launch;

// Lanes.

typedef u32 Mask;  // A bit for each lane of a warp.
enum { LANES = 32, MAX_WARPS = 32, BARRIERS = 16 };
#define ALL_LANES 0xffffffffu

#define FIRST_LANE(mask) __builtin_ctz(mask)
#define EVERY_LANE(lane) for (int lane = 0; lane < LANES; lane++)
#define EACH_LANE(lane, mask) \
  for (Mask rest_ = (mask), lane; rest_ && (lane = FIRST_LANE(rest_), true); rest_ &= rest_ - 1)

// Memory.

typedef enum { GENERIC, GLOBAL, SHARED, LOCAL, CONSTANT, PARAMETER } Space;
typedef enum { LOAD, STORE, ATOMIC } AccessKind;

// An address's top byte tells its window. Within one, each variable starts a slot of its own, and
// the rest of the slot is a gap. Global addresses are the host's, unless a Region says otherwise.
#define LOCAL_WINDOW (0x71ull << 56)
#define SHARED_WINDOW (0x72ull << 56)
enum { SHARED_SLOT_BITS = 22, LOCAL_SLOT_BITS = 28, LOCAL_LEVEL_SHIFT = 46 };

// A range of addresses that a kernel may touch.
typedef struct {
  u64 start, size;  // `start` is a generic address.
  char *data;       // The host's bytes. For a local variable, its offset in a thread's memory.
  void *shadow;     // For the hooks.
  u32 id;           // For whoever made the region. Of a shared or local variable, its index.
  u8 space;
  bool is_writable;
  bool is_watched;  // Whether the `access` hook hears of it.
  bool is_written;  // Set by a store or an atomic.
} Region;

typedef struct {
  Region *items;
  u64 count, capacity;
  bool is_sorted;  // If not, they may overlap, and the first that holds an address has it.
} Regions;

// The part of an instruction's access that falls in one region. It is in bounds and aligned.
typedef struct {
  AccessKind kind;
  Mask lanes;
  u32 bytes;      // For each lane: 16 for a float4.
  bool is_first;  // Of the instruction's parts. There is one unless lanes are in several regions.
  Region *region;
  u64 offsets[LANES];  // From the region's start.
  void *values;        // Lane after lane. Only of a load or a store, and with a `loaded` hook.
} Access;

// Code.

typedef void Handler(Warp *warp, const Instruction *in, Mask lanes);

// Python finds a handler by its name. `lanes` are those that run it, and never none.
#define HANDLER(name) EXPORT void op_##name(Warp *warp, const Instruction *in, Mask lanes)

typedef enum {
  PLAIN,
  BRANCH,  // This and those below are the scheduler's business.
  CALL,
  RETURN,
  EXIT,
  BARRIER,
  WARP_SYNC,  // Runs once the live lanes of its mask have come. See `members` and `offered`.
  ALIGNED,    // Runs once all the warp's live lanes have come to this very instruction.
} Form;

// What an access or a fence promises, in `Instruction.order`.
enum {
  STRONG = 1,  // Volatile, relaxed or atomic.
  ACQUIRE = 2,
  RELEASE = 4,
  BLOCK_SCOPE = 8,  // Only to the threads of its block.
};

struct Instruction {
  Handler *run;
  u32 operand[6];       // Offsets in the register file: the results, then the sources.
  const u32 *operands;  // All of them, for an instruction that has more.
  s32 offset;           // Added to an address. Of a branch or a call, the target's index.
  u32 guard;            // The predicate's offset.
  u32 mode;             // Whatever the handler and its rule in instructions/ agree on.
  u32 line;             // In the main source file, or 0.
  u8 form, space, order;
  s8 negation;  // -1 if the guard is negated.
  s8 spare;     // -1 if the result may be written in every lane, as no other lane needs the row.
  u8 count;     // Of operands.
  u8 results;   // How many of them are written.
  u8 unused;
};

// A register that is set before a warp starts.
typedef struct {
  u64 value;
  u32 offset;
  u16 source;  // A PresetSource of launch.c.
  u16 bytes;
} Preset;

typedef struct {
  const Instruction *code;
  const Preset *presets;
  const Region *shared;  // `data` is an offset. The last is the dynamic memory.
  Region *locals;  // For each level of recursion, `local_count` of them.
  Regions *variables;  // The module's.
  u32 length, entry;
  u32 preset_count, shared_count, local_count;
  u32 rows, wide_rows, register_bytes;  // Predicates come first, then rows, then the 64-bit rows.
  u32 shared_bytes, parameter_bytes;
  u32 local_bytes;  // For each level of recursion.
  u32 call_depth, recursion_levels;
} Kernel;

// A run.

struct Warp {
  // A register is a row of 32 lanes, of 8 bytes each if it has 64 bits and else of 4, in which the
  // bits above a narrower type's mean nothing. A predicate is one Mask.
  char *registers;
  Launch *launch;
  Block *block;
  u32 number;  // In its block. A thread's number is 32 times this, plus its lane.
  Mask live;   // The lanes that exist and have not exited.
  Mask at_barrier, at_sync, yielded;
  bool has_polled;
  u32 pc[LANES];  // Of each lane that is not running.

  Mask members;        // During a WARP_SYNC: the lanes that have met, at any instruction.
  Mask wanted[LANES];  // The mask that each of them named.
  u64 offered[LANES];  // The value that each of them brought.

  u32 barrier[LANES];  // The one that each lane waits at.
  u32 depth[LANES];
  u32 (*calls)[LANES];  // The index of each call that a lane is in, the outermost first.
  u32 (*local)[LANES];  // Word by word, as on a card.
  void *shadow;         // For the hooks.
  bool has_started;
  struct Copy *copies;  // Those of `cp.async` that have not landed, the oldest first.
};

struct Block {
  u64 number;  // x + grid.x * (y + grid.y * z).
  u32 index[3];
  u32 warp_count, live_threads;
  Region *shared;  // As the kernel's, with this block's `data`.
  char *shared_memory;
  void *shadow;  // For the hooks.
  struct Barrier {
    u32 arrived, expected, ayes, noes;
  } barriers[BARRIERS];
  u64 state_hash;
  Block *next;
  Warp warps[MAX_WARPS];
};

// Any may be null. A hook may call `fail`. `end_block` is not called after a fault.
typedef struct {
  void (*begin_block)(Launch *, Block *);  // Several are alive at once if one waits for another.
  void (*end_block)(Launch *, Block *);
  void (*step)(Warp *, const Instruction *, Mask active, Mask lanes);  // `lanes` pass the guard.
  void (*access)(Warp *, const Instruction *, const Access *);         // Before the bytes move.
  void (*loaded)(Warp *, const Instruction *, const Access *);         // It may change the values.
  void (*atomic)(Warp *, const Instruction *, const Access *, Mask changed);  // After it.
  void (*fence)(Warp *, const Instruction *, Mask lanes);
  void (*arrive)(Warp *, const Instruction *, Mask lanes, u32 barrier);
  void (*barrier)(Launch *, Block *, u32 barrier);  // It opens: the lanes still stand at it.
  void (*warp_sync)(Warp *, const Instruction *, Mask members);
  void (*absent)(Warp *, const Instruction *, int lane, int source);  // A shuffle from no member.
  void (*branch)(Warp *, const Instruction *, Mask active, Mask taken);
  void (*exit)(Warp *, const Instruction *, Mask lanes);
} Hooks;

typedef struct {
  const char *what;  // "outside", "misaligned", "read-only", "deadlock", "assert", "trap"...
  u64 address;       // Generic.
  u32 bytes, kind;   // Of the access.
  u32 pc, line;
  u32 block[3], thread[3];
  u32 call_count, calls[64];  // Those that the thread is in, the innermost first.
  char text[1024];  // Of an assertion.
} Fault;

typedef struct {
  const Hooks *hooks;
  void *state;  // For the hooks: `launch->options.state`.
  Regions *memory;
  u32 fill;             // The word that unset shared and local memory and absent lanes give.
  bool reverse;         // Blocks, warps and the lanes of a store go from the last to the first.
  bool arguments_only;  // Of `memory`, only what a parameter points into may be touched.
  bool is_cooperative;
  bool traps_division;  // An integer division by zero is a fault, where a card gives all ones.
  bool is_serial;       // Each lane runs alone until it must wait.
} Options;

struct Launch {
  Fault fault;
  char *printed;
  u64 printed_bytes;
  bool is_cut_short;

  Options options;
  Hooks hooks;
  const Kernel *kernel;
  u32 grid[3], block[3], dynamic_shared_bytes;
  Regions *memory;
  Region parameters;
  u64 global_changes, shared_changes;  // They grow whenever that memory may have changed.
  Regions arguments;  // The part of `options.memory` that `arguments_only` leaves.
  Region workspace;   // For a cooperative launch's barrier.

  Block *blocks, *current, *spare_block;  // Those that are alive, and the one whose turn it is.
  u64 started_blocks, resident_blocks;
  u32 turn, events;  // The warp whose turn it is; a count that says when to look at the clock.
  u32 laps, idle_rounds, rounds;
  u64 round_changes, cycle_changes, deadline;
  bool has_grown, is_stuck;
  char *spare_registers;  // A list, linked through their first words.
  jmp_buf exit;
};

// Operands.

#define ROW_AT(type, offset) ((type *)__builtin_assume_aligned(warp->registers + (offset), 32))
#define ROW(type, nth) ROW_AT(type, in->operand[nth])
#define DATA (in->operands - in->mode)  // Of an instruction whose rule gave it some.
#define PREDICATE(nth) (*(Mask *)(warp->registers + in->operand[nth]))

// The bytes in each lane of the register at an offset, or 0 for a predicate.
INLINE int lane_bytes(const Kernel *kernel, u32 offset) {
  return offset >= kernel->wide_rows ? 8 : offset >= kernel->rows ? 4 : 0;
}

void blend32(u32 *row, const u32 *values, Mask lanes);
void blend64(u64 *row, const u64 *values, Mask lanes);

// Writes those lanes of a row, whose lanes have so many bytes.
INLINE void put(void *row, const void *values, int bytes, Mask lanes) {
  if (__builtin_expect(lanes == ALL_LANES, 1)) memcpy(row, values, LANES * bytes);
  else if (bytes == 4) blend32(row, values, lanes);
  else blend64(row, values, lanes);
}

INLINE void put_predicate(Mask *predicate, Mask values, Mask lanes) {
  *predicate = (*predicate & ~lanes) | (values & lanes);
}

// launch.c

u64 nanoseconds(void);
EXPORT void fill_words(void *start, u64 bytes, u32 word);
Block *start_block(Launch *launch);
void end_block(Launch *launch, Block *block);
void start_warp(Warp *warp);
void end_warp(Warp *warp);

// Ends the launch. Set `launch->fault.address` and the like first.
_Noreturn void fail(Warp *warp, const Instruction *in, int lane, const char *what);
// The instruction's line in the main source file, or else that of the innermost call from there.
u32 source_line(const Warp *warp, const Instruction *in, int lane);
void thread_index(const Warp *warp, int lane, u32 index[3]);

// scheduler.c

// False if the launch's deadline came first.
bool run_grid(Launch *launch);

// regions.c

Region *find_region(const Regions *regions, u64 address);
EXPORT bool regions_add(Regions *regions, const Region *region);
EXPORT void regions_remove(Regions *regions, u64 start);
EXPORT u64 regions_allocate(Regions *regions, u64 size, u32 fill);
EXPORT void regions_free(Regions *regions, u64 start);
extern Regions heap;  // What kernels have from `malloc`.

// asynchronous.c

void drop_copies(Warp *warp);
// An `mbarrier` after so many arrivals, and so many threads that will not come again.
u64 barrier_after(u64 barrier, u32 arrivals, u32 departures);

// memory.c

// The generic addresses that operand `nth` and the instruction's offset and space give.
void addresses_of(Warp *warp, const Instruction *in, int nth, u64 addresses[LANES]);
// Checks each lane's access, tells the hooks, and moves `bytes` to or from `values + lane * bytes`.
// `bytes` is a power of two, of which the address must be a multiple.
void transfer(Warp *warp, const Instruction *in, AccessKind kind, Mask lanes,
              const u64 addresses[LANES], u32 bytes, void *values);
// Takes from `*lanes` those that share a region with the first, checks them and tells the hooks.
// Set the access's `kind`, `bytes` and `is_first` before.
void next_part(Warp *warp, const Instruction *in, Mask *lanes, const u64 addresses[LANES],
               Access *access);
// The host's address of a byte. A local variable is contiguous only within each word.
INLINE char *byte_at(const Warp *warp, const Region *region, u64 offset, int lane) {
  if (region->space != LOCAL) return region->data + offset;
  offset += (u64)region->data;
  return (char *)&warp->local[offset / 4][lane] + offset % 4;
}
// The region that holds an address, or null.
Region *region_at(Warp *warp, u64 address);
