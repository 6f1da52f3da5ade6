// The race detector: finds accesses to one address, by two threads, with no ordering between them.
//
// Correct kernels have benign races, so these are not reported:
// - a store that changes nothing, as when every thread sets the same flag;
// - a load concurrent with a swap, since the loop round an atomicCAS starts with one.
// Nor, in global memory, are these:
// - a load concurrent with any atomic, as in test-and-test-and-set;
// - a load of flags, such as `visited`: an array that is read first, and given just one value;
// - a volatile access, and all that came before a fence: blocks signal to each other with them.

#include <algorithm>
#include <vector>

#define HOT __attribute__((always_inline))
#define COLD __attribute__((noinline))

namespace emulator {

struct ShadowAccess {
  Word time;
  Address code;
  unsigned block;
  unsigned short thread;
  AccessKind kind;
  bool is_visible;  // Of a store: whether a load could tell that it had been made.
};

// The last accesses to a few bytes. Two loads suffice: one is not by the thread that stores next.
struct ShadowCell {
  ShadowAccess store, atomic, load, other_load;
};

constexpr Size word_size = 4;

// Global memory is too large for a cell to each word, so this is a direct-mapped cache.
constexpr Size global_cell_count = 1 << 17;
static struct {
  Address address;
  ShadowCell cell;
} global_cells[global_cell_count];

static Word fence_time;  // Or the launch's start.

// What separates the current thread from an earlier access, if nothing orders the two.
enum class Gap { ordered, lanes, warps, blocks };

// The usual size is a case of its own, since the compiler inlines a memcmp of constant size.
static bool differ(const char* before, Address now, Size size) {
  if (size == word_size) return memcmp(before, (void*)now, word_size);
  return memcmp(before, (void*)now, size);
}

// The shadow memory of one area. Time only grows, so earlier launches' cells need no clearing.
class Shadow {
 public:
  void begin(const Area& area, Size number) {
    this->area = &area, is_shared = area.is_shared();
    stagger = number * (global_cell_count * 5 / 13);
    step = word_size, has_flag = false, is_flags = !is_shared;
    if (is_shared && cells.size() < area.size) cells.resize(area.size);
  }

  // Loads of flags, and of what has only been read, are skipped, which spares most of the work.
  bool checks_loads() const { return !is_flags; }

  void load(const Access& access) {
    each_cell(access, [&](ShadowCell& cell, ShadowAccess now, const Access&) {
      if (cell.store.is_visible) check(cell.store, access);
      if (is_shared && cell.atomic.kind == AccessKind::atomic) check(cell.atomic, access);
      if (gap(cell.load) > gap(cell.other_load)) cell.other_load = cell.load;
      cell.load = now;
    });
  }

  void atomic(const Access& access) {
    each_cell(access, [&](ShadowCell& cell, ShadowAccess now, const Access&) {
      check(cell.store, access);
      if (is_shared && access.kind == AccessKind::atomic) {
        check_loads(cell, access);
        // The poison is -1, so an uninitialised counter would be only off by one.
        if (std::max(cell.store.time, cell.atomic.time) < run.block_time) fault_at("unset", access);
      }
      cell.atomic = now;
    });
  }

  // The store has been made. `before` is what it overwrote.
  void store(const Access& access, const char* before) {
    auto changes = [&](const Access& part) {
      return differ(before + (part.address - access.address), part.address, part.size);
    };
    if (is_flags && changes(access)) note_flag_value(access);
    each_cell(access, [&](ShadowCell& cell, ShadowAccess now, const Access& piece) {
      now.is_visible = changes(piece);
      if (now.is_visible) {
        check(cell.store, access), check(cell.atomic, access);
        check_loads(cell, access);
      }
      now.is_visible |= cell.store.is_visible && is_recent(cell.store);
      now.is_visible |= is_shared && cell.store.time < run.block_time;  // The block's first store.
      cell.store = now;
    });
  }

 private:
  const Area* area;
  bool is_shared;
  std::vector<ShadowCell> cells;  // Of shared memory: one per word, or per byte once split.
  Size step;
  Size stagger;  // An offset into the global cells, or all arrays would collide there.
  bool is_flags, has_flag;  // Whether it may still be an array of flags, and has a value.
  Word flag;

  void note_flag_value(const Access& store) {
    Word value = 0;
    memcpy(&value, (void*)store.address, std::min(store.size, sizeof value));
    is_flags = has_flag ? value == flag : area->loads > 0;
    has_flag = true, flag = value;
  }

  template <class Visit> HOT void each_cell(const Access& access, Visit visit) {
    if (is_shared && (access.address | access.size) & (step - 1)) split_words();
    const int bits = __builtin_ctzl(access.address | access.size | step);
    const ShadowAccess now = {run.time, access.code, unsigned(run.block),
                              (unsigned short)run.current, access.kind};
    Access piece = {access.address, Size(1) << bits, access.kind, access.code};
    for (Address& at = piece.address; at < access.address + access.size; at += piece.size)
      visit(is_shared ? cells[(at - area->start) >> bits] : global_cell(at, bits), now, piece);
  }

  COLD void split_words() {
    for (Size byte = area->size; byte--;) cells[byte] = cells[byte / step];
    step = 1;
  }

  ShadowCell& global_cell(Address address, int bits) const {
    auto& slot = global_cells[((address >> bits) + stagger) % global_cell_count];
    if (slot.address != address) slot = {address, {}};
    return slot.cell;
  }

  // Whether no barrier or fence has come since. A barrier does nothing for another block.
  bool is_recent(const ShadowAccess& earlier) const {
    if (!is_shared && earlier.time < fence_time) return false;
    return earlier.time >= run.barrier_time || (!is_shared && earlier.time < run.block_time);
  }

  HOT Gap gap(const ShadowAccess& earlier) const {
    if (!is_recent(earlier)) return Gap::ordered;
    if (earlier.time < run.block_time) return Gap::blocks;
    if (earlier.thread / warp_size != run.current / warp_size) return Gap::warps;
    const bool have_synced = earlier.time < run.threads[earlier.thread].exchange_time &&
                          earlier.time < run.threads[run.current].exchange_time;
    return earlier.thread == run.current || have_synced ? Gap::ordered : Gap::lanes;
  }

  HOT void check(const ShadowAccess& earlier, const Access& access) const {
    if (gap(earlier) != Gap::ordered) report_race(earlier, access);
  }

  void check_loads(const ShadowCell& cell, const Access& access) const {
    check(cell.load, access), check(cell.other_load, access);
  }

  COLD static void report_race(const ShadowAccess& earlier, Access access) {
    report->other_block = block_at(earlier.block);
    report->other_thread = run.threads[earlier.thread].index;
    report->other_code = earlier.code;
    report->other_is_store = earlier.kind != AccessKind::load;
    fault_at("race", access);
  }
};

}  // namespace emulator

#undef COLD
#undef HOT
