// Finds accesses to one place, by two threads, that nothing puts in order.
//
// Good kernels race on purpose, so these do not count:
// - a store that changes nothing, as when every thread raises the same flag;
// - a load beside a swap, since the loop round an atomicCAS starts with one.
// Nor, in global memory, do these:
// - a load beside any atomic, which is a look to see whether the atomic is needed;
// - a load of marks, such as `visited`: an array that is looked at first, and given just one value;
// - a volatile access, and all that came before a fence: blocks signal to each other with them.

#include <algorithm>
#include <vector>

#define HOT __attribute__((always_inline))
#define COLD __attribute__((noinline))

namespace emulator {

struct Touch {
  Word time;
  Address code;
  unsigned block;
  unsigned short thread;
  Access access;
  bool is_news;  // Of a store: whether a load could tell that it had been made.
};

// The last accesses to a few bytes. Two loads are enough: one is not by the next thread to store.
struct Cell {
  Touch store, atomic, load, other_load;
};

constexpr Size word_size = 4;

// Global memory is too large for a cell to each word, so far-off words take each other's.
constexpr Size global_cell_count = 1 << 17;
static struct {
  Address address;
  Cell cell;
} global_cells[global_cell_count];

static Word fence_time;  // Or the launch's start.

// How far from the current thread an access is, if nothing orders the two.
enum class Gap { ordered, lanes, warps, blocks };

// With a constant size, which is the usual one, no function is called.
static bool differ(const char* before, Address now, Size size) {
  if (size == word_size) return memcmp(before, (void*)now, word_size);
  return memcmp(before, (void*)now, size);
}

// What has been done to one area. Time only grows, so what earlier launches left does no harm.
class History {
 public:
  void begin(const Area& area, Size number) {
    this->area = &area, is_shared = area.is_shared();
    stagger = number * (global_cell_count * 5 / 13);
    step = word_size, has_mark = false, is_marks = !is_shared;
    if (is_shared && cells.size() < area.size) cells.resize(area.size);
  }

  // Not of marks, nor of what has only been read, which spares most of the work.
  bool minds_loads() const { return !is_marks; }

  void load(const Deed& deed) {
    each_cell(deed, [&](Cell& cell, Touch now, const Deed&) {
      if (cell.store.is_news) check(cell.store, deed);
      if (is_shared && cell.atomic.access == Access::atomic) check(cell.atomic, deed);
      if (gap(cell.load) > gap(cell.other_load)) cell.other_load = cell.load;
      cell.load = now;
    });
  }

  void atomic(const Deed& deed) {
    each_cell(deed, [&](Cell& cell, Touch now, const Deed&) {
      check(cell.store, deed);
      if (is_shared && deed.access == Access::atomic) {
        check_loads(cell, deed);
        // From the poison, a count would be out by just one.
        if (std::max(cell.store.time, cell.atomic.time) < run.block_time) fault_at("unset", deed);
      }
      cell.atomic = now;
    });
  }

  // The store has been made. `before` is what it overwrote.
  void store(const Deed& deed, const char* before) {
    auto changes = [&](const Deed& part) {
      return differ(before + (part.address - deed.address), part.address, part.size);
    };
    if (is_marks && changes(deed)) take_as_mark(deed);
    each_cell(deed, [&](Cell& cell, Touch now, const Deed& piece) {
      now.is_news = changes(piece);
      if (now.is_news) {
        check(cell.store, deed), check(cell.atomic, deed);
        check_loads(cell, deed);
      }
      now.is_news |= cell.store.is_news && is_recent(cell.store);
      now.is_news |= is_shared && cell.store.time < run.block_time;  // The poison was no value.
      cell.store = now;
    });
  }

 private:
  const Area* area;
  bool is_shared;
  std::vector<Cell> cells;  // Of shared memory: one to a word, until a part of a word is touched.
  Size step;
  Size stagger;  // Among the global cells, or all arrays would start at the same one.
  bool is_marks, has_mark;  // For all that is known so far.
  Word mark;

  void take_as_mark(const Deed& store) {
    Word value = 0;
    memcpy(&value, (void*)store.address, std::min(store.size, sizeof value));
    is_marks = has_mark ? value == mark : area->loads > 0;
    has_mark = true, mark = value;
  }

  template <class Visit> HOT void each_cell(const Deed& deed, Visit visit) {
    if (is_shared && (deed.address | deed.size) & (step - 1)) split_words();
    const int bits = __builtin_ctzl(deed.address | deed.size | step);
    const Touch now = {run.time, deed.code, unsigned(run.block), (unsigned short)run.current,
                       deed.access};
    Deed piece = {deed.address, Size(1) << bits, deed.access, deed.code};
    for (Address& at = piece.address; at < deed.address + deed.size; at += piece.size)
      visit(is_shared ? cells[(at - area->start) >> bits] : global_cell(at, bits), now, piece);
  }

  COLD void split_words() {
    for (Size byte = area->size; byte--;) cells[byte] = cells[byte / step];
    step = 1;
  }

  Cell& global_cell(Address address, int bits) const {
    auto& slot = global_cells[((address >> bits) + stagger) % global_cell_count];
    if (slot.address != address) slot = {address, {}};
    return slot.cell;
  }

  // Whether no barrier or fence has come since. A barrier does nothing for another block.
  bool is_recent(const Touch& earlier) const {
    if (!is_shared && earlier.time < fence_time) return false;
    return earlier.time >= run.barrier_time || (!is_shared && earlier.time < run.block_time);
  }

  HOT Gap gap(const Touch& earlier) const {
    if (!is_recent(earlier)) return Gap::ordered;
    if (earlier.time < run.block_time) return Gap::blocks;
    if (earlier.thread / warp_size != run.current / warp_size) return Gap::warps;
    const bool have_met = earlier.time < run.threads[earlier.thread].exchange_time &&
                          earlier.time < run.threads[run.current].exchange_time;
    return earlier.thread == run.current || have_met ? Gap::ordered : Gap::lanes;
  }

  HOT void check(const Touch& earlier, const Deed& deed) const {
    if (gap(earlier) != Gap::ordered) report_race(earlier, deed);
  }

  void check_loads(const Cell& cell, const Deed& deed) const {
    check(cell.load, deed), check(cell.other_load, deed);
  }

  COLD static void report_race(const Touch& earlier, Deed deed) {
    report->other_block = block_at(earlier.block);
    report->other_thread = run.threads[earlier.thread].index;
    report->other_code = earlier.code;
    report->other_is_store = earlier.access != Access::load;
    fault_at("race", deed);
  }
};

}  // namespace emulator

#undef COLD
#undef HOT
