// Watches every access of a user's kernel: its bounds, races in shared memory, and the traffic.
//
// The caller lists the areas that the kernel may touch, and keeps them far apart, so that a stray
// address is nearest to the area that it strayed from.

#include <vector>

namespace emulator {

// These three have twins in reports.py.
enum class Space : unsigned { global, shared, dynamic_shared, library };

struct Area {
  Address start;
  Size size;
  Space space;
  bool is_writable;
  Size loads, stores, loaded_bytes, stored_bytes;

  bool holds(Address at, Size count) const { return Region{start, size}.holds(at, count); }
};

struct Report {
  char what[256];  // Empty if all went well. One word where Python has the sentence.
  Triple block, thread, other_thread;
  Address code, other_code, address;
  Size size;
  int line, column;
  bool is_store, other_is_store, in_thread, is_cut_short;
  const char* printed;
};

struct Touch {
  Word time;  // Zero for none.
  Address code;
  unsigned thread;
  Access access;
};

// The history of one byte of shared memory. Two readers are enough: one is not the next writer.
struct Cell {
  Touch write, read, other_read;
};

// Of one array. Until a part of a word is touched, the word's first cell stands for all four.
struct History {
  std::vector<Cell> cells;
  Size step;

  void split_words(Size size) {
    for (Size byte = 0; byte < size; byte++) cells[byte] = cells[byte / step * step];
    step = 1;
  }
};

constexpr Size max_printed_bytes = 1 << 20;  // As on a card.

static struct {
  Area *areas, *areas_end;
  std::vector<History> histories;
  Size static_shared, dynamic_shared;
  Report* report;
  // A store races only if it changes something, which shows once it has been made.
  struct {
    Size size;
    char before[16];
  } suspect;
  char printed[max_printed_bytes];
  Size printed_size;
} watch;

static void note(Address address, Size size, bool is_store, Address code) {
  Report& report = *watch.report;
  report.address = address, report.size = size, report.is_store = is_store, report.code = code;
}

static void settle() {
  if (!watch.suspect.size) return;
  Size size = watch.suspect.size;
  watch.suspect.size = 0;
  if (memcmp(watch.suspect.before, (void*)watch.report->address, size)) fault("race");
  watch.report->code = 0;
}

static bool is_store(Access access) { return access != Access::load; }

static bool races(const Touch& earlier, Access access) {
  if (earlier.time < run.barrier_time || earlier.thread == run.current) return false;
  // The loop round an atomicCAS starts with a plain load, and checks it.
  bool is_swap = earlier.access == Access::swap || access == Access::swap;
  if (is_swap ? earlier.access != Access::store && access != Access::store
              : earlier.access == Access::atomic && access == Access::atomic)
    return false;
  bool same_warp = earlier.thread / warp_size == run.current / warp_size;
  return !(same_warp && earlier.time < run.threads[earlier.thread].exchange_time &&
           earlier.time < run.threads[run.current].exchange_time);
}

static void touch_shared(Area& area, Address address, Size size, Access access, Address code) {
  if (!area.loads && !area.stores) {
    if (area.space == Space::shared) watch.static_shared += area.size;
    if (watch.static_shared > max_shared_bytes ||
        watch.static_shared + watch.dynamic_shared > max_block_shared_bytes)
      note(address, size, is_store(access), code), fault("greedy");
  }
  History& history = watch.histories[&area - watch.areas];
  if ((address | size) & (history.step - 1)) history.split_words(area.size);
  Cell* cells = &history.cells[address - area.start];
  const Touch now = {run.time, code, run.current, access};
  const Touch* rival = nullptr;
  Touch found;
  for (Cell* cell = cells; cell < cells + size; cell += history.step) {
    if (races(cell->write, access)) rival = &(found = cell->write);
    if (is_store(access)) {
      if (races(cell->read, access)) rival = &(found = cell->read);
      if (races(cell->other_read, access)) rival = &(found = cell->other_read);
      cell->write = now;
      continue;
    }
    // A reader of another warp is kept by preference, since no __syncwarp() can excuse it.
    auto is_far = [](const Touch& read) {
      return read.time >= run.barrier_time && read.thread / warp_size != run.current / warp_size;
    };
    if (cell->read.thread != run.current && (is_far(cell->read) || !is_far(cell->other_read)))
      cell->other_read = cell->read;
    cell->read = now;
  }
  if (!rival) return;
  note(address, size, is_store(access), code);
  watch.report->other_thread = run.threads[rival->thread].index;
  watch.report->other_code = rival->code;
  watch.report->other_is_store = is_store(rival->access);
  if (access != Access::store || size > sizeof watch.suspect.before) fault("race");
  memcpy(watch.suspect.before, (void*)address, watch.suspect.size = size);
}

static void touch(Address address, Size size, Access access, Address code) {
  settle();
  Area* area = watch.areas;
  while (area < watch.areas_end && !area->holds(address, size)) area++;
  if (area == watch.areas_end || (is_store(access) && !area->is_writable)) {
    note(address, size, is_store(access), code);
    fault(area == watch.areas_end ? "outside" : "read-only");
  }
  if (area->space == Space::shared || area->space == Space::dynamic_shared)
    touch_shared(*area, address, size, access, code);
  if (access != Access::store) area->loads++, area->loaded_bytes += size;
  if (access != Access::load) area->stores++, area->stored_bytes += size;
}

static void stop(const char* what, Address code, Address value, int column) {
  settle();
  note(value, 0, false, code);
  watch.report->column = column;
  fault(what);
}

static int print(const char* format, __builtin_va_list values) {
  Deferring deferring;  // The C library may hold a lock.
  Size room = max_printed_bytes - watch.printed_size;
  int length = vsnprintf(watch.printed + watch.printed_size, room, format, values);
  bool fits = length >= 0 && (Size)length < room;
  if (fits) watch.printed_size += length;
  watch.printed[watch.printed_size] = 0;
  watch.report->is_cut_short |= !fits;
  return length;
}

static void poison_shared_areas() {
  for (Area* area = watch.areas; area < watch.areas_end; area++)
    if (area->space == Space::shared || area->space == Space::dynamic_shared)
      memset((void*)area->start, poison, area->size);
}

static void begin_watch(Area* areas, Size count, Report* report) {
  watch.areas = areas, watch.areas_end = areas + count, watch.report = report;
  watch.static_shared = watch.dynamic_shared = watch.suspect.size = watch.printed_size = 0;
  watch.printed[0] = 0;
  report->printed = watch.printed;
  // Time only grows, so what earlier launches left in the cells is older than every barrier.
  if (watch.histories.size() < count) watch.histories.resize(count);
  for (Size i = 0; i < count; i++) {
    if (areas[i].space == Space::dynamic_shared) watch.dynamic_shared = areas[i].size;
    else if (areas[i].space != Space::shared) continue;
    History& history = watch.histories[i];
    if (history.cells.size() < areas[i].size) history.cells.resize(areas[i].size);
    history.step = 4;
  }
}

}  // namespace emulator
