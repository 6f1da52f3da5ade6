// Watches every access of a user's kernel: its bounds, its races, and the traffic.
//
// The caller lists the areas that the kernel may touch, and keeps them far apart, so that a stray
// address is nearest to the area that it strayed from.

#include <utility>

namespace emulator {

constexpr Size max_printed_bytes = 1 << 20;  // As on a card.
constexpr Size max_alignment = 16;

static struct {
  Area *areas, *areas_end;
  std::vector<History> histories;
  Size static_shared, dynamic_shared;
  // A hook comes before its store, and what a store changes shows only once it has been made.
  struct {
    History* history;
    Deed deed;
    char before[max_block_shared_bytes];  // The rest of a longer store is not looked at for races.
  } pending;
  char printed[max_printed_bytes];
  Size printed_size;
} watch;

static void settle() {
  if (History* history = std::exchange(watch.pending.history, nullptr))
    history->store(watch.pending.deed, watch.pending.before);
}

// The copy of a struct has its load's hook between its store's hook and the store itself.
static bool may_precede_store(const Deed& deed) {
  const Deed& store = watch.pending.deed;
  return deed.access == Access::load && deed.size == store.size && deed.address != store.address &&
         !differ(watch.pending.before, store.address, store.size);
}

__attribute__((noinline)) static void look_for_races(History& history, const Deed& deed) {
  auto& pending = watch.pending;
  if (deed.access == Access::load) return history.load(deed);
  if (deed.access != Access::store) return history.atomic(deed);
  pending.history = &history, pending.deed = deed;
  pending.deed.size = std::min(deed.size, sizeof pending.before);
  memcpy(pending.before, (void*)deed.address, pending.deed.size);
}

// A static array counts from its first use, since the others may belong to other kernels.
static void claim_shared(const Area& area, const Deed& deed) {
  if (area.space == Space::shared) watch.static_shared += area.size;
  if (watch.static_shared > max_shared_bytes ||
      watch.static_shared + watch.dynamic_shared > max_block_shared_bytes)
    fault_at("greedy", deed);
}

static void touch(Address address, Size size, Access access, Manner manner, Address code) {
  const Deed deed = {address, size, access, code};
  if (watch.pending.history && !may_precede_store(deed)) settle();
  Area* area = watch.areas;
  while (area < watch.areas_end && !area->holds(address, size)) area++;
  if (area == watch.areas_end) fault_at("outside", deed);
  if (access != Access::load && !area->is_writable) fault_at("read-only", deed);
  if (manner == Manner::vector && area->space != Space::library &&
      address % std::min(size, max_alignment))
    fault_at("misaligned", deed);
  if (area->is_shared() && !area->loads && !area->stores) claim_shared(*area, deed);
  History& history = watch.histories[area - watch.areas];
  const bool is_excused = manner == Manner::as_volatile && !area->is_shared();
  if (!is_excused && (access != Access::load || history.minds_loads()))
    look_for_races(history, deed);
  if (access != Access::store) area->loads++, area->loaded_bytes += size;
  if (access != Access::load) area->stores++, area->stored_bytes += size;
}

static void fence() {
  settle();
  fence_time = ++run.time;
}

static void stop(const char* what, Address code, Address value, int column) {
  report->column = column;
  fault_at(what, {value, 0, Access::load, code});
}

static int print(const char* format, __builtin_va_list values) {
  Deferring deferring;  // The C library may hold a lock.
  Size room = max_printed_bytes - watch.printed_size;
  int length = vsnprintf(watch.printed + watch.printed_size, room, format, values);
  bool fits = length >= 0 && (Size)length < room;
  if (fits) watch.printed_size += length;
  watch.printed[watch.printed_size] = 0;
  report->is_cut_short |= !fits;
  return length;
}

static void poison_shared_areas() {
  for (Area* area = watch.areas; area < watch.areas_end; area++)
    if (area->is_shared()) memset((void*)area->start, poison, area->size);
}

static void begin_watch(Area* areas, Size count, Report* blank_report) {
  watch.areas = areas, watch.areas_end = areas + count;
  watch.static_shared = watch.dynamic_shared = watch.printed_size = 0;
  watch.pending.history = nullptr;
  watch.printed[0] = 0;
  report = blank_report;
  report->printed = watch.printed;
  fence();
  if (watch.histories.size() < count) watch.histories.resize(count);
  for (Size i = 0; i < count; i++) {
    if (areas[i].space == Space::dynamic_shared) watch.dynamic_shared = areas[i].size;
    watch.histories[i].begin(areas[i], i);
  }
}

}  // namespace emulator
